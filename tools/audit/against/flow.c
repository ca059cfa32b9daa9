/*
 * Finds the last writer of what each operation reads.
 *
 * Few kernels are traced, and not the same ones in both runs. If each run went by its own traces,
 * the two would seem to differ wherever one knew more. So both partners take their accesses from
 * one traced kernel, their "example", as offsets from their own pointers. That is why this fills a
 * table of last writers itself, and does not use the one that a walk fills.
 */
#include "audit/memory/writers.h"
#include "run.h"

enum { MAX_SOURCES = 16 }; /* of one operand: the newest writers of its bytes */

static const struct span FIRST_BYTE = {0, 1};

struct flow {
    struct hash_table by_task, by_grid, by_kernel; /* the latest traced kernel of each */
    struct hash_table inputs; /* by a kernel and a position: an operand that proved to be one */

    /* Of the run at hand. */
    const struct compared_run *run;
    struct address_map writers;    /* `time` is the writer's index, and `start` its pointer */
    struct op *last_unknown_write; /* a kernel that may have written anywhere */
};

/* One kernel can be given the same pointer twice, as when it works in place. */
static uint64_t grid_key(const struct op *op)
{
    uint64_t key = audit_key_with(op->key, op->detail);
    for (size_t i = 1; i < op->operands.count; i++)
        key = audit_key_with(key, op->operands.items[i].address == op->operands.items[0].address);
    return key;
}

static void collect_examples(struct flow *flow, const struct compared_run *run)
{
    for (size_t i = 0; i < run->ops.count; i++) {
        const struct op *op = run->ops.items[i];
        if (op->kind != OP_KERNEL || op->observed->tracing == NOT_TRACED)
            continue;
        table_put(&flow->by_task, (uintptr_t)op->task, op);
        table_put(&flow->by_grid, grid_key(op), op);
        table_put(&flow->by_kernel, op->key, op);
    }
}

/* The traced kernel that is most like this one, or NULL. */
static const struct op *example_for(const struct flow *flow, const struct op *op)
{
    if (op->observed->tracing != NOT_TRACED)
        return op;
    if (op->partner && op->partner->observed->tracing != NOT_TRACED)
        return op->partner;
    const struct op *example = table_get(&flow->by_task, (uintptr_t)op->task);
    example = example ? example : table_get(&flow->by_grid, grid_key(op));
    return example ? example : table_get(&flow->by_kernel, op->key);
}

static void write_bytes(struct flow *flow, const struct op *op, uint64_t pointer, struct span span)
{
    const struct last_write write = {.span = {pointer + span.low, pointer + span.high},
                                     .operation = op->operation,
                                     .time = op->index,
                                     .start = pointer};
    map_put(&flow->writers, &write, sizeof write);
}

/* Sets the operand's origin. Returns whether `op` is the first to read what that writer wrote. */
static bool read_bytes(const struct flow *flow, struct op *op, struct operand *operand,
                       struct span span)
{
    const struct last_write *newest[MAX_SOURCES + 1];
    size_t count = 0;
    MAP_EACH (const struct last_write, write, &flow->writers, operand->address + span.low,
              operand->address + span.high) {
        size_t at = count;
        for (; at > 0 && newest[at - 1]->time < write->time; at--)
            newest[at] = newest[at - 1];
        newest[at] = write;
        count += count < MAX_SOURCES;
    }
    if (count == 0)
        return false;
    struct op *writer = flow->run->ops.items[newest[0]->time];
    for (size_t i = 0; i < count; i++) {
        struct op *source = flow->run->ops.items[newest[i]->time];
        APPEND(op->sources, source);
        source->first_reader = source->first_reader ? source->first_reader : op;
    }
    struct origin origin = {writer, NULL, operand->address - newest[0]->start};
    if (writer->kind == OP_DEVICE_COPY) {
        const struct origin copied = writer->operands.items[0].origin;
        origin = (struct origin){copied.writer, writer, copied.offset + origin.offset};
    }
    if (!origin.writer || origin.writer->kind == OP_MEMSET)
        origin.offset = 0;
    operand->origin = origin;
    return writer->first_reader == op;
}

