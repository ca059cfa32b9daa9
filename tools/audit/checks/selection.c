/*
 * Leaves out work that cannot show a new conflict, since a server may repeat one launch a million
 * times. A submission is alone if every other one is before it or after it. It can race only within
 * itself, so it is left out if it is direct or a repeat. A repeat that is not alone has only its
 * transfers for a footprint. Of those it keeps the ones that share a range with another stream's.
 *
 * For example, stream 1 replays a graph that uploads to X and to Y, and stream 2 reads Y. The first
 * launch is searched whole. Of each skipped launch after it, only the upload to Y is searched.
 */
#include "checks.h"

#include <stdlib.h>

static bool *find_lone_submissions(const struct process *process)
{
    const uint32_t count = process->submissions.count;
    bool *alone = allocate(count, sizeof *alone);
    /* Going each way, a stack of those that are not yet ordered with a later one. */
    uint32_t *open = reallocate(NULL, count * sizeof *open), size = 0;
    for (uint32_t op = 1; op < count; open[size++] = op++) {
        while (size && ordered_before(process, (struct operation){open[size - 1], 0},
                                      (struct operation){op, 0}))
            size--;
        alone[op] = !size;
    }
    size = 0;
    for (uint32_t op = count - 1; op >= 1; open[size++] = op--) {
        while (size && ordered_before(process, (struct operation){op, 0},
                                      (struct operation){open[size - 1], 0}))
            size--;
        alone[op] &= !size;
    }
    free(open);
    return alone;
}

/* A launch stands for all repeats of the same nodes in the same stream. */
static uint64_t repeat_key(const struct submission *launch)
{
    return audit_key_with(audit_key_with(launch->graph->index, launch->revision), launch->stream);
}

static bool may_overlap(const struct submission *launch, const struct submission *other)
{
    return launch->stream != other->stream && launch->graph != other->graph;
}

/* Puts each transfer that the access may meet in `shared`, by its graph's index and its node. */
static void note_shared(struct audit *audit, struct footprint *transfers,
                        const struct memory_access *access, struct hash_table *shared)
{
    struct submission *const *submissions = audit->process->submissions.items;
    for (size_t i = footprint_first(transfers, access->extent.address);
         i < transfers->count && spend_budget(audit, 1); i++) {
        const struct memory_access *transfer = &transfers->items[i];
        const struct submission *launch = submissions[transfer->operation.op];
        if (transfer->extent.address >= extent_end(access->extent))
            return;
        const bool ranges_meet = extent_end(transfer->extent) > access->extent.address;
        const bool both_read = transfer->role == ROLE_READS && access->role == ROLE_READS;
        if (ranges_meet && !both_read && may_overlap(launch, submissions[access->operation.op]))
            table_put(
                shared,
                operation_key((struct operation){launch->graph->index, transfer->operation.node}),
                shared);
    }
}

static struct hash_table find_shared_transfers(struct audit *audit,
                                               const struct selection *selection)
{
    const struct process *process = audit->process;
    struct hash_table first_repeats = {0}, shared = {0};
    struct footprint transfers = {0};
    for (uint32_t op = 1; op < process->submissions.count; op++) {
        struct submission *launch = process->submissions.items[op];
        if (!is_repeat(launch) || selection->alone[op] ||
            table_get(&first_repeats, repeat_key(launch)))
            continue;
        table_put(&first_repeats, repeat_key(launch), launch);
        add_submission_matching(audit, &transfers, op, READING | WRITING | ROLE_BIT(ROLE_FREES));
    }
    struct footprint accesses = {0};
    for (uint32_t op = 1; op < process->submissions.count && transfers.count; op++) {
        const struct submission *submission = process->submissions.items[op];
        if (selection->alone[op] ||
            (is_repeat(submission) &&
             table_get(&first_repeats, repeat_key(submission)) != submission))
            continue;
        const struct nodes nodes = nodes_of(audit, op);
        accesses.count = 0;
        for (size_t i = 0; i < nodes.count && spend_budget(audit, 1); i++)
            add_accesses(audit, (struct operation){op, nodes.items[i]}, &accesses);
        for (size_t i = 0; i < accesses.count; i++)
            note_shared(audit, &transfers, &accesses.items[i], &shared);
    }
    footprint_free(&accesses);
    footprint_free(&transfers);
    return shared;
}

struct selection select_operations(struct audit *audit)
{
    const struct process *process = audit->process;
    const struct selection selection = {
        .alone = find_lone_submissions(process),
        .shared_transfers = allocate(process->graphs.count, sizeof *selection.shared_transfers),
    };
    const struct hash_table shared = find_shared_transfers(audit, &selection);
    for (uint32_t graph = 0; graph < process->graphs.count; graph++)
        for (size_t i = 0; i < audit->transfers[graph].count; i++)
            if (table_get(&shared, operation_key((struct operation){
                                       graph, audit->transfers[graph].items[i]})))
                APPEND(selection.shared_transfers[graph], audit->transfers[graph].items[i]);
    return selection;
}

struct nodes selected_nodes(const struct audit *audit, const struct selection *selection,
                            uint32_t op)
{
    const struct submission *submission = audit->process->submissions.items[op];
    if (selection->alone[op] && (!submission->graph || is_repeat(submission)))
        return (struct nodes){0};
    return is_repeat(submission) ? selection->shared_transfers[submission->graph->index]
                                 : nodes_of(audit, op);
}
