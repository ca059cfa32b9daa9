/*
 * Leaves out work that cannot show a new conflict, since a server may repeat one launch a million
 * times. A submission is alone if every other one is before it or after it. It can race only within
 * itself, so it is left out if it is direct, a repeat or a graph with no branches. Of a repeat that
 * is not alone, only the nodes are kept that share a range of addresses with another stream's work.
 *
 * For example, stream 1 replays a graph that writes X and Y, and stream 2 reads Y. The first
 * launch is searched whole. Of each skipped launch after it, only the write to Y is searched.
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

static bool repeats(const struct submission *submission)
{
    return submission->unchanged && !(submission->traced && submission->observed);
}

/* One launch stands for all repeats of the same nodes in the same stream. */
static uint64_t repeat_key(const struct submission *launch)
{
    return audit_key_with(audit_key_with(launch->graph->index, launch->revision), launch->stream);
}

struct sharing {
    struct audit *audit;
    struct hash_table first_repeats; /* by repeat_key() */
    struct footprint accesses;       /* of those launches */
    struct hash_table streams;       /* that they are in */
    struct hash_table shared;        /* their operations that another stream's work may meet */
};

static void add_judged_accesses(struct audit *audit, uint32_t op, struct footprint *footprint)
{
    const struct nodes nodes = judged_nodes(audit, op);
    for (size_t i = 0; i < nodes.count && spend_budget(audit, 1); i++)
        add_accesses(audit, (struct operation){op, nodes.items[i]}, footprint);
}

static void note_shared(struct sharing *sharing, const struct memory_access *theirs)
{
    struct submission *const *submissions = sharing->audit->process->submissions.items;
    const struct submission *other = submissions[theirs->operation.op];
    for (size_t i = footprint_first(&sharing->accesses, theirs->extent.address);
         i < sharing->accesses.count && spend_budget(sharing->audit, 1); i++) {
        const struct memory_access *ours = &sharing->accesses.items[i];
        const struct submission *launch = submissions[ours->operation.op];
        if (ours->extent.address >= extent_end(theirs->extent))
            return;
        const bool ranges_meet = extent_end(ours->extent) > theirs->extent.address;
        const bool both_read = ours->role == ROLE_READS && theirs->role == ROLE_READS;
        const bool may_overlap = launch->stream != other->stream && launch->graph != other->graph;
        if (ranges_meet && !both_read && may_overlap)
            table_put_number(&sharing->shared, operation_key(ours->operation), true);
    }
}

static void find_shared_operations(struct sharing *sharing, const bool *alone)
{
    const struct process *process = sharing->audit->process;
    for (uint32_t op = 1; op < process->submissions.count; op++) {
        const struct submission *launch = process->submissions.items[op];
        if (!repeats(launch) || alone[op] || table_get(&sharing->first_repeats, repeat_key(launch)))
            continue;
        table_put(&sharing->first_repeats, repeat_key(launch), launch);
        table_put_number(&sharing->streams, launch->stream, true);
        add_judged_accesses(sharing->audit, op, &sharing->accesses);
    }
    struct footprint theirs = {0};
    for (uint32_t op = 1; op < process->submissions.count && sharing->accesses.count; op++) {
        const struct submission *other = process->submissions.items[op];
        const bool has_stand_in =
            repeats(other) && table_get(&sharing->first_repeats, repeat_key(other)) != other;
        const bool in_their_one_stream =
            sharing->streams.count == 1 && audit_table_get(&sharing->streams, other->stream);
        if (alone[op] || has_stand_in || in_their_one_stream)
            continue;
        theirs.count = 0;
        add_judged_accesses(sharing->audit, op, &theirs);
        for (size_t i = 0; i < theirs.count; i++)
            note_shared(sharing, &theirs.items[i]);
    }
    footprint_free(&theirs);
    footprint_free(&sharing->accesses);
}

struct selection select_operations(struct audit *audit)
{
    const struct process *process = audit->process;
    struct selection selection = {.alone = find_lone_submissions(process)};
    struct sharing sharing = {.audit = audit};
    find_shared_operations(&sharing, selection.alone);
    for (uint32_t op = 1; op < process->submissions.count && sharing.shared.count; op++) {
        const struct submission *launch = process->submissions.items[op];
        if (!repeats(launch) || table_get(&sharing.first_repeats, repeat_key(launch)) != launch)
            continue;
        const struct nodes judged = judged_nodes(audit, op);
        struct nodes *shared = slab_take(&audit->slab, sizeof *shared);
        for (size_t i = 0; i < judged.count; i++)
            if (audit_table_get(&sharing.shared,
                                operation_key((struct operation){op, judged.items[i]})))
                APPEND(*shared, judged.items[i]);
        table_put(&selection.shared_nodes, repeat_key(launch), shared);
    }
    return selection;
}

struct nodes selected_nodes(const struct audit *audit, const struct selection *selection,
                            uint32_t op)
{
    const struct submission *submission = audit->process->submissions.items[op];
    if (selection->alone[op] &&
        (!submission->graph || repeats(submission) || is_one_chain(audit->process, op)))
        return (struct nodes){0};
    if (!repeats(submission))
        return judged_nodes(audit, op);
    const struct nodes *shared = table_get(&selection->shared_nodes, repeat_key(submission));
    return shared ? *shared : (struct nodes){0};
}
