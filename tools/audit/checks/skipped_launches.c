/*
 * A skipped launch is judged by what the traced launches of its graph touched. That is sound only
 * for a node whose footprint does not depend on its data. So a node counts only if it is steady:
 * it was traced more than once, and touched exactly the same bytes each time.
 *
 * For example, a kernel that reads a whole page table is steady, and a write to that table races
 * with every launch that it is not ordered with. Attention over the pages themselves reads other
 * bytes at each step, so nothing is concluded about it in a launch that was skipped.
 *
 * A skipped direct kernel is judged in the same way, by the launches with its line, grid and
 * pointers. But a number among its arguments may be an offset, a count or a switch. So it is like a
 * node only if traced launches had all of its arguments.
 */
#include "checks.h"

/* What is known of a graph between two updates. */
struct graph_history {
    uint32_t last_traced; /* its latest traced launch */
    struct node_history {
        const struct observed *first;
        uint64_t hash;
        uint32_t times, last_traced;
        bool varies;
    } * nodes;
    struct nodes judged; /* its transfers and its steady kernels */
};

static uint64_t history_key(const struct submission *launch)
{
    return audit_key_with(launch->graph->index, launch->revision);
}

static struct graph_history *history_of(const struct audit *audit, uint32_t op)
{
    const struct submission *launch = audit->process->submissions.items[op];
    return audit->judging && is_skipped(launch)
               ? table_get(&audit->graph_histories, history_key(launch))
               : NULL;
}

/* The same for any order of the touches. */
static uint64_t hash_of_touches(struct audit *audit, const struct touch *touch)
{
    uint64_t sum = 0;
    for (; touch; touch = touch->next, audit->cost += 4) {
        const struct extent extent = touch->extent;
        const uint64_t fields[] = {extent.address, extent.width, extent.rows, extent.pitch};
        sum += audit_key_with(audit_hash_bytes(fields, sizeof fields, 0), touch->access);
    }
    return sum;
}

static bool is_steady(const struct node_history *node)
{
    return node->times > 1 && !node->varies;
}

static void add_observation(struct audit *audit, struct node_history *node,
                            const struct observed *observed)
{
    if (observed->tracing == NOT_TRACED)
        return;
    const uint64_t hash = hash_of_touches(audit, observed->touches);
    if (!node->times++)
        *node = (struct node_history){.first = observed, .hash = hash, .times = 1};
    node->last_traced = observed->operation.op;
    node->varies |= hash != node->hash;
}

/* ---- Direct kernels. Each has a history by its pointers, and one by all of its arguments. */

static uint64_t pointers_key(const struct task *task)
{
    const uint64_t fields[] = {task->name,    task->location, task->grid[0],  task->grid[1],
                               task->grid[2], task->block[0], task->block[1], task->block[2]};
    uint64_t key = audit_hash_bytes(fields, sizeof fields, 0);
    const struct task_words words = words_of(task);
    for (size_t i = 0; i < words.count; i++)
        if (may_be_address(words.items[i].value))
            key = audit_key_with(key, words.items[i].value);
    return key;
}

static uint64_t arguments_key(const struct task *task)
{
    return audit_key_with_text(pointers_key(task), task->arguments);
}

static void add_traced_kernel(struct audit *audit, uint64_t key, uint32_t op)
{
    struct node_history *kernel = table_get(&audit->kernel_histories, key);
    if (!kernel) {
        kernel = slab_take(&audit->slab, sizeof *kernel);
        table_put(&audit->kernel_histories, key, kernel);
    }
    add_observation(audit, kernel, observed_of(audit->process, (struct operation){op, 0}));
}

void list_traced_kernels(struct audit *audit)
{
    for (uint32_t op = 1; op < audit->process->submissions.count; op++, audit->cost++) {
        const struct submission *launch = audit->process->submissions.items[op];
        if (launch->graph || !launch->kernels_traced || !launch->task->arguments)
            continue;
        add_traced_kernel(audit, pointers_key(launch->task), op);
        add_traced_kernel(audit, arguments_key(launch->task), op);
    }
}

