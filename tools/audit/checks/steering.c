/*
 * Whether a node's data may have taken it to other bytes in one skipped launch, though it was
 * steady in all traced ones. Its arguments and grid are fixed, so only something that it reads can
 * steer it, and only if that changes from launch to launch.
 *
 *     out[i] = 2 * in[i];        all of `out`, whatever `in` holds: it has nowhere else to go
 *     cache[slots[i]] = in[i];   a part of `cache`, and `slots` changes: it may be steered
 *     if (*enabled) out[i] = 0;  all of `out`, but one word can turn that off, or choose a buffer
 *
 * The same goes for a skipped direct kernel, with two differences. The work around it is skipped
 * too, so any of its inputs may have changed. And its address may be another tensor's by now.
 */
#include "checks.h"

enum { WORD_BYTES = 8 };

struct change {
    struct span span;
    uint32_t op; /* the last that wrote there */
};

static void note_change(struct audit *audit, uint64_t low, uint64_t high, uint32_t op)
{
    map_put(&audit->changes, &(struct change){{low, high}, op}, sizeof(struct change));
    audit->cost += 24;
}

/* A skipped kernel may write wherever its pointers lead. */
static void note_pointers(struct audit *audit, const struct task *task, uint32_t op)
{
    const struct task_words words = words_of(task);
    for (size_t i = 0; i < words.count; i++)
        if (may_be_address(words.items[i].value))
            note_change(audit, words.items[i].value, words.items[i].value + 1, op);
}

/* By `op`: whether the next launch of its graph has the same nodes. */
static bool *find_launched_again(const struct process *process)
{
    bool *again = allocate(process->submissions.count, sizeof *again);
    uint32_t *last = allocate(process->graphs.count, sizeof *last);
    for (uint32_t op = 1; op < process->submissions.count; op++) {
        const struct submission *launch = process->submissions.items[op];
        if (!launch->graph)
            continue;
        again[last[launch->graph->index]] = launch->unchanged;
        last[launch->graph->index] = op;
    }
    return again;
}

/* A skipped launch may write what the traced ones did. So their writes count as the last one's. */
static void list_changes(struct audit *audit)
{
    const struct process *process = audit->process;
    const bool *launched_again = find_launched_again(process);
    struct footprint of_direct = {0},
                     *of_graphs = allocate(process->graphs.count, sizeof *of_graphs);
    audit->changes_listed = true;
    for (uint32_t op = 1; op < process->submissions.count && spend_budget(audit, 1); op++) {
        const struct submission *submission = process->submissions.items[op];
        struct footprint *writes =
            submission->graph ? &of_graphs[submission->graph->index] : &of_direct;
        if (!is_repeat(submission))
            add_submission_matching(audit, writes, op, WRITING | ROLE_BIT(ROLE_MAY_TOUCH));
        if (launched_again[op])
            continue;
        for (size_t i = 0; i < writes->count; i++)
            note_change(audit, writes->items[i].extent.address, extent_end(writes->items[i].extent),
                        op);
        footprint_empty(writes);
        if (!submission->graph && submission->kernels > submission->kernels_traced)
            note_pointers(audit, submission->task, op);
    }
    footprint_free(&of_direct);
    for (size_t i = 0; i < process->graphs.count; i++)
        footprint_free(&of_graphs[i]);
    /* The host may write these at any time. */
    for (size_t i = 0; i < process->memories.count; i++) {
        const struct memory *memory = &process->memories.items[i];
        if (memory->managed || memory->space == SPACE_PINNED)
            note_change(audit, memory->address, memory->address + memory->size, UINT32_MAX);
    }
}

static bool changes_from(struct audit *audit, struct extent extent, uint32_t op)
{
    if (!audit->changes_listed)
        list_changes(audit);
    MAP_EACH (const struct change, change, &audit->changes, extent.address, extent_end(extent))
        if (change->op >= op || !spend_budget(audit, 8))
            return true;
    return false;
}

/* The size of the tensor or block that last began to hold the address before that line, or 0. */
static uint64_t size_around(struct audit *audit, uint64_t address, uint32_t line)
{
    const struct process *process = audit->process;
    const struct tensor_fact *tensors = process->tensor_facts.items;
    for (size_t i = LOWER_BOUND(tensors, process->tensor_facts.count, line, line); i-- > 0;
         audit->cost++)
        if (address - tensors[i].address < tensors[i].size)
            return tensors[i].size;
    for (size_t i = LOWER_BOUND(process->facts.items, process->facts.count, line, line); i-- > 0;
         audit->cost++) {
        const struct fact *fact = &process->facts.items[i];
        const struct task *task =
            fact->kind == FACT_SUBMISSION ? process->submissions.items[fact->number]->task : NULL;
        if (task && task->kind == TASK_ALLOC && address - task->to.address < task->to.width)
            return task->to.width;
        const struct memory *memory =
            fact->kind == FACT_MEMORY ? &process->memories.items[fact->number] : NULL;
        if (memory && address - memory->address < memory->size)
            return memory->size;
    }
    return 0;
}

static bool is_steerable(struct audit *audit, struct operation skipped, struct extent extent)
{
    const struct observed *traced = judged_as(audit, skipped);
    const bool is_direct = !skipped.node;
    const uint64_t bytes = extent.width * extent.rows;
    bool has_changing_input = false;
    for (const struct touch *touch = traced->touches; touch; touch = touch->next, audit->cost++) {
        const struct extent input = extent_normal(touch->extent);
        const bool only_writes = touch->access == ACCESS_WRITE ||
                                 touch->access == ACCESS_NEAR_WRITE ||
                                 touch->access == ACCESS_EARLY_WRITE;
        const bool is_itself = input.address == extent.address && input.width == extent.width;
        if (only_writes || is_itself ||
            !(is_direct || changes_from(audit, input, traced->operation.op)))
            continue;
        if (input.width <= WORD_BYTES && input.width * input.rows < bytes)
            return true;
        has_changing_input = true;
    }
    if (!has_changing_input)
        return false;
    const uint32_t op = is_direct ? last_traced_like(audit, skipped) : traced->operation.op;
    const uint64_t size =
        size_around(audit, extent.address, audit->process->submissions.items[op]->line);
    return !size || bytes <= size / 2;
}

bool may_be_steered(struct audit *audit, const struct memory_access *access)
{
    enum { FIXED = 1, STEERABLE };
    if (!is_judged(audit, access->operation))
        return false;
    const struct observed *traced = judged_as(audit, access->operation);
    const uint64_t key = audit_key_with(
        audit_key_with(operation_key(traced->operation), access->extent.address), access->role);
    if (!audit_table_get(&audit->steering, key))
        table_put_number(&audit->steering, key,
                         is_steerable(audit, access->operation, access->extent) ? STEERABLE
                                                                                : FIXED);
    return audit_table_get(&audit->steering, key) == STEERABLE;
}
