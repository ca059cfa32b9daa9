/* Runs the checks on each process, and counts how much of the program was traced. */
#include "checks.h"

/* Each check's budget. With two processes, one of a million lines gets 50 + 400 million units. */
enum { BASE_COST = 100000000, COST_PER_LINE = 400 };

static const struct {
    enum finding_kind kind;
    void (*run)(struct audit *audit);
} CHECKS[] = {
    {FINDING_UNORDERED, scan_memory},
    {FINDING_UNORDERED, list_traced_kernels},
    {FINDING_DEAD, check_tensors},
    {FINDING_BLOCKS, check_blocks},
    {FINDING_EARLY_LOAD, check_early_accesses},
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
    audit->known_issues = known_issues_for(process);
    for (size_t i = 0; i < LENGTH(CHECKS); i++) {
        audit->limit = audit->cost + order_cost(process) + share;
        CHECKS[i].run(audit);
        if (spend_budget(audit, 0))
            continue;
        add_note(analysis, NOTE_LOST,
                 text_of("%s did too much for the search for `%s` to finish", process->name,
                         kinds[CHECKS[i].kind]));
        audit->scan_incomplete |= CHECKS[i].run == scan_memory;
    }
    name_tensors_of_races(audit);
    if (audit->source_unjudged)
        add_note(analysis, NOTE_UNSEEN,
                 text_of("who changed a copy's source in %s: a host function, or a thread that did "
                         "not wait for the copy",
                         process->name));
    if (audit->launches_left_out)
        add_note(analysis, NOTE_UNSEEN,
                 text_of("%u of %s's launches, in the search for `dead`, `overwritten`, `stale` "
                         "and `uninitialised`; a shorter run is searched whole",
                         audit->launches_left_out, process->name));
}

struct tally {
    struct coverage coverage;
    uint64_t kernels, kernels_traced, transfers; /* in graphs too */
};

/* What a process's tally has counted once already. */
struct counted {
    const struct process *process;
    struct hash_table opaque; /* by a graph's number and a node */
    bool *indices, *launched, *traced;
};

static bool first_time(bool *flag)
{
    const bool first = !*flag;
    *flag = true;
    return first;
}

static void count_direct(struct tally *tally, const struct process *process, uint32_t op)
{
    const enum task_kind kind = process->submissions.items[op]->task->kind;
    const enum tracing tracing = observed_of(process, (struct operation){op, 0})->tracing;
    tally->coverage.direct_kernels += kind == TASK_KERNEL;
    tally->coverage.direct_kernels_traced += tracing != NOT_TRACED;
    tally->coverage.kernels_partly_traced += tracing == PARTLY_TRACED;
    tally->coverage.direct_transfers += kind == TASK_COPY || kind == TASK_MEMSET;
    tally->coverage.opaque += kind == TASK_OPAQUE;
}

static void count_nodes(struct tally *tally, struct counted *counted, const struct graph *graph)
{
    for (uint32_t node = 1; node <= graph->node_count; node++) {
        const unsigned kinds = node_kinds(&graph->nodes.items[node]);
        tally->transfers += (kinds & (1U << TASK_COPY | 1U << TASK_MEMSET)) != 0;
        if (kinds & 1U << TASK_OPAQUE)
            table_put(&counted->opaque, operation_key((struct operation){graph->number, node}),
                      counted);
    }
}

static void count_launch(struct tally *tally, struct counted *counted, uint32_t op)
{
    const struct submission *launch = counted->process->submissions.items[op];
    const struct graph *graph = launch->graph;
    if (first_time(&counted->indices[graph->index]))
        count_nodes(tally, counted, graph);
    const bool traced = launch->traced && launch->kernels_traced == launch->kernels;
    tally->coverage.launches++;
    tally->coverage.launches_traced += traced;
    tally->coverage.graphs += first_time(&counted->launched[graph->number]);
    tally->coverage.graphs_traced += traced && first_time(&counted->traced[graph->number]);
}

static void count_process(struct tally *tally, const struct process *process)
{
    struct counted counted = {
        .process = process,
        .indices = allocate(process->graphs.count, sizeof(bool)),
        .launched = allocate(process->graph_count + 1, sizeof(bool)),
        .traced = allocate(process->graph_count + 1, sizeof(bool)),
    };
    for (uint32_t op = 1; op < process->submissions.count; op++) {
        const struct submission *submission = process->submissions.items[op];
        tally->kernels += submission->kernels;
        tally->kernels_traced += submission->kernels_traced;
        if (submission->graph)
            count_launch(tally, &counted, op);
        else
            count_direct(tally, process, op);
    }
    tally->coverage.kernels_partly_traced += process->partly_traced_nodes.count;
    tally->coverage.opaque += counted.opaque.count - process->dropped.gaps;
    tally->coverage.launches += process->dropped.launches;
    tally->coverage.direct_kernels += process->dropped.kernels;
}

static struct coverage coverage_of(const struct recording *recording,
                                   const struct analysis *analysis)
{
    struct tally tally = {0};
    struct coverage *coverage = &tally.coverage;
    for (size_t i = 0; i < recording->processes.count; i++)
        count_process(&tally, recording->processes.items[i]);
    for (size_t i = 0; i < analysis->notes.count; i++)
        coverage->lost |= analysis->notes.items[i].kind == NOTE_LOST;
    coverage->nothing_audited =
        tally.kernels ? !tally.kernels_traced : !tally.transfers && !coverage->direct_transfers;
    coverage->complete = !coverage->nothing_audited && !analysis->notes.count &&
                         coverage->launches_traced == coverage->launches &&
                         coverage->direct_kernels_traced == coverage->direct_kernels &&
                         !coverage->kernels_partly_traced && !coverage->opaque;
    return *coverage;
}

struct analysis analyse(const struct recording *recording)
{
    struct analysis analysis = {0};
    struct finding_table findings = {0};
    for (size_t i = 0; i < recording->notes.count; i++)
        APPEND(analysis.notes, *recording->notes.items[i]);
    order_build(recording);
    for (size_t i = 0; i < recording->processes.count; i++) {
        struct audit audit = {.process = recording->processes.items[i], .findings = &findings};
        const uint64_t share =
            BASE_COST / recording->processes.count + (uint64_t)COST_PER_LINE * audit.process->lines;
        if (recording->unfinished)
            note_unfinished(&audit);
        check_process(&audit, share, &analysis);
        analysis.cost += audit.cost + order_cost(audit.process);
    }
    list_findings(&findings, &analysis);
    if (findings.overflowed)
        add_note(&analysis, NOTE_UNSEEN,
                 text_of("findings after the first %d of their level", MAX_FINDINGS));
    analysis.coverage = coverage_of(recording, &analysis);
    return analysis;
}
