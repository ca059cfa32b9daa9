/*
 * Finds padding rows that are stored where a real row is.
 *
 * Padding rows are mostly computed and thrown away. The exception is a scatter, such as the kernel
 * that stores keys in a paged cache: it writes wherever an index sends it. So each padded scatter
 * is suspect, unless it and its partner were both traced. Then the eager run settles it:
 *
 *   step 1   both runs store slot 0             the eager run has a real row there
 *   step 2   only the replay stores slot 0      that row is overwritten
 *   step 2   the eager run reads slot 0         and it was still in use
 *
 * A spare slot for padding is never stored by the eager run, and a free slot is not read.
 */
#include "audit/memory/extent.h"
#include "difference.h"

enum { MAX_ROWS = 4096 }; /* of one touch */

/* Bytes that a scatter of the eager run has stored. */
struct stored {
    struct span span;
    struct op *overwriter; /* the padded scatter that has since written there in our run, or NULL */
};

struct search {
    struct hash_table scatters; /* by call_key() */
    struct address_map stored;
    uint32_t last_skipped; /* the index of our last scatter whose partner was not traced */
};

const struct difference *padded_size_of(const struct op *op)
{
    for (size_t i = 0; i < op->differences.count; i++)
        if (op->differences.items[i]->kind == PADDED_SIZE)
            return op->differences.items[i];
    return NULL;
}

static bool is_traced(const struct op *op)
{
    return op->observed->tracing == FULLY_TRACED;
}

/* The same for a node and for its warm-up. */
static uint64_t call_key(const struct op *op)
{
    return audit_key_with(op->key, op->context);
}

/* Two launches with one task have the same operands. */
static bool wrote_other_bytes(const struct op *a, const struct op *b)
{
    for (size_t i = 0; i < a->operands.count && i < b->operands.count; i++) {
        const struct span first = a->operands.items[i].written;
        const struct span second = b->operands.items[i].written;
        if (first.low != second.low || first.high != second.high)
            return true;
    }
    return false;
}

/* A scatter shows itself by writing other bytes from one replay to the next. */
static void find_scatters(struct search *search, const struct compared_run *ours)
{
    struct hash_table last_traced = {0};
    for (size_t i = 0; i < ours->ops.count; i++) {
        const struct op *op = ours->ops.items[i];
        if (!is_node(op) || !is_traced(op))
            continue;
        const struct op *last = table_get(&last_traced, (uintptr_t)op->task);
        if (last && wrote_other_bytes(last, op))
            table_put(&search->scatters, call_key(op), op);
        table_put(&last_traced, (uintptr_t)op->task, op);
    }
}

static struct span row_of(struct extent extent, uint64_t row)
{
    const uint64_t low = extent.address + row * extent.pitch;
    return (struct span){low, low + extent.width};
}

/* Marks the stored bytes that lie in the eager run where this row lies in ours. */
static void mark_overwritten(struct search *search, struct op *op, struct span row)
{
    for (size_t i = 0; i < op->operands.count; i++) {
        const struct operand *ours = &op->operands.items[i];
        const struct operand *theirs = operand_at(op->partner, ours->position);
        const uint64_t offset = row.low - ours->address;
        if (!theirs || offset >= ours->reach || offset >= theirs->reach)
            continue;
        const uint64_t end = theirs->address + offset + (row.high - row.low);
        const struct stored *old;
        for (uint64_t at = theirs->address + offset; (old = map_first(&search->stored, at, end));) {
            const struct stored marked = {span_within(old->span, (struct span){at, end}), op};
            map_put(&search->stored, &marked, sizeof marked);
            at = marked.span.high;
        }
    }
}

/* The partner's own rows come second, and so clear the marks on the rows that both store. */
static void enter_scatter(struct search *search, struct op *op)
{
    const bool may_overwrite = is_traced(op) && padded_size_of(op);
    for (const struct touch *touch = op->observed->touches; may_overwrite && touch;
         touch = touch->next)
        for (uint64_t row = 0; row < touch->extent.rows && row < MAX_ROWS; row++)
            if (touch->access == ACCESS_WRITE)
                mark_overwritten(search, op, row_of(touch->extent, row));
    for (const struct touch *touch = op->partner->observed->touches; touch; touch = touch->next) {
        const struct extent extent = touch->extent;
        if (is_plain_write(touch->access) &&
            (touch->access != ACCESS_WRITE || extent.rows > MAX_ROWS))
            map_erase(&search->stored, (struct span){extent.address, extent_end(extent)});
        else if (touch->access == ACCESS_WRITE)
            for (uint64_t row = 0; row < extent.rows; row++)
                map_put(&search->stored, &(struct stored){.span = row_of(extent, row)},
                        sizeof(struct stored));
    }
}

static void add_store(struct hash_table *known, struct op *op, const struct op *reader)
{
    add_difference(known, op, reader != NULL,
                   (struct difference){
                       .kind = PADDING_STORE, .slot = padded_size_of(op)->slot, .reader = reader});
}

/* Applies any other operation of the eager run. Whatever it writes is no longer a stored row. */
static void enter_other(struct search *search, struct hash_table *known, const struct op *eager)
{
    if (eager->kind != OP_KERNEL && eager->kind != OP_READ_BACK)
        map_erase(&search->stored,
                  (struct span){eager->task->to.address, extent_end(eager->task->to)});
    for (const struct touch *touch = eager->observed->touches; touch; touch = touch->next) {
        const struct extent extent = extent_normal(touch->extent);
        if (extent.width && is_plain_write(touch->access))
            map_erase(&search->stored, (struct span){extent.address, extent_end(extent)});
        if (!extent.width || touch->access != ACCESS_READ)
            continue;
        MAP_EACH (struct stored, row, &search->stored, extent.address, extent_end(extent))
            if (row->overwriter && row->overwriter->index >= search->last_skipped &&
                extent_bytes_in(extent, row->span.low, row->span.high)) {
                add_store(known, row->overwriter, eager);
                row->overwriter = NULL;
            }
    }
}

void find_padding_stores(struct hash_table *known, const struct compared_run *ours,
                         const struct compared_run *theirs)
{
    struct search search = {0};
    find_scatters(&search, ours);
    for (size_t i = 0; search.scatters.count && i < theirs->ops.count; i++) {
        const struct op *eager = theirs->ops.items[i];
        struct op *op = eager->partner;
        if (!op || !table_get(&search.scatters, call_key(op))) {
            enter_other(&search, known, eager);
            continue;
        }
        if (is_traced(eager))
            enter_scatter(&search, op);
        else
            search.last_skipped = op->index;
        if (padded_size_of(op) && !(is_traced(op) && is_traced(eager)))
            add_store(known, op, NULL);
    }
    map_clear(&search.stored);
}
