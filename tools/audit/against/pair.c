/*
 * Pairs two runs' acts by sequence alignment. Read-backs are paired first, from the start, since
 * one run may go on longer. The acts between two read-backs are paired from the end, since warm-ups
 * come first.
 */
#include "run.h"

enum { WINDOW = 1024 };

/*
 * A pair outweighs the same data, so that acts stay in step once their data has parted. A node
 * outweighs the warm-up that it was copied from.
 */
enum {
    PAIRED = 8,
    NODE = 8,
    SAME_DETAIL = 3,
    SAME_CONTEXT = 2,
    AFTER_LAUNCH = 2,
    OTHER_KERNEL = 2
};

/* `count` acts, starting at acts[first] and going either way. */
struct sequence {
    struct act *const *acts;
    ptrdiff_t first, direction;
    size_t count;
};

static struct act *act_at(struct sequence sequence, size_t i)
{
    return sequence.acts[sequence.first + sequence.direction * (ptrdiff_t)i];
}

static void drop(struct sequence *sequence, size_t count)
{
    sequence->first += sequence->direction * (ptrdiff_t)count;
    sequence->count -= count;
}

static int score(const struct act *replayed, const struct act *direct)
{
    if (replayed->key != direct->key) /* one kernel in another's place keeps the runs in step */
        return replayed->kind == ACT_KERNEL && direct->kind == ACT_KERNEL ? OTHER_KERNEL : -1;
    return PAIRED + (replayed->detail == direct->detail ? SAME_DETAIL : 0) +
           (replayed->context == direct->context ? SAME_CONTEXT : 0) +
           (replayed->operation.node ? NODE
            : replayed->after_launch ? AFTER_LAUNCH
                                     : 0);
}

static void pair(struct act *replayed, struct act *direct)
{
    if (replayed->key != direct->key)
        return;
    replayed->partner = direct;
    direct->partner = replayed;
}

/* Aligns the next acts of both. Unless that is all of them, only the first half is trusted. */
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
            const int paired = best[i + 1][j + 1] + score(act_at(*a, i), act_at(*b, j));
            const int skipped = best[i + 1][j] > best[i][j + 1] ? best[i + 1][j] : best[i][j + 1];
            best[i][j] = (int16_t)(paired > skipped ? paired : skipped);
        }
    size_t i = 0, j = 0;
    while (i < rows && j < columns && (whole || 2 * (i + j) < rows + columns))
        if (best[i][j] == best[i + 1][j + 1] + score(act_at(*a, i), act_at(*b, j)))
            pair(act_at(*a, i++), act_at(*b, j++));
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
        struct act *replayed = act_at(a, 0), *direct = act_at(b, 0);
        const bool alike = replayed->key == direct->key &&
                           (replayed->detail == direct->detail || !replayed->hashed);
        if (alike && (a.count == b.count || a.count > WINDOW || b.count > WINDOW)) {
            pair(replayed, direct);
            drop(&a, 1);
            drop(&b, 1);
        } else {
            pair_window(&a, &b, best);
        }
    }
}

/* The read-backs, forwards. Or the other acts from `first` up to `end`, backwards. */
static struct sequence chosen(const struct traced_run *run, size_t first, size_t end,
                              bool read_backs, struct act **room)
{
    size_t count = 0;
    for (size_t i = first; i < end; i++)
        if ((run->acts.items[i]->kind == ACT_READ_BACK) == read_backs)
            room[count++] = run->acts.items[i];
    return read_backs ? (struct sequence){room, 0, 1, count}
                      : (struct sequence){room, (ptrdiff_t)count - 1, -1, count};
}

void pair_runs(const struct traced_run *replayed, const struct traced_run *direct)
{
    int16_t(*best)[WINDOW + 1] = allocate(WINDOW + 1, sizeof *best);
    struct act **ours = allocate(replayed->acts.count + 1, sizeof(struct act *));
    struct act **theirs = allocate(direct->acts.count + 1, sizeof(struct act *));
    pair_sequences(chosen(replayed, 0, replayed->acts.count, true, ours),
                   chosen(direct, 0, direct->acts.count, true, theirs), best);

    size_t our_start = 0, their_start = 0;
    for (size_t i = 0; i < replayed->acts.count; i++) {
        const struct act *act = replayed->acts.items[i];
        if (act->kind != ACT_READ_BACK || !act->partner)
            continue;
        pair_sequences(chosen(replayed, our_start, i, false, ours),
                       chosen(direct, their_start, act->partner->index, false, theirs), best);
        our_start = i;
        their_start = act->partner->index;
    }
    pair_sequences(chosen(replayed, our_start, replayed->acts.count, false, ours),
                   chosen(direct, their_start, direct->acts.count, false, theirs), best);
}
