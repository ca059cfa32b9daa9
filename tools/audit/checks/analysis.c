#include "analysis.h"

#include "coverage.h"
#include "ledger.h"

/* Each check's share, which keeps the time in proportion to the recording. */
enum { BASE_COST = 100000000, COST_A_LINE = 400 };

static const struct {
    enum finding_kind kind;
    void (*run)(struct audit *audit);
} CHECKS[] = {
    {FINDING_DEAD, check_memory},
    {FINDING_BLOCKS, check_blocks},
    {FINDING_EARLY_LOAD, check_early_loads},
    {FINDING_UNORDERED, check_unordered},
    {FINDING_ESCAPED, check_escaped},
    {FINDING_HOST, check_host},
};

static void add_note(struct analysis *analysis, enum note_kind kind, const char *text)
{
    APPEND(analysis->notes, ((struct note){kind, text, 1}));
}

static void check_process(struct audit *audit, uint64_t share, struct analysis *analysis)
{
    static const char *const kinds[] = {FINDING_WORDS};
    const struct process *process = audit->process;
    if (order_stopped_at(process) != NEVER)
        add_note(analysis, NOTE_LOST,
                 text_of("the order of %s's work is too tangled to follow from line %u on",
                         process->name, order_stopped_at(process)));
    uint64_t *text_keys = allocate(process->texts.count, sizeof *text_keys);
    for (size_t i = 0; i < process->texts.count; i++)
        text_keys[i] = audit_key_with_text(0, process->texts.items[i]);
    audit->text_keys = text_keys;
    for (size_t i = 0; i < LENGTH(CHECKS); i++) {
        audit->limit = audit->cost + order_cost(process) + share;
        CHECKS[i].run(audit);
        if (spend_budget(audit, 0))
            continue;
        add_note(analysis, NOTE_LOST,
                 text_of("%s did too much for the search for `%s` to finish", process->name,
                         kinds[CHECKS[i].kind]));
        audit->survey_cut |= CHECKS[i].run == check_memory;
    }
}

struct analysis analyse(const struct recording *recording)
{
    struct analysis analysis = {0};
    struct ledger ledger = {0};
    for (size_t i = 0; i < recording->notes.count; i++)
        APPEND(analysis.notes, *recording->notes.items[i]);
    order_build(recording);
    for (size_t i = 0; i < recording->processes.count; i++) {
        struct audit audit = {.process = recording->processes.items[i], .ledger = &ledger};
        const uint64_t share =
            BASE_COST / recording->processes.count + (uint64_t)COST_A_LINE * audit.process->lines;
        check_process(&audit, share, &analysis);
        analysis.cost += audit.cost + order_cost(audit.process);
    }
    ledger_close(&ledger, &analysis);
    if (ledger.overflowed)
        add_note(&analysis, NOTE_UNSEEN,
                 text_of("findings after the first %d of their level", MAX_FINDINGS));
    analysis.coverage = coverage_of(recording, &analysis);
    return analysis;
}
