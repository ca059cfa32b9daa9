/*
 * Whether a node's data may have taken it to other bytes in one skipped launch, though it was
 * steady in all traced ones. Its arguments and grid are fixed, so only something that it reads can
 * steer it, and only if that changes from launch to launch.
 *
 *     cache[slots[i]] = in[i];    a part of `cache`: `slots` may choose another part
 *     if (*enabled) out[i] = 0;   a few words can turn all of it off, or choose a buffer
 *     *pointers[i] = in[i];       no argument leads there: `pointers` may choose another tensor
 *     if (live[i]) out[i] += 1;   all of `out`, but `live` may spare some rows
 *
 * A footprint cannot tell the last from `out[i] += in[i]`. So a race on some of the rows is in
 * doubt, and a race on all of them is not: the kernel would have had to do nothing.
 *
 * The same goes for a skipped direct kernel, with two differences. The work around it is skipped
 * too, so any of its inputs may have changed. And its address may be another tensor's by now.
 */
#include "checks.h"

enum { WORD_BYTES = 8, SWITCH_BYTES = 64 };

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

/* The tensor or block that last began to hold the address before that line, or an empty span. */
static struct span tensor_around(struct audit *audit, uint64_t address, uint32_t line)
{
    const struct process *process = audit->process;
    const struct tensor_fact *tensors = process->tensor_facts.items;
    for (size_t i = LOWER_BOUND(tensors, process->tensor_facts.count, line, line); i-- > 0;
         audit->cost++)
        if (address - tensors[i].address < tensors[i].size)
            return (struct span){tensors[i].address, tensors[i].address + tensors[i].size};
    for (size_t i = LOWER_BOUND(process->facts.items, process->facts.count, line, line); i-- > 0;
         audit->cost++) {
        const struct fact *fact = &process->facts.items[i];
        const struct task *task =
            fact->kind == FACT_SUBMISSION ? process->submissions.items[fact->number]->task : NULL;
        if (task && task->kind == TASK_ALLOC && address - task->to.address < task->to.width)
            return (struct span){task->to.address, task->to.address + task->to.width};
        const struct memory *memory =
            fact->kind == FACT_MEMORY ? &process->memories.items[fact->number] : NULL;
        if (memory && address - memory->address < memory->size)
            return (struct span){memory->address, memory->address + memory->size};
    }
    return (struct span){0};
}

static bool finds_address_in_memory(const struct task *kernel, struct span tensor)
{
    const struct task_words words = words_of(kernel);
    bool has_pointers = false;
    for (size_t i = 0; i < words.count; i++) {
        if (tensor.low <= words.items[i].value && words.items[i].value < tensor.high)
            return false;
        has_pointers |= may_be_address(words.items[i].value);
    }
    return has_pointers;
}

/* What steers one extent of a kernel, within one tensor. An extent's rows can be in several. */
struct steering {
    struct span tensor; /* or the extent's own range, if no tensor is known */
    uint64_t bytes;     /* of the extent, in there */
    bool may_spare_some, may_spare_all;
};

static struct steering steering_at(struct audit *audit, const struct memory_access *access,
                                   uint64_t address)
{
    const struct extent extent = access->extent;
    const struct observed *traced = judged_as(audit, access->operation);
    const bool is_direct = !access->operation.node;
    const uint32_t op =
        is_direct ? last_traced_like(audit, access->operation) : traced->operation.op;
    struct span tensor = tensor_around(audit, address, audit->process->submissions.items[op]->line);
    const uint64_t size = tensor.high - tensor.low;
    if (!size)
        tensor = (struct span){extent.address, extent_end(extent)};
    const uint64_t bytes = extent_bytes_in(extent, tensor.low, tensor.high);

    bool has_input = false, has_switch = false, reads_there = false, writes_there = false;
    for (const struct touch *touch = traced->touches; touch; touch = touch->next, audit->cost++) {
        const struct extent input = extent_normal(touch->extent);
        if (is_plain_write(touch->access)) {
            writes_there |= extent_bytes_in(input, tensor.low, tensor.high) > 0;
            continue;
        }
        const bool is_itself = input.address == extent.address && input.width == extent.width;
        const uint64_t other_bytes =
            input.width * input.rows -
            (is_itself ? extent_bytes_in(input, tensor.low, tensor.high) : 0);
        reads_there |= is_itself;
        if (!other_bytes || !(is_direct || changes_from(audit, input, traced->operation.op)))
            continue;
        has_input = true;
        has_switch |=
            (input.width <= WORD_BYTES || other_bytes <= SWITCH_BYTES) && other_bytes < bytes;
    }
    const bool has_room_elsewhere =
        !size || bytes <= size / 2 ||
        finds_address_in_memory(task_of(audit->process, access->operation), tensor);
    /* State that the kernel updates in place may hold each row's own switch. */
    return (struct steering){tensor, bytes,
                             .may_spare_some = has_input || (reads_there && writes_there),
                             .may_spare_all = has_switch || (has_input && has_room_elsewhere)};
}

bool may_be_steered(struct audit *audit, const struct memory_access *access, struct extent other)
{
    if (!is_judged(audit, access->operation))
        return false;
    const struct shared shared = extents_share(access->extent, other, &audit->cost);
    const struct observed *traced = judged_as(audit, access->operation);
    const uint64_t key = audit_key_with(
        audit_key_with(operation_key(traced->operation), access->extent.address), access->role);
    struct steering *steering = table_get(&audit->steering, key);
    if (!steering) {
        steering = slab_take(&audit->slab, sizeof *steering);
        table_put(&audit->steering, key, steering);
    }
    if (shared.address < steering->tensor.low || shared.address >= steering->tensor.high)
        *steering = steering_at(audit, access, shared.address);
    return shared.bytes < steering->bytes ? steering->may_spare_some : steering->may_spare_all;
}
