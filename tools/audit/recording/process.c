#include "process.h"

const struct task *task_of(const struct process *process, struct operation operation)
{
    const struct submission *submission = process->submissions.items[operation.op];
    if (!operation.node)
        return submission->task;
    const struct node *node = &submission->graph->nodes.items[operation.node];
    size_t low = 0, high = node->versions.count;
    while (high - low > 1) {
        const size_t middle = (low + high) / 2;
        if (node->versions.items[middle].since <= operation.op)
            low = middle;
        else
            high = middle;
    }
    return node->versions.items[low].task;
}

const struct observed *observed_of(const struct process *process, struct operation operation)
{
    static const struct observed blank;
    if (!process->submissions.items[operation.op]->observed)
        return &blank;
    const struct observed *observed = table_get(&process->observations, operation_key(operation));
    return observed ? observed : &blank;
}
