/*
 * A running program's errors are shown before its recording ends, so each must be one that no later
 * line takes back. Most checks look only at the past. This has the ways in which later lines can
 * still matter, and while one is open the occurrence is only possible.
 *
 *   - The footprint of the latest work may be yet to come. Such work is *unsettled*.
 *   - A kernel that is still running may be waiting for a signal from work that is not issued yet.
 *   - A skipped launch is judged by all traced launches of its graph, later ones too.
 *   - Some checks look a bounded way ahead. Each notes LOOKS_AHEAD until it has seen that far.
 *
 * tests/audit/test_unfinished.c cuts recordings short at many lines, and compares the errors.
 */
#include "checks.h"

enum {
    MOST_RUNNING = 1024, /* a collector has no more traced work than this under way */
    MOST_WAITERS = 256
};

static bool awaits_footprint(const struct submission *submission)
{
    return (submission->traced || !submission->graph) &&
           submission->kernels_traced < submission->kernels;
}

/* A collector reads footprints in the order of the work, and at the latest when the host waits. */
static uint32_t first_unsettled_line(const struct process *process)
{
    struct submission *const *submissions = process->submissions.items;
    const uint32_t last = (uint32_t)process->submissions.count - 1;
    if (!last)
        return NEVER;
    /* The lines that go with an operation, such as `data`, come before the next fact. */
    const bool is_last_fact =
        process->facts.items[process->facts.count - 1].line == submissions[last]->line;
    uint32_t first = is_last_fact ? submissions[last]->line : NEVER;
    for (uint32_t op = last; op && op + MOST_RUNNING > last; op--) {
        const bool host_went_on =
            known_complete(process, (struct operation){op, 0}) < submissions[last]->line;
        if (awaits_footprint(submissions[op]) && !host_went_on)
            first = submissions[op]->line;
        if (submissions[op]->kernels_traced)
            break;
    }
    return first;
}

void note_unfinished(struct audit *audit)
{
    const struct process *process = audit->process;
    audit->unfinished = true;
    audit->unsettled_line = first_unsettled_line(process);
    for (uint32_t op = 1; op < process->submissions.count; op++) {
        const struct submission *submission = process->submissions.items[op];
        if (!submission->observed || known_complete(process, (struct operation){op, 0}) != NEVER)
            continue;
        const uint32_t nodes = submission->graph ? submission->graph->node_count : 0;
        for (uint32_t node = nodes > 0; node <= nodes; node++) {
            const struct observed *kernel = observed_of(process, (struct operation){op, node});
            if ((kernel->fenced || kernel->atomic) && audit->waiters.count < MOST_WAITERS)
                APPEND(audit->waiters, kernel->operation);
        }
    }
}

static bool follows_a_waiter(struct audit *audit, struct operation operation)
{
    const size_t count = audit->waiters.count;
    if (count == MOST_WAITERS && audit->waiters.items[count - 1].op <= operation.op)
        return true;
    for (size_t i = 0; i < count; i++, audit->cost++)
        if (before_or_same(audit, audit->waiters.items[i], operation))
            return true;
    return false;
}

static bool is_unsettled(const struct audit *audit, struct operation operation)
{
    return audit->process->submissions.items[operation.op]->line >= audit->unsettled_line;
}

bool may_yet_change(struct audit *audit, const struct suspicion *suspicion)
{
    const struct operation a = suspicion->earlier.operation, b = suspicion->later.operation;
    if (!audit->unfinished)
        return false;
    if (suspicion->line >= audit->unsettled_line || is_unsettled(audit, a) ||
        is_unsettled(audit, b))
        return true;
    if (suspicion->kind == FINDING_HOST)
        return may_prove_a_sender(audit, a, b, suspicion->line);
    return suspicion->kind == FINDING_UNORDERED &&
           (is_judged(audit, a) || is_judged(audit, b) || follows_a_waiter(audit, a) ||
            follows_a_waiter(audit, b) || may_prove_a_sender(audit, a, b, suspicion->line));
}
