/* Vector clocks, and those of the nodes within one graph. Only order/ uses this header. */
#ifndef WRONGROWS_AUDIT_CLOCK_H
#define WRONGROWS_AUDIT_CLOCK_H

#include "audit/recording/process.h"

/*
 * A chain is work that runs in order, such as a stream. A point is a moment in one chain, with the
 * latest time in each other chain that comes before it. Time 0 is before everything.
 */
struct point {
    uint32_t chain, time;
    struct clock *clock;
};

/* Where clocks are stored, what making them has cost, and the limit of each. */
struct clocks {
    struct slab slab;
    uint64_t cost, most_cost, most_bytes;
};

/* Once this is false, point_follow() does nothing, and points made since are of no use. */
static inline bool within_limits(const struct clocks *clocks)
{
    return clocks->cost <= clocks->most_cost && clocks->slab.total <= clocks->most_bytes;
}

/* Whether `a` is `b` or comes before it. */
bool point_reaches(struct point a, struct point b);

/* Puts `later` after `earlier`. It must not be in use as an earlier point yet. */
void point_follow(struct clocks *clocks, struct point *later, struct point earlier);

/*
 * The host has waited for the point. Calls `retire` with each chain and time that this adds to
 * earlier calls. Later clocks may leave those times out, so the caller must remember them.
 */
void point_retire(struct point point, void (*retire)(void *context, uint32_t chain, uint32_t time),
                  void *context);

/* The same for a point that the host may know of. Later clocks keep those times. */
void point_tell(struct point point, void (*tell)(void *context, uint32_t chain, uint32_t time),
                void *context);

/*
 * An event node is a way in or out of a launch, other than its start and its end. A host node
 * counts as one, since it can tell the host of the work before it.
 */
struct event_nodes {
    const uint32_t *items; /* indices in the graph's `event_nodes`, ascending */
    size_t count;
};

struct node_order {
    struct point point;
    struct event_nodes before, after; /* the first on each path back and on, or only itself */
};

struct event_node {
    uint32_t node;
    struct event_nodes before; /* the first on each path back */
};

struct graph_order {
    struct node_order *nodes;
    uint32_t chains;
    LIST_OF(struct event_node) event_nodes; /* each after those it depends on */
    LIST_OF(uint32_t) memory_nodes;         /* that allocate or free, likewise */
};

/* For all launches of the graph. Of no use unless `clocks` is still within its limits afterwards.
 */
void graph_order_build(struct graph_order *order, const struct graph *graph, struct clocks *clocks);

#endif
