/*
 * Persistent vector clocks. A flat array for each point would cost points times chains, and a graph
 * can have thousands of chains. So a clock is a radix tree over the chains' numbers, whose times
 * never change. A merge copies only the paths on which its inputs differ, and shares the rest. NULL
 * stands for a subtree of zeros, and so does a retired one, which the host has waited for.
 *
 * For example, with 128 chains a clock is a root over 8 leaves of 16 times. Raising the time of
 * chain 37 makes a new leaf 2 and a new root. The other 7 leaves stay shared with the old clock.
 */
#include "clock.h"

#include <assert.h>
#include <string.h>

enum { LEAF_BITS = 4, BRANCH_BITS = 3, TIMES = 1 << LEAF_BITS, CHILDREN = 1 << BRANCH_BITS };

/* Level 0 is a leaf. A clock of a lower level than its position calls for holds the first chains.
 */
struct clock {
    int level;
    bool retired, told;
    union {
        uint32_t times[TIMES];
        struct clock *children[CHILDREN];
    };
};

/* How many chains a clock of that level holds, as a power of two. */
static int bits_of(int level)
{
    return LEAF_BITS + level * BRANCH_BITS;
}

static uint32_t time_in(const struct clock *clock, uint64_t chain)
{
    while (clock && !(chain >> bits_of(clock->level))) {
        if (!clock->level)
            return clock->times[chain];
        const int bits = bits_of(clock->level - 1);
        clock = clock->children[chain >> bits];
        chain &= ((uint64_t)1 << bits) - 1;
    }
    return 0;
}

bool point_reaches(struct point a, struct point b)
{
    return a.time <= (a.chain == b.chain ? b.time : time_in(b.clock, a.chain));
}

static struct clock *child_of(struct clock *clock, int level, uint64_t index)
{
    if (clock && clock->level == level)
        return clock->children[index];
    return index ? NULL : clock;
}

static bool holds_the_same(const struct clock *clock, const struct clock *made)
{
    return clock && clock->level == made->level &&
           !memcmp(clock->times, made->times, sizeof made->times);
}

/* The later of `a` and `b` in every chain, and at least `time` in `chain`. */
static struct clock *merged(struct clocks *clocks, struct clock *a, struct clock *b, uint64_t chain,
                            uint32_t time)
{
    a = a && !a->retired ? a : NULL;
    b = b && !b->retired ? b : NULL;
    if (!time && (!a || !b || a == b))
        return a ? a : b;
    clocks->cost++;
    struct clock made = {.level = a ? a->level : 0};
    while ((b && made.level < b->level) || (time && chain >> bits_of(made.level)))
        made.level++;
    for (uint64_t i = 0; !made.level && i < TIMES; i++) {
        const uint32_t in_a = a ? a->times[i] : 0, in_b = b ? b->times[i] : 0;
        made.times[i] = in_a > in_b ? in_a : in_b;
        if (i == chain && time > made.times[i])
            made.times[i] = time;
    }
    for (uint64_t i = 0; made.level && i < CHILDREN; i++) {
        const int bits = bits_of(made.level - 1);
        made.children[i] =
            merged(clocks, child_of(a, made.level, i), child_of(b, made.level, i),
                   chain & (((uint64_t)1 << bits) - 1), chain >> bits == i ? time : 0);
    }
    /* Always keeping the same one of two equals lets clocks that agree come to be shared. */
    const bool is_a = holds_the_same(a, &made), is_b = holds_the_same(b, &made);
    if (is_a || is_b)
        return is_a && (!is_b || (uintptr_t)a < (uintptr_t)b) ? a : b;
    return memcpy(slab_take(&clocks->slab, sizeof made), &made, sizeof made);
}

void point_follow(struct clocks *clocks, struct point *later, struct point earlier)
{
    const bool own = earlier.chain == later->chain;
    assert(!own || earlier.time <= later->time);
    clocks->cost++;
    if (within_limits(clocks) && (own || !point_reaches(earlier, *later)))
        later->clock =
            merged(clocks, later->clock, earlier.clock, earlier.chain, own ? 0 : earlier.time);
}

struct visitor {
    bool retires; /* or else it only tells */
    void (*visit)(void *context, uint32_t chain, uint32_t time);
    void *context;
};

static void visit_clock(struct clock *clock, uint32_t first_chain, const struct visitor *visitor)
{
    if (!clock || clock->retired || (clock->told && !visitor->retires))
        return;
    clock->told = true;
    clock->retired = visitor->retires;
    for (uint32_t i = 0; !clock->level && i < TIMES; i++)
        if (clock->times[i])
            visitor->visit(visitor->context, first_chain + i, clock->times[i]);
    for (uint32_t i = 0; clock->level && i < CHILDREN; i++)
        visit_clock(clock->children[i], first_chain + (i << bits_of(clock->level - 1)), visitor);
}

void point_retire(struct point point, void (*retire)(void *, uint32_t, uint32_t), void *context)
{
    retire(context, point.chain, point.time);
    visit_clock(point.clock, 0, &(struct visitor){true, retire, context});
}

void point_tell(struct point point, void (*tell)(void *, uint32_t, uint32_t), void *context)
{
    tell(context, point.chain, point.time);
    visit_clock(point.clock, 0, &(struct visitor){false, tell, context});
}
