#include "order.h"

#include "timeline.h"

static const struct graph_order *graph_order_of(const struct process *process, uint32_t op)
{
    return &process->order->graphs[process->operations.items[op]->graph->index];
}

/* The gates by which the step is known complete before its launch is. */
static struct gates exits_of(const struct process *process, struct step step)
{
    if (!step.node || !process->order->operations[step.op].gates)
        return (struct gates){0};
    const struct gates exits = graph_order_of(process, step.op)->nodes[step.node].after;
    process->order->effort += exits.count;
    return exits;
}

uint32_t known_complete(const struct process *process, struct step step)
{
    const struct operation_order *operation = &process->order->operations[step.op];
    const struct gates exits = exits_of(process, step);
    uint32_t known = operation->end.known;
    for (size_t i = 0; i < exits.count; i++)
        if (operation->gates[exits.items[i]].known < known)
            known = operation->gates[exits.items[i]].known;
    return known;
}

static bool reaches_step(const struct process *process, struct point point, struct step step)
{
    const struct operation_order *operation = &process->order->operations[step.op];
    if (!operation->gates)
        return point_reaches(point, operation->end.point);
    const struct graph_order *graph = graph_order_of(process, step.op);
    const struct gates entries = graph->nodes[step.node].before;
    process->order->effort += entries.count;
    for (size_t i = 0; i < entries.count; i++)
        if (point_reaches(point, operation->gates[entries.items[i]].point))
            return true;
    return point_reaches(point, operation->gates[graph->gates.count].point);
}

bool ordered_before(const struct process *process, struct step a, struct step b)
{
    if (a.op == b.op && a.node && b.node && a.node != b.node) {
        const struct node_order *nodes = graph_order_of(process, a.op)->nodes;
        return point_reaches(nodes[a.node].point, nodes[b.node].point);
    }
    if (a.op >= b.op)
        return false;
    const struct operation_order *earlier = &process->order->operations[a.op];
    if (known_complete(process, a) < process->operations.items[b.op]->line ||
        reaches_step(process, earlier->end.point, b))
        return true;
    const struct gates exits = exits_of(process, a);
    for (size_t i = 0; i < exits.count; i++)
        if (reaches_step(process, earlier->gates[exits.items[i]].point, b))
            return true;
    return false;
}

uint32_t programmatic_producer(const struct process *process, uint32_t op)
{
    return process->order->operations[op].end.producer;
}

uint64_t order_effort(const struct process *process)
{
    return process->order->effort;
}
