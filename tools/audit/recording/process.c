#include "process.h"

const struct task *task_of(const struct process *process, struct operation operation)
{
    const struct submission *submission = process->submissions.items[operation.op];
    if (!operation.node)
        return submission->task;
    const struct node *node = &submission->graph->nodes.items[operation.node];
    const size_t later =
        LOWER_BOUND(node->versions.items, node->versions.count, since, operation.op + 1);
    return node->versions.items[later ? later - 1 : 0].task;
}

unsigned node_kinds(const struct node *node)
{
    unsigned kinds = 0;
    for (size_t i = 0; i < node->versions.count; i++)
        kinds |= 1U << node->versions.items[i].task->kind;
    return kinds;
}

const struct observed *observed_of(const struct process *process, struct operation operation)
{
    static const struct observed blank;
    if (!process->submissions.items[operation.op]->observed)
        return &blank;
    struct observed *const *group = table_get(&process->observations, group_key(operation));
    /* A direct operation's group has only that one. */
    const struct observed *observed = group ? group[operation.node % GROUP_NODES] : NULL;
    return observed ? observed : &blank;
}

struct strings callers_of(const struct process *process, uint32_t location)
{
    enum { MOST_CALLERS = 16 };
    const struct strings *listed = table_get(&process->caller_lists, location);
    struct strings callers = {0};
    for (size_t i = 0; listed && i < listed->count && i < MOST_CALLERS; i++)
        APPEND(callers, listed->items[i]);
    while (callers.count < MOST_CALLERS &&
           (location = (uint32_t)audit_table_get(&process->callers, location)))
        APPEND(callers, process->texts.items[location]);
    return callers;
}

uint32_t definition_of(const struct process *process, uint32_t name)
{
    return (uint32_t)audit_table_get(&process->definitions, name);
}

struct labels labels_of(const struct process *process, struct operation operation)
{
    const struct submission *submission = process->submissions.items[operation.op];
    struct labels labels = submission->labels;
    if (operation.node)
        labels.range = submission->graph->nodes.items[operation.node].range;
    return labels;
}
