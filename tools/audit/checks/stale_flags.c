/*
 * A flag that is already set when a launch begins hands nothing over. The recording has no values,
 * so this looks for a node that must find its flags as it left them: one block sets each, nothing
 * clears them between two launches, and the kernel has no new number to set them to.
 *
 * A kernel can get such a number from its arguments, from a small input, from a counter that it
 * keeps, or from an atomic. It could also make one from its data, so the finding is only possible.
 */
#include "checks.h"

enum { MOST_STAMP_BYTES = 64, MOST_BETWEEN = 4096, MOST_COST = 10000000 /* for a process */ };

/* The graph's launch before this one, if that is near and had the same tasks; or 0. */
static uint32_t last_launch_before(struct audit *audit, uint32_t op)
{
    struct submission *const *submissions = audit->process->submissions.items;
    for (uint32_t last = op - 1; last && op - last < MOST_BETWEEN; last--, audit->cost++)
        if (submissions[last]->graph == submissions[op]->graph)
            return submissions[last]->revision == submissions[op]->revision ? last : 0;
    return 0;
}

static bool may_write_to(struct audit *audit, struct operation operation, struct footprint *flags)
{
    const struct task *task = task_of(audit->process, operation);
    if (task->kind == TASK_HOST || task->kind == TASK_OPAQUE ||
        (task->kind == TASK_KERNEL &&
         observed_of(audit->process, operation)->tracing != FULLY_TRACED))
        return true;
    return overlap_with_operation(audit, flags, operation, WRITING).shared.bytes;
}

/* By anything but the node itself, from the start of one launch to the end of the other. */
static bool may_be_cleared(struct audit *audit, struct operation node, uint32_t last,
                           struct footprint *flags)
{
    /* Most often the node before it does so. */
    if (node.node > 1 && may_write_to(audit, (struct operation){node.op, node.node - 1}, flags))
        return true;
    for (uint32_t op = last; op <= node.op; op++) {
        const struct graph *graph = audit->process->submissions.items[op]->graph;
        const uint32_t nodes = graph ? graph->node_count : 0;
        for (uint32_t other = graph != NULL; other <= nodes; other++) {
            const bool is_itself = other == node.node && (op == last || op == node.op);
            if (!spend_budget(audit, 1) ||
                (!is_itself && may_write_to(audit, (struct operation){op, other}, flags)))
                return true;
        }
    }
    return false;
}

static bool may_read_a_stamp(struct audit *audit, struct operation node, struct footprint *flags)
{
    struct footprint reads = {0}, writes = {0};
    add_matching(audit, &reads, node, READING);
    add_matching(audit, &writes, node, WRITING);
    bool found = false;
    for (size_t i = 0; i < reads.count && !found; i++) {
        const struct memory_access *read = &reads.items[i];
        const uint64_t bytes = read->extent.width * read->extent.rows;
        const uint64_t of_flags = overlap_with_access(audit, flags, read).shared.bytes;
        const bool keeps_a_counter =
            overlap_with_access(audit, &writes, read).shared.bytes > of_flags;
        found = keeps_a_counter || (bytes > of_flags && bytes - of_flags <= MOST_STAMP_BYTES);
    }
    footprint_free(&reads);
    footprint_free(&writes);
    return found;
}

static bool finds_flags_as_left(struct audit *audit, struct operation node)
{
    const struct observed *kernel = observed_of(audit->process, node);
    const uint32_t last = node.node && !kernel->atomic ? last_launch_before(audit, node.op) : 0;
    if (!last || !observed_of(audit->process, (struct operation){last, node.node})->tracing)
        return false;
    struct footprint flags = {0};
    add_touches(audit, node, kernel->volatiles, &flags);
    const bool stale =
        !may_read_a_stamp(audit, node, &flags) && !may_be_cleared(audit, node, last, &flags);
    footprint_free(&flags);
    return stale;
}

/* Each search passes over two launches, so thousands of them would use up the check's budget. */
bool may_have_stale_flags(struct audit *audit, struct operation node)
{
    const uint64_t before = audit->cost;
    const bool stale = audit->stale_flags_cost < MOST_COST && finds_flags_as_left(audit, node);
    audit->stale_flags_cost += audit->cost - before;
    return stale;
}
