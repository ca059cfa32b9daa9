/* The order inside one graph, which all of its launches share. */
#ifndef WRONGROWS_AUDIT_GRAPH_ORDER_H
#define WRONGROWS_AUDIT_GRAPH_ORDER_H

#include "audit/recording/process.h"
#include "clock.h"

/* A gate is an event node: a way in or out of a launch, other than its start and its end. */
struct gates {
    const uint32_t *items; /* indices in the graph's `gates` */
    size_t count;
};

struct node_order {
    struct point point;
    struct gates before, after; /* the first on each path back and on, or only itself */
};

struct gate {
    uint32_t node;
    struct gates before; /* the first on each path back */
};

struct graph_order {
    struct node_order *nodes;
    uint32_t lanes;
    LIST_OF(struct gate) gates;     /* each after those it depends on */
    LIST_OF(uint32_t) memory_nodes; /* that allocate or free, likewise */
};

/* Of no use unless `clocks` is still within its limits afterwards. */
void graph_order_build(struct graph_order *order, const struct graph *graph, struct clocks *clocks);

/* The kinds that any version of the node has, as a bit for each. */
unsigned node_kinds(const struct node *node);

#endif
