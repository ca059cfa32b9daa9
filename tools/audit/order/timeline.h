/* The order as order_build() leaves it, for order.h's questions. */
#ifndef WRONGROWS_AUDIT_TIMELINE_H
#define WRONGROWS_AUDIT_TIMELINE_H

#include "graph_order.h"

/* A point that the host may come to know is complete. */
struct mark {
    struct point point;
    uint32_t known;    /* the line at which it did, or NEVER */
    uint32_t producer; /* for programmatic_producer() */
    struct mark *next; /* in its lane */
};

struct submission_order {
    struct mark end;
    struct mark *gates; /* of a launch that has some: one for each, and then one for its start */
};

struct order {
    struct submission_order *submissions;
    struct graph_order *graphs; /* by their index */
    uint64_t effort;
};

#endif
