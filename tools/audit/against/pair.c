/*
 * Pairs two runs' operations by sequence alignment. Read-backs are paired first, from the start,
 * since one run may go on longer. The operations between two read-backs are paired from the end,
 * since warm-ups come first.
 */
#include "run.h"

enum { WINDOW = 1024 };

/*
 * A pair outweighs the same data, so that operations stay in step once their data has parted. A
 * node outweighs the warm-up that it was copied from.
 */
enum {
    PAIRED = 8,
    NODE = 8,
    SAME_DETAIL = 3,
    SAME_CONTEXT = 2,
    AFTER_LAUNCH = 2,
    OTHER_KERNEL = 2
};

/* `count` operations, starting at ops[first] and going either way. */
struct sequence {
    struct op *const *ops;
    ptrdiff_t first, direction;
    size_t count;
};

static struct op *op_at(struct sequence sequence, size_t i)
{
    return sequence.ops[sequence.first + sequence.direction * (ptrdiff_t)i];
}

static void drop(struct sequence *sequence, size_t count)
{
    sequence->first += sequence->direction * (ptrdiff_t)count;
    sequence->count -= count;
}

static int score(const struct op *ours, const struct op *theirs)
{
    if (ours->key != theirs->key) /* one kernel in another's place keeps the runs in step */
        return ours->kind == OP_KERNEL && theirs->kind == OP_KERNEL ? OTHER_KERNEL : -1;
    return PAIRED + (ours->detail == theirs->detail ? SAME_DETAIL : 0) +
           (ours->context == theirs->context ? SAME_CONTEXT : 0) +
           (is_node(ours)        ? NODE
            : ours->after_launch ? AFTER_LAUNCH
                                 : 0);
}

static void pair(struct op *ours, struct op *theirs)
{
    if (ours->key != theirs->key)
        return;
    ours->partner = theirs;
    theirs->partner = ours;
}

/* Aligns the next operations of both. Unless that is all of them, only the first half is trusted.
 */
static void pair_window(struct sequence *a, struct sequence *b, int16_t (*best)[WINDOW + 1])
{
    const size_t longer = a->count > b->count ? a->count : b->count;
    const bool whole = longer <= WINDOW;
    const size_t rows = whole ? a->count : (a->count * WINDOW + longer - 1) / longer;
    const size_t columns = whole ? b->count : (b->count * WINDOW + longer - 1) / longer;
    for (size_t i = rows + 1; i-- > 0;)
        for (size_t j = columns + 1; j-- > 0;) {
            best[i][j] = 0;
            if (i == rows || j == columns)
                continue;
            const int paired = best[i + 1][j + 1] + score(op_at(*a, i), op_at(*b, j));
            const int skipped = best[i + 1][j] > best[i][j + 1] ? best[i + 1][j] : best[i][j + 1];
            best[i][j] = (int16_t)(paired > skipped ? paired : skipped);
        }
    size_t i = 0, j = 0;
    while (i < rows && j < columns && (whole || 2 * (i + j) < rows + columns))
        if (best[i][j] == best[i + 1][j + 1] + score(op_at(*a, i), op_at(*b, j)))
            pair(op_at(*a, i++), op_at(*b, j++));
        else if (best[i][j] == best[i + 1][j])
            i++;
        else
            j++;
    drop(a, i);
    drop(b, j);
}

static void pair_sequences(struct sequence a, struct sequence b, int16_t (*best)[WINDOW + 1])
{
    while (a.count && b.count) {
        struct op *ours = op_at(a, 0), *theirs = op_at(b, 0);
        const bool alike =
            ours->key == theirs->key && (ours->detail == theirs->detail || !ours->observed->hashed);
        if (alike && (a.count == b.count || a.count > WINDOW || b.count > WINDOW)) {
            pair(ours, theirs);
            drop(&a, 1);
            drop(&b, 1);
        } else {
            pair_window(&a, &b, best);
        }
    }
}

/* The read-backs, forwards. Or the other operations from `first` up to `end`, backwards. */
static struct sequence chosen(const struct compared_run *run, size_t first, size_t end,
                              bool read_backs, struct op **room)
{
    size_t count = 0;
    for (size_t i = first; i < end; i++)
        if ((run->ops.items[i]->kind == OP_READ_BACK) == read_backs)
            room[count++] = run->ops.items[i];
    return read_backs ? (struct sequence){room, 0, 1, count}
                      : (struct sequence){room, (ptrdiff_t)count - 1, -1, count};
}

void pair_runs(const struct compared_run *ours, const struct compared_run *theirs)
{
    int16_t(*best)[WINDOW + 1] = allocate(WINDOW + 1, sizeof *best);
    struct op **our_room = allocate(ours->ops.count + 1, sizeof(struct op *));
    struct op **their_room = allocate(theirs->ops.count + 1, sizeof(struct op *));
    pair_sequences(chosen(ours, 0, ours->ops.count, true, our_room),
                   chosen(theirs, 0, theirs->ops.count, true, their_room), best);

    size_t our_start = 0, their_start = 0;
    for (size_t i = 0; i < ours->ops.count; i++) {
        const struct op *op = ours->ops.items[i];
        if (op->kind != OP_READ_BACK || !op->partner)
            continue;
        pair_sequences(chosen(ours, our_start, i, false, our_room),
                       chosen(theirs, their_start, op->partner->index, false, their_room), best);
        our_start = i;
        their_start = op->partner->index;
    }
    pair_sequences(chosen(ours, our_start, ours->ops.count, false, our_room),
                   chosen(theirs, their_start, theirs->ops.count, false, their_room), best);

    for (size_t i = 0; i < ours->ops.count; i++)
        if (ours->ops.items[i]->partner)
            APPEND(ours->ops.items[i]->site->paired, ours->ops.items[i]);
}
