#include "order.h"

#include "timeline.h"

static const struct graph_order *graph_order_of(const struct process *process, uint32_t op)
{
    return &process->order->graphs[process->submissions.items[op]->graph->index];
}

/* The gates by which the step is known complete before its launch is. */
static struct gates exits_of(const struct process *process, struct operation operation)
{
    if (!operation.node || !process->order->submissions[operation.op].gates)
        return (struct gates){0};
    const struct gates exits = graph_order_of(process, operation.op)->nodes[operation.node].after;
    process->order->effort += exits.count;
    return exits;
}

uint32_t known_complete(const struct process *process, struct operation operation)
{
    const struct submission_order *submission = &process->order->submissions[operation.op];
    const struct gates exits = exits_of(process, operation);
    uint32_t known = submission->end.known;
    for (size_t i = 0; i < exits.count; i++)
        if (submission->gates[exits.items[i]].known < known)
            known = submission->gates[exits.items[i]].known;
    return known;
}

static bool reaches_operation(const struct process *process, struct point point,
                              struct operation operation)
{
    const struct submission_order *submission = &process->order->submissions[operation.op];
    if (!submission->gates)
        return point_reaches(point, submission->end.point);
    const struct graph_order *graph = graph_order_of(process, operation.op);
    const struct gates entries = graph->nodes[operation.node].before;
    process->order->effort += entries.count;
    for (size_t i = 0; i < entries.count; i++)
        if (point_reaches(point, submission->gates[entries.items[i]].point))
            return true;
    return point_reaches(point, submission->gates[graph->gates.count].point);
}

bool ordered_before(const struct process *process, struct operation a, struct operation b)
{
    if (a.op == b.op && a.node && b.node && a.node != b.node) {
        const struct node_order *nodes = graph_order_of(process, a.op)->nodes;
        return point_reaches(nodes[a.node].point, nodes[b.node].point);
    }
    if (a.op >= b.op)
        return false;
    const struct submission_order *earlier = &process->order->submissions[a.op];
    if (known_complete(process, a) < process->submissions.items[b.op]->line ||
        reaches_operation(process, earlier->end.point, b))
        return true;
    const struct gates exits = exits_of(process, a);
    for (size_t i = 0; i < exits.count; i++)
        if (reaches_operation(process, earlier->gates[exits.items[i]].point, b))
            return true;
    return false;
}

uint32_t programmatic_producer(const struct process *process, uint32_t op)
{
    return process->order->submissions[op].end.producer;
}

uint64_t order_effort(const struct process *process)
{
    return process->order->effort;
}
