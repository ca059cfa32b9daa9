#include "run.h"

#include "audit/memory/walk.h"

#include <string.h>

const struct operand *operand_at(const struct op *op, uint32_t position)
{
    const size_t at = LOWER_BOUND(op->operands.items, op->operands.count, position, position);
    const bool found = at < op->operands.count && op->operands.items[at].position == position;
    return found ? &op->operands.items[at] : NULL;
}

/* The tensors that a node was captured with may be gone, so only its block bounds its pointer. */
static uint64_t reach_of(const struct walk *walk, const struct tensor *tensor, uint64_t address)
{
    const struct tensor *bound = walk->operation.node ? block_at(&walk->tensors, address) : tensor;
    const bool may_go_on = !bound || bound->source == TENSOR_MAPPED;
    uint64_t end = may_go_on ? INT64_MAX : bound->span.high;
    for (size_t i = 0; i < walk->pointers.count; i++) {
        const uint64_t other = walk->pointers.items[i].address;
        end = other > address && other < end ? other : end;
    }
    return end - address;
}

/* Widens `span` by the operand's share of the extent. Returns false if it has none. */
static bool widen(struct span *span, const struct operand *operand, struct extent extent)
{
    const uint64_t start = operand->address, end = start + operand->reach;
    if (!extent_bytes_in(extent, start, end))
        return false;
    uint64_t low = extent.address, high = extent_end(extent);
    if (extent.rows > 1 && low + extent.width <= start)
        low += ((start - low - extent.width) / extent.pitch + 1) * extent.pitch;
    if (extent.rows > 1 && high - extent.width >= end)
        high -= ((high - extent.width - end) / extent.pitch + 1) * extent.pitch;
    low = low > start ? low - start : 0;
    high = (high < end ? high : end) - start;
    span->low = span->high && span->low < low ? span->low : low;
    span->high = span->high > high ? span->high : high;
    return true;
}

static void share_out_touches(struct op *op)
{
    for (const struct touch *touch = op->observed->touches; touch; touch = touch->next) {
        const struct extent extent = extent_normal(touch->extent);
        const bool writes = is_plain_write(touch->access) || touch->access == ACCESS_ATOMIC;
        bool unexplained = writes && extent.width;
        for (size_t i = 0; extent.width && i < op->operands.count; i++) {
            struct operand *operand = &op->operands.items[i];
            if (!is_plain_write(touch->access))
                widen(&operand->read, operand, extent);
            if (writes && widen(&operand->written, operand, extent))
                unexplained = false;
        }
        op->writes_elsewhere |= unexplained;
    }
}

/* A hash of all but the pointers. */
static uint64_t hash_of_arguments(const struct op *op)
{
    const char *arguments = op->task->arguments;
    uint64_t hash = 0;
    size_t at = 0;
    for (size_t i = 0; i < op->operands.count; i++) {
        hash = audit_hash_bytes(arguments + at, op->operands.items[i].position - at, hash);
        at = op->operands.items[i].position + 2 * sizeof(uint64_t);
    }
    return audit_key_with_text(hash, arguments + at);
}

static void fill_in_kernel(struct op *op, const struct walk *walk, const uint64_t *text_keys)
{
    const struct task *task = op->task;
    op->symbol = walk->process->texts.items[task->name];
    op->key = text_keys[task->name];
    op->detail = audit_hash_bytes(task->grid, sizeof task->grid,
                                  audit_hash_bytes(task->block, sizeof task->block, 0));
    for (size_t i = 0; i < walk->pointers.count; i++) {
        const struct pointer *pointer = &walk->pointers.items[i];
        const struct tensor *tensor = tensor_at(&walk->tensors, pointer->address);
        if (tensor)
            APPEND(op->operands,
                   ((struct operand){.address = pointer->address,
                                     .reach = reach_of(walk, tensor, pointer->address),
                                     .position = pointer->position}));
    }
    share_out_touches(op);
    op->version = audit_key_with(audit_key_with(op->key, op->detail),
                                 task->arguments ? hash_of_arguments(op) : op->index);
}

static void fill_in_transfer(struct op *op)
{
    const struct task *task = op->task;
    const uint64_t size = task->to.width * task->to.rows;
    op->key = audit_key_with(op->kind, op->kind == OP_READ_BACK ? size : 0);
    op->detail = op->observed->hashed ? op->observed->hash : audit_key_with(size, task->value);
    const uint64_t unique = audit_key_with(op->index, task->to.address);
    op->version = audit_key_with(op->key, op->kind == OP_MEMSET  ? task->value
                                          : op->observed->hashed ? op->detail
                                                                 : unique);
    const bool reads = op->kind == OP_READ_BACK || op->kind == OP_DEVICE_COPY;
    if (reads)
        APPEND(op->operands, ((struct operand){.address = task->from.address, .is_read = true}));
    if (op->kind != OP_READ_BACK)
        APPEND(op->operands, ((struct operand){.address = task->to.address, .position = reads}));
}

/* False for a task that moves no data on the device. */
static bool find_kind(const struct task *task, enum op_kind *kind)
{
    const bool to_device = task->to_space == SPACE_DEVICE;
    const bool from_device = task->from_space == SPACE_DEVICE;
    const bool has_bytes = task->to.width && task->to.rows;
    if (task->kind == TASK_COPY) {
        *kind = !to_device ? OP_READ_BACK : from_device ? OP_DEVICE_COPY : OP_UPLOAD;
        return has_bytes && (to_device || from_device);
    }
    *kind = task->kind == TASK_KERNEL ? OP_KERNEL : OP_MEMSET;
    return task->kind == TASK_KERNEL || (task->kind == TASK_MEMSET && has_bytes);
}

static struct site *site_of(struct hash_table *sites, const struct process *process,
                            const struct op *op)
{
    const struct graph *graph = process->submissions.items[op->operation.op]->graph;
    const uint64_t key = audit_key_with(audit_key_with(op->key, op->operation.node),
                                        graph ? graph->number : op->task->location);
    if (!table_get(sites, key))
        table_put(sites, key, allocate(1, sizeof(struct site)));
    return table_get(sites, key);
}

struct compared_run run_of(const struct process *process)
{
    uint64_t *text_keys = allocate(process->texts.count, sizeof *text_keys), last_upload = 0;
    for (size_t i = 0; i < process->texts.count; i++)
        text_keys[i] = audit_key_with_text(0, process->texts.items[i]);
    struct compared_run run = {.process = process};
    struct hash_table sites = {0};
    struct walk walk = {.process = process};
    bool launched = false;
    while (walk_next(&walk)) {
        struct op op = {.index = (uint32_t)run.ops.count,
                        .operation = walk.operation,
                        .task = walk.task,
                        .observed = observed_of(process, walk.operation),
                        .symbol = ""};
        run.truncated = walk.time > MAX_OPERATIONS;
        if (run.truncated)
            break;
        if (!find_kind(op.task, &op.kind))
            continue;
        if (op.kind == OP_KERNEL)
            fill_in_kernel(&op, &walk, text_keys);
        else
            fill_in_transfer(&op);
        launched |= is_node(&op);
        last_upload = op.kind == OP_UPLOAD ? op.detail : last_upload;
        op.after_launch = op.kind == OP_READ_BACK && launched;
        op.context = op.kind == OP_READ_BACK ? last_upload : text_keys[op.task->location];
        op.site = site_of(&sites, process, &op);
        APPEND(run.ops, memcpy(allocate(1, sizeof op), &op, sizeof op));
    }
    walk_end(&walk);
    return run;
}
