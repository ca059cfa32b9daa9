#include "process.h"

const struct task *task_of(const struct process *process, struct step step)
{
    const struct operation *operation = process->operations.items[step.op];
    if (!step.node)
        return operation->task;
    const struct node *node = &operation->graph->nodes.items[step.node];
    size_t low = 0, high = node->versions.count;
    while (high - low > 1) {
        const size_t middle = (low + high) / 2;
        if (node->versions.items[middle].since <= step.op)
            low = middle;
        else
            high = middle;
    }
    return node->versions.items[low].task;
}

const struct observed *observed_of(const struct process *process, struct step step)
{
    static const struct observed blank;
    if (!process->operations.items[step.op]->observed)
        return &blank;
    const struct observed *observed = table_get(&process->observations, step_key(step));
    return observed ? observed : &blank;
}
