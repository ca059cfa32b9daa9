#include "clock.h"

#include <string.h>

enum { LEAF_BITS = 4, BRANCH_BITS = 3, TIMES = 1 << LEAF_BITS, CHILDREN = 1 << BRANCH_BITS };

/* Level 0 is a leaf. A clock of a lower level than its place calls for holds the first lanes. */
struct clock {
    int level;
    bool learnt;
    union {
        uint32_t times[TIMES];
        struct clock *children[CHILDREN];
    };
};

/* How many lanes a clock of that level holds, as a power of two. */
static int bits_of(int level)
{
    return LEAF_BITS + level * BRANCH_BITS;
}

static uint32_t time_in(const struct clock *clock, uint64_t lane)
{
    while (clock && !(lane >> bits_of(clock->level))) {
        if (!clock->level)
            return clock->times[lane];
        const int bits = bits_of(clock->level - 1);
        clock = clock->children[lane >> bits];
        lane &= ((uint64_t)1 << bits) - 1;
    }
    return 0;
}

bool point_reaches(struct point a, struct point b)
{
    return a.time <= (a.lane == b.lane ? b.time : time_in(b.clock, a.lane));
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

/* The later of `a` and `b` in every lane, and at least `time` in `lane`. */
static struct clock *merged(struct clocks *clocks, struct clock *a, struct clock *b, uint64_t lane,
                            uint32_t time)
{
    a = a && !a->learnt ? a : NULL;
    b = b && !b->learnt ? b : NULL;
    if (!time && (!a || !b || a == b))
        return a ? a : b;
    clocks->effort++;
    struct clock made = {.level = a ? a->level : 0};
    while ((b && made.level < b->level) || (time && lane >> bits_of(made.level)))
        made.level++;
    for (uint64_t i = 0; !made.level && i < TIMES; i++) {
        const uint32_t in_a = a ? a->times[i] : 0, in_b = b ? b->times[i] : 0;
        made.times[i] = in_a > in_b ? in_a : in_b;
        if (i == lane && time > made.times[i])
            made.times[i] = time;
    }
    for (uint64_t i = 0; made.level && i < CHILDREN; i++) {
        const int bits = bits_of(made.level - 1);
        made.children[i] = merged(clocks, child_of(a, made.level, i), child_of(b, made.level, i),
                                  lane & (((uint64_t)1 << bits) - 1), lane >> bits == i ? time : 0);
    }
    /* Always keeping the same one of two equals lets clocks that agree come to be shared. */
    const bool is_a = holds_the_same(a, &made), is_b = holds_the_same(b, &made);
    if (is_a || is_b)
        return is_a && (!is_b || (uintptr_t)a < (uintptr_t)b) ? a : b;
    return memcpy(slab_take(&clocks->slab, sizeof made), &made, sizeof made);
}

void point_follow(struct clocks *clocks, struct point *later, struct point earlier)
{
    const bool own = earlier.lane == later->lane;
    clocks->effort++;
    if (within_limits(clocks) && (own || !point_reaches(earlier, *later)))
        later->clock =
            merged(clocks, later->clock, earlier.clock, earlier.lane, own ? 0 : earlier.time);
}

static void learn_clock(struct clock *clock, uint32_t first_lane,
                        void (*learn)(void *, uint32_t, uint32_t), void *context)
{
    if (!clock || clock->learnt)
        return;
    clock->learnt = true;
    for (uint32_t i = 0; !clock->level && i < TIMES; i++)
        if (clock->times[i])
            learn(context, first_lane + i, clock->times[i]);
    for (uint32_t i = 0; clock->level && i < CHILDREN; i++)
        learn_clock(clock->children[i], first_lane + (i << bits_of(clock->level - 1)), learn,
                    context);
}

void point_learn(struct point point, void (*learn)(void *, uint32_t, uint32_t), void *context)
{
    learn(context, point.lane, point.time);
    learn_clock(point.clock, 0, learn, context);
}
