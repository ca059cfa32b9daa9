/* The findings so far: one for each kind, names and source locations, with a count. */
#include "checks.h"

struct finding_entry {
    struct finding finding;
    const struct process *last_process;
    struct operation last_operation;
    bool in_launch;
};

struct participant participant_of(const struct process *process, struct operation operation,
                                  enum role role)
{
    static const char *const kinds[] = {TASK_WORDS};
    const struct task *task = task_of(process, operation);
    const struct submission *submission = process->submissions.items[operation.op];
    const char *name = task ? process->texts.items[task->name] : "launch";
    return (struct participant){
        .role = role,
        .kind = task ? task->kind : TASK_OPAQUE,
        .name = *name ? name : kinds[task->kind],
        .location = process->texts.items[task ? task->location : submission->location],
        .graph = submission->graph ? submission->graph->number : 0,
        .operation = operation,
        .callers = callers_of(process, task ? task->location : submission->location),
    };
}

void finding_add_participant(struct finding *finding, struct operation operation, enum role role)
{
    finding->participants[finding->participant_count++] =
        participant_of(finding->process, operation, role);
}

uint64_t site_key(const struct audit *audit, struct operation operation)
{
    const struct task *task = task_of(audit->process, operation);
    return audit_key_with(audit->text_keys[task->name] + task->kind,
                          audit->text_keys[task->location]);
}

/* Which of two unordered participants was issued first does not matter. */
static uint64_t key_of(const struct audit *audit, struct occurrence occurrence)
{
    const uint64_t own = site_key(audit, occurrence.operation);
    const uint64_t kind = occurrence.known_issue
                              ? audit_key_with_text(occurrence.kind, occurrence.known_issue->name)
                              : occurrence.kind;
    if (occurrence.kind == FINDING_UNORDERED)
        return audit_key_with(kind, own + occurrence.other);
    return audit_key_with(audit_key_with(kind, own), occurrence.other);
}

static void count(struct finding_entry *entry, const struct process *process,
                  struct operation operation)
{
    entry->finding.count +=
        entry->last_process != process || !same_operation(entry->last_operation, operation);
    entry->last_process = process;
    entry->last_operation = operation;
}

/* Processes are checked one after another. */
static bool is_known_in(const struct finding *finding, const struct process *process)
{
    const size_t known = finding->processes.count;
    return known && finding->processes.items[known - 1] == process;
}

static void add_process(struct finding *finding, const struct process *process)
{
    if (!is_known_in(finding, process))
        APPEND(finding->processes, process);
}

/* A warm-up runs into a mistake first, but the graph is where the user needs to see it. */
static bool shows_it_better(const struct finding_entry *entry, struct occurrence occurrence)
{
    return occurrence.in_launch && !entry->in_launch;
}

void note_race(struct audit *audit, struct occurrence occurrence, struct race race)
{
    enum { MOST_RACES = 1 << 20 };
    struct finding_table *findings = audit->findings;
    const uint64_t key = key_of(audit, occurrence);
    struct races *races = table_get(&findings->races, key);
    const bool is_full = findings->race_count == MOST_RACES;
    if (!races && !is_full)
        table_put(&findings->races, key, races = slab_take(&audit->slab, sizeof *races));
    if (!races)
        return;
    races->incomplete = is_full;
    /* Two operations may share many ranges, which come one after the other. */
    const struct race *last = races->count ? &races->items[races->count - 1] : NULL;
    if (is_full ||
        (last && last->process == race.process && last->host == race.host &&
         same_operation(last->earlier, race.earlier) && same_operation(last->later, race.later)))
        return;
    APPEND(*races, race);
    findings->race_count++;
}

bool finding_is_settled(struct audit *audit, struct occurrence occurrence)
{
    struct finding_entry *entry = table_get(&audit->findings->by_key, key_of(audit, occurrence));
    if (!entry || entry->finding.level != LEVEL_ERROR || shows_it_better(entry, occurrence) ||
        !is_known_in(&entry->finding, audit->process))
        return false;
    count(entry, audit->process, occurrence.operation);
    return true;
}

struct finding *record_finding(struct audit *audit, struct occurrence occurrence, const char *doubt)
{
    struct finding_table *findings = audit->findings;
    const uint64_t key = key_of(audit, occurrence);
    struct finding_entry *entry = table_get(&findings->by_key, key);
    const enum level level = doubt ? LEVEL_POSSIBLE : LEVEL_ERROR;
    const bool as_before = entry && entry->finding.level == level;
    if (entry)
        count(entry, audit->process, occurrence.operation);
    if (as_before)
        add_process(&entry->finding, audit->process);
    const bool was_worse = entry && entry->finding.level < level;
    if (was_worse || (as_before && !shows_it_better(entry, occurrence)))
        return NULL;
    if (!as_before && findings->counts[level] == MAX_FINDINGS) {
        findings->overflowed = true;
        return NULL;
    }
    if (entry) {
        findings->counts[entry->finding.level]--;
    } else {
        entry = allocate(1, sizeof *entry);
        table_put(&findings->by_key, key, entry);
        APPEND(findings->entries, entry);
        count(entry, audit->process, occurrence.operation);
    }
    findings->counts[level]++;
    entry->in_launch = occurrence.in_launch;
    entry->finding = (struct finding){.kind = occurrence.kind,
                                      .level = level,
                                      .doubt = doubt,
                                      .known_issue = occurrence.known_issue,
                                      .process = audit->process,
                                      .key = key,
                                      .processes = entry->finding.processes,
                                      .count = entry->finding.count};
    if (!as_before)
        entry->finding.processes.count = 0;
    add_process(&entry->finding, audit->process);
    return &entry->finding;
}

struct finding *finding_at(const struct finding_table *findings, size_t index)
{
    return &findings->entries.items[index]->finding;
}

void list_findings(const struct finding_table *findings, struct analysis *analysis)
{
    for (enum level level = LEVEL_ERROR; level <= LEVEL_POSSIBLE; level++)
        for (size_t i = 0; i < findings->entries.count; i++) {
            struct finding_entry *entry = findings->entries.items[i];
            if (entry->finding.level != level)
                continue;
            const struct races *races = table_get(&findings->races, entry->finding.key);
            entry->finding.races = races ? *races : (struct races){0};
            APPEND(analysis->findings, entry->finding);
        }
}