/* For a skipped direct kernel: the traced launches with its pointers, if they agree. Or NULL. */
static const struct node_history *like_kernels(const struct audit *audit, uint32_t op)
{
    const struct submission *launch = audit->process->submissions.items[op];
    if (launch->graph || launch->kernels_traced || !launch->kernels || !launch->task->arguments)
        return NULL;
    const struct node_history *kernel =
        table_get(&audit->kernel_histories, pointers_key(launch->task));
    return kernel && is_steady(kernel) && kernel->first->tracing == FULLY_TRACED ? kernel : NULL;
}

/* The same, but only while skipped kernels have footprints. */
static const struct node_history *judges_of_direct(const struct audit *audit, uint32_t op)
{
    return audit->judging ? like_kernels(audit, op) : NULL;
}

const struct observed *stand_in_for(const struct audit *audit, struct operation operation)
{
    const struct node_history *kernel = like_kernels(audit, operation.op);
    return kernel ? kernel->first : NULL;
}

bool has_other_arguments(const struct audit *audit, struct operation operation)
{
    if (!judges_of_direct(audit, operation.op))
        return false;
    const struct node_history *same_arguments =
        table_get(&audit->kernel_histories, arguments_key(task_of(audit->process, operation)));
    return !same_arguments || !is_steady(same_arguments) ||
           same_arguments->last_traced <= operation.op;
}

/* ---- Graphs */

static void add_traced_launch(struct audit *audit, struct graph_history *history, uint32_t op)
{
    const struct graph *graph = audit->process->submissions.items[op]->graph;
    history->last_traced = op;
    history->judged.count = 0;
    for (uint32_t i = 0; i < graph->node_count; i++, audit->cost++) {
        const struct operation operation = {op, graph->sorted[i]};
        const struct observed *observed = observed_of(audit->process, operation);
        struct node_history *node = &history->nodes[operation.node];
        add_observation(audit, node, observed);
        if (task_of(audit->process, operation)->kind != TASK_KERNEL || is_steady(node))
            history->judged.items[history->judged.count++] = operation.node;
    }
}

void judge_skipped_launches(struct audit *audit)
{
    const struct process *process = audit->process;
    audit->judging = true;
    for (uint32_t op = 1; op < process->submissions.count && spend_budget(audit, 1); op++) {
        const struct submission *launch = process->submissions.items[op];
        if (!launch->graph || !launch->kernels_traced)
            continue;
        struct graph_history *history = table_get(&audit->graph_histories, history_key(launch));
        if (!history) {
            const size_t nodes = launch->graph->nodes.count;
            history = slab_take(&audit->slab, sizeof *history);
            history->nodes = slab_take(&audit->slab, nodes * sizeof *history->nodes);
            history->judged.items = slab_take(&audit->slab, nodes * sizeof(uint32_t));
            audit->cost += 16 * nodes;
            table_put(&audit->graph_histories, history_key(launch), history);
        }
        add_traced_launch(audit, history, op);
    }
}

/* ---- Both */

const struct observed *judged_as(const struct audit *audit, struct operation operation)
{
    const struct node_history *direct = judges_of_direct(audit, operation.op);
    if (direct)
        return direct->first;
    const struct graph_history *history = history_of(audit, operation.op);
    return history && is_steady(&history->nodes[operation.node])
               ? history->nodes[operation.node].first
               : observed_of(audit->process, operation);
}

struct nodes judged_nodes(const struct audit *audit, uint32_t op)
{
    const struct graph_history *history = history_of(audit, op);
    return history ? history->judged : nodes_of(audit, op);
}

uint32_t last_traced_like(const struct audit *audit, struct operation operation)
{
    const struct node_history *direct = judges_of_direct(audit, operation.op);
    if (direct)
        return direct->last_traced;
    const struct graph_history *history = history_of(audit, operation.op);
    return history && task_of(audit->process, operation)->kind == TASK_KERNEL ? history->last_traced
                                                                              : 0;
}

bool is_judged(const struct audit *audit, struct operation operation)
{
    return last_traced_like(audit, operation) != 0;
}

bool is_unconfirmed(const struct audit *audit, struct operation operation)
{
    const uint32_t last_traced = last_traced_like(audit, operation);
    return last_traced && last_traced <= operation.op;
}
