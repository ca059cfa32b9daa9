/*
 * Vector clocks. Work is laid out in lanes, each of which runs in order, and a clock holds the
 * latest time in every lane that is known to come first. A clock is a tree that never changes and
 * shares what it can with the clocks it was made from, so thousands of lanes cost little.
 */
#ifndef WRONGROWS_AUDIT_CLOCK_H
#define WRONGROWS_AUDIT_CLOCK_H

#include "audit/containers/table.h"

/* A moment in a lane, and what comes before it in the others. Time 0 is before everything. */
struct point {
    uint32_t lane, time;
    struct clock *clock;
};

/* Where clocks are kept, how many steps making them has taken, and the most that each may come to.
 */
struct clocks {
    struct slab slab;
    uint64_t effort, most_effort, most_bytes;
};

/* Once this is false, point_follow() does nothing, and points made since are of no use. */
static inline bool within_limits(const struct clocks *clocks)
{
    return clocks->effort <= clocks->most_effort && clocks->slab.total <= clocks->most_bytes;
}

/* Whether `a` is `b` or comes before it. */
bool point_reaches(struct point a, struct point b);

/* Puts `later` after `earlier`. It must not be in use as an earlier point yet. */
void point_follow(struct clocks *clocks, struct point *later, struct point earlier);

/*
 * Calls `learn` with the lanes and times that the point adds to what was learnt before. Clocks
 * made afterwards may leave out what was learnt, so from then on the caller answers for it.
 */
void point_learn(struct point point, void (*learn)(void *context, uint32_t lane, uint32_t time),
                 void *context);

#endif
