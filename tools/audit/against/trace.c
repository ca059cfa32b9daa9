/* Follows the data through a run: which act last wrote the bytes that each act reads. */
#include "shape.h"

#include <string.h>

enum { MAX_SOURCES = 16 }; /* of one operand: the newest writers of its bytes */

/* Bytes that one act was the last to write, through an operand at `base`. */
struct piece {
    struct interval bytes;
    struct act *writer;
    uint64_t base;
};

struct tracer {
    const struct traced_run *run;
    const struct shapes *shapes;
    struct hash_table *inputs; /* operands of unseen kernels that were found to be inputs */
    struct piece *pieces;      /* in order of address */
    size_t count, capacity;
    struct act *indirect; /* the last kernel that wrote who knows where */
};

/* The first piece that ends after the address. */
static size_t piece_after(const struct tracer *tracer, uint64_t address)
{
    if (address == UINT64_MAX)
        return tracer->count;
    return LOWER_BOUND(tracer->pieces, tracer->count, bytes.high, address + 1);
}

static void write_bytes(struct tracer *tracer, struct act *act, uint64_t base, struct interval span)
{
    const struct interval bytes = {base + span.low, base + span.high};
    if (bytes.high <= bytes.low)
        return;
    if (tracer->count + 2 > tracer->capacity) {
        tracer->capacity = 2 * tracer->count + 2;
        struct piece *larger = allocate(tracer->capacity, sizeof *larger);
        tracer->pieces =
            tracer->count ? memcpy(larger, tracer->pieces, tracer->count * sizeof *larger) : larger;
    }
    struct piece *pieces = tracer->pieces, parts[3];
    const size_t first = piece_after(tracer, bytes.low);
    size_t end = first, count = 0;
    while (end < tracer->count && pieces[end].bytes.low < bytes.high)
        end++;
    if (end > first && pieces[first].bytes.low < bytes.low) {
        parts[count] = pieces[first];
        parts[count++].bytes.high = bytes.low;
    }
    parts[count++] = (struct piece){bytes, act, base};
    if (end > first && pieces[end - 1].bytes.high > bytes.high) {
        parts[count] = pieces[end - 1];
        parts[count++].bytes.low = bytes.high;
    }
    if (first + count != end)
        memmove(pieces + first + count, pieces + end, (tracer->count - end) * sizeof *pieces);
    memcpy(pieces + first, parts, count * sizeof *pieces);
    tracer->count += count - (end - first);
}

/* Fills `newest` with the newest pieces among these bytes, in order, and returns their number. */
static size_t newest_pieces(const struct tracer *tracer, struct interval bytes,
                            const struct piece **newest)
{
    size_t count = 0;
    for (size_t i = piece_after(tracer, bytes.low);
         i < tracer->count && tracer->pieces[i].bytes.low < bytes.high; i++) {
        size_t at = count;
        for (; at > 0 && newest[at - 1]->writer->index < tracer->pieces[i].writer->index; at--)
            newest[at] = newest[at - 1];
        newest[at] = &tracer->pieces[i];
        count += count < MAX_SOURCES;
    }
    return count;
}

/* Returns whether it is the first to read the newest of those bytes. */
static bool read_bytes(const struct tracer *tracer, struct act *act, struct operand *operand,
                       struct interval span)
{
    const struct piece *newest[MAX_SOURCES + 1];
    const size_t count = newest_pieces(
        tracer, (struct interval){operand->address + span.low, operand->address + span.high},
        newest);
    if (count == 0)
        return false;
    struct act *writer = newest[0]->writer;
    for (size_t i = 0; i < count; i++) {
        APPEND(act->sources, newest[i]->writer);
        if (!newest[i]->writer->consumer)
            newest[i]->writer->consumer = act;
    }
    operand->origin = (struct origin){writer, NULL, operand->address - newest[0]->base};
    const struct origin moved =
        writer->kind == ACT_MOVE ? writer->operands.items[0].origin : (struct origin){0};
    if (writer->kind == ACT_MOVE)
        operand->origin =
            (struct origin){moved.writer, writer, moved.offset + operand->origin.offset};
    if (!operand->origin.writer || operand->origin.writer->kind == ACT_MEMSET)
        operand->origin.offset = 0;
    return writer->consumer == act;
}

