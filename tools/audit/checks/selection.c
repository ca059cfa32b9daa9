#include "selection.h"

#include "uses.h"

#include <stdlib.h>

static bool *find_lone_submissions(const struct process *process)
{
    const uint32_t count = process->submissions.count;
    bool *alone = allocate(count, sizeof *alone);
    /* Going each way, the operations so far that are not known to be beyond one of the others. */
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

/* Puts in `exposed`, by a graph's index and a node, each of the `transfers` that the use may meet.
 */
static void expose(struct audit *audit, struct area *transfers, const struct use *use,
                   struct hash_table *exposed)
{
    struct submission *const *submissions = audit->process->submissions.items;
    for (size_t i = area_first(transfers, use->extent.address);
         i < transfers->uses.count && spend_budget(audit, 1); i++) {
        const struct use *transfer = &transfers->uses.items[i];
        const struct submission *launch = submissions[transfer->operation.op];
        if (transfer->extent.address >= extent_end(use->extent))
            return;
        if (extent_end(transfer->extent) > use->extent.address &&
            (transfer->role != ROLE_READS || use->role != ROLE_READS) &&
            may_overlap(launch, submissions[use->operation.op]))
            table_put(
                exposed,
                operation_key((struct operation){launch->graph->index, transfer->operation.node}),
                exposed);
    }
}

static struct hash_table find_exposed(struct audit *audit, const struct selection *selection)
{
    const struct process *process = audit->process;
    struct hash_table standing = {0}, exposed = {0};
    struct area transfers = {0};
    for (uint32_t op = 1; op < process->submissions.count; op++) {
        struct submission *launch = process->submissions.items[op];
        if (!is_repeat(launch) || selection->alone[op] || table_get(&standing, repeat_key(launch)))
            continue;
        table_put(&standing, repeat_key(launch), launch);
        area_add_submission(audit, &transfers, op, READING | WRITING | ROLE_BIT(ROLE_FREES));
    }
    struct uses uses = {0};
    for (uint32_t op = 1; op < process->submissions.count && transfers.uses.count; op++) {
        const struct submission *submission = process->submissions.items[op];
        if (selection->alone[op] ||
            (is_repeat(submission) && table_get(&standing, repeat_key(submission)) != submission))
            continue;
        const struct nodes nodes = nodes_of(audit, op);
        uses.count = 0;
        for (size_t i = 0; i < nodes.count && spend_budget(audit, 1); i++)
            uses_of(audit, (struct operation){op, nodes.items[i]}, &uses);
        for (size_t i = 0; i < uses.count; i++)
            expose(audit, &transfers, &uses.items[i], &exposed);
    }
    free(uses.items);
    area_free(&transfers);
    return exposed;
}

struct selection select_operations(struct audit *audit)
{
    const struct process *process = audit->process;
    const struct selection selection = {
        .alone = find_lone_submissions(process),
        .exposed = allocate(process->graphs.count, sizeof *selection.exposed),
    };
    const struct hash_table exposed = find_exposed(audit, &selection);
    for (uint32_t graph = 0; graph < process->graphs.count; graph++)
        for (size_t i = 0; i < audit->transfers[graph].count; i++)
            if (table_get(&exposed, operation_key((struct operation){
                                        graph, audit->transfers[graph].items[i]})))
                APPEND(selection.exposed[graph], audit->transfers[graph].items[i]);
    return selection;
}

struct nodes selected_nodes(const struct audit *audit, const struct selection *selection,
                            uint32_t op)
{
    const struct submission *submission = audit->process->submissions.items[op];
    if (selection->alone[op] && (!submission->graph || is_repeat(submission)))
        return (struct nodes){0};
    return is_repeat(submission) ? selection->exposed[submission->graph->index]
                                 : nodes_of(audit, op);
}