/*
 * An operand that no trace shows may be read, and may be written. But if it leads to an upload
 * that nothing has read yet then it is an input, in this launch and in the kernel's later ones.
 */
static struct span guess_use(struct flow *flow, struct op *op, struct operand *operand)
{
    const uint64_t key = audit_key_with(op->key, operand->position);
    const bool is_first = read_bytes(flow, op, operand, FIRST_BYTE);
    if (is_first && operand->origin.writer && operand->origin.writer->kind == OP_UPLOAD)
        table_put(&flow->inputs, key, op);
    operand->is_read = table_get(&flow->inputs, key) != NULL;
    return operand->is_read ? (struct span){0} : FIRST_BYTE;
}

/* The example's span for this operand. With another grid, it only shows that there is an access. */
static struct span fitted(struct span span, const struct operand *operand, bool same_grid)
{
    if (span.high && (!same_grid || span.low >= operand->reach))
        return FIRST_BYTE;
    return (struct span){span.low, span.high < operand->reach ? span.high : operand->reach};
}

/* Reads through the operand, and returns what the kernel writes through it. */
static struct span use_operand(struct flow *flow, struct op *op, struct operand *operand,
                               const struct op *example)
{
    const struct operand *use = example ? operand_at(example, operand->position) : NULL;
    if (!use || (!use->read.high && !use->written.high)) {
        const bool is_unused = example && example->observed->tracing == FULLY_TRACED;
        return is_unused ? (struct span){0} : guess_use(flow, op, operand);
    }
    const bool same_grid =
        example->detail == op->detail || (op->partner && example->detail == op->partner->detail);
    const bool traced_unread = op->observed->tracing == FULLY_TRACED && !operand->read.high;
    read_bytes(flow, op, operand, fitted(use->read, operand, same_grid));
    operand->is_read = use->read.high && !traced_unread;
    return fitted(use->written, operand, same_grid);
}

static void follow_kernel(struct flow *flow, struct op *op, const struct op *example)
{
    enum { MAX_OPERANDS = 512 }; /* as many as 4 KiB of arguments can hold */
    const size_t count = op->operands.count < MAX_OPERANDS ? op->operands.count : MAX_OPERANDS;
    struct span written[MAX_OPERANDS];
    op->may_vary = !example || example->observed->atomic;
    for (size_t i = 0; i < count; i++) {
        struct operand *operand = &op->operands.items[i];
        written[i] = use_operand(flow, op, operand, example);
        op->may_vary |= operand->is_read && !operand->origin.writer;
        if (operand->origin.writer)
            op->version =
                audit_key_with(audit_key_with(op->version, operand->origin.writer->version),
                               operand->origin.offset);
    }
    for (size_t i = 0; i < count; i++)
        write_bytes(flow, op, op->operands.items[i].address, written[i]);
    const bool is_known = example && example->observed->tracing == FULLY_TRACED;
    if ((example && example->writes_elsewhere) || (count == 0 && !is_known))
        flow->last_unknown_write = op;
}

static struct span span_of(struct extent extent)
{
    return (struct span){0, extent_end(extent) - extent.address};
}

static void follow_run(struct flow *flow, const struct compared_run *run, bool is_eager)
{
    flow->run = run;
    flow->last_unknown_write = NULL;
    for (size_t i = 0; i < run->ops.count; i++) {
        struct op *op = run->ops.items[i];
        if (flow->last_unknown_write && op->kind != OP_UPLOAD && op->kind != OP_MEMSET)
            APPEND(op->sources, flow->last_unknown_write);
        if (op->kind == OP_KERNEL) {
            follow_kernel(flow, op, example_for(flow, is_eager && op->partner ? op->partner : op));
            continue;
        }
        if (op->operands.items[0].is_read)
            read_bytes(flow, op, &op->operands.items[0], span_of(op->task->from));
        if (op->kind != OP_READ_BACK)
            write_bytes(flow, op, op->task->to.address, span_of(op->task->to));
    }
    map_clear(&flow->writers);
}

void follow_data(const struct compared_run *ours, const struct compared_run *theirs)
{
    struct flow flow = {0};
    collect_examples(&flow, theirs);
    collect_examples(&flow, ours);
    follow_run(&flow, theirs, true);
    follow_run(&flow, ours, false);
}