/*
 * An operand that no footprint shows is a dependency, and may be an output. But if it leads to an
 * upload that no earlier act read then it is an input, in this launch and the kernel's later ones.
 */
static struct interval guess(struct tracer *tracer, struct act *act, struct operand *operand)
{
    const struct interval one_byte = {0, 1};
    const uint64_t key = audit_key_with(act->key, operand->position);
    const bool first = read_bytes(tracer, act, operand, one_byte);
    if (first && operand->origin.writer && operand->origin.writer->kind == ACT_UPLOAD)
        table_put(tracer->inputs, key, act);
    operand->is_read = table_get(tracer->inputs, key) != NULL;
    return operand->is_read ? (struct interval){0} : one_byte;
}

/* Reads through the operand, and returns what the kernel writes through it. */
static struct interval use_operand(struct tracer *tracer, struct act *act, struct operand *operand,
                                   const struct shape *shape)
{
    struct operand_use use = {0};
    for (size_t i = 0; i < shape->uses.count; i++)
        if (shape->uses.items[i].position == operand->position)
            use = shape->uses.items[i];
    if (!use.read.high && !use.written.high)
        return shape->whole ? (struct interval){0} : guess(tracer, act, operand);
    operand->is_read = use.read.high != 0;
    if (operand->is_read)
        read_bytes(tracer, act, operand, shape->sized ? use.read : (struct interval){0, 1});
    return shape->sized ? use.written : (struct interval){0, use.written.high != 0};
}

static void trace_kernel(struct tracer *tracer, struct act *act)
{
    enum { MAX_OPERANDS = 512 }; /* as many as 4 KiB of arguments can hold */
    const struct shape shape = shape_for(tracer->shapes, tracer->run, act);
    const size_t count = act->operands.count < MAX_OPERANDS ? act->operands.count : MAX_OPERANDS;
    struct interval written[MAX_OPERANDS];
    act->erratic = !shape.steady;
    for (size_t i = 0; i < count; i++) {
        struct operand *operand = &act->operands.items[i];
        written[i] = use_operand(tracer, act, operand, &shape);
        operand->is_read &= !is_seen_unread(tracer->shapes, tracer->run, act, i);
        act->erratic |= operand->is_read && !operand->origin.writer;
        if (operand->origin.writer)
            act->version =
                audit_key_with(audit_key_with(act->version, operand->origin.writer->version),
                               operand->origin.offset);
    }
    for (size_t i = 0; i < count; i++)
        write_bytes(tracer, act, act->operands.items[i].address, written[i]);
    if (shape.indirect || (count == 0 && !shape.whole))
        tracer->indirect = act;
}

static struct interval span_of(struct extent extent)
{
    return (struct interval){0, (extent.rows - 1) * extent.pitch + extent.width};
}

static void trace_transfer(struct tracer *tracer, struct act *act)
{
    struct operand *source = &act->operands.items[0];
    source->is_read = act->kind == ACT_READ_BACK || act->kind == ACT_MOVE;
    if (source->is_read)
        read_bytes(tracer, act, source, span_of(act->task->from));
    if (act->kind != ACT_READ_BACK)
        write_bytes(tracer, act, act->task->to.address, span_of(act->task->to));
}

void trace_runs(const struct traced_run *replayed, const struct traced_run *direct)
{
    const struct shapes shapes = shapes_of(replayed, direct);
    const struct traced_run *const runs[] = {direct, replayed};
    struct hash_table inputs = {0};
    for (size_t i = 0; i < LENGTH(runs); i++) {
        struct tracer tracer = {.run = runs[i], .shapes = &shapes, .inputs = &inputs};
        for (size_t j = 0; j < runs[i]->acts.count; j++) {
            struct act *act = runs[i]->acts.items[j];
            if (tracer.indirect && act->kind != ACT_UPLOAD && act->kind != ACT_MEMSET)
                APPEND(act->sources, tracer.indirect);
            if (act->kind == ACT_KERNEL)
                trace_kernel(&tracer, act);
            else
                trace_transfer(&tracer, act);
        }
    }
}
