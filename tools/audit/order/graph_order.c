/*
 * The order within a graph, worked out once for all of its launches. The nodes are covered by
 * chains, and each gets a vector clock. Between launches, order passes only through a launch's
 * start, its end and its event nodes. So each node also lists the nearest event nodes before and
 * after it, and a launch needs new clocks only for those.
 *
 *     A -> record -> B      Chain 0 is A, record, B, and chain 1 is wait, C. A has `record` after
 *       -> wait   -> C      it, so work that waits for that event follows A, but not B or C.
 */
#include "clock.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

/* A node continues the chain of a node before it, unless others have continued all of those. */
static void assign_point(struct graph_order *order, const struct graph *graph, uint32_t position,
                         bool *continued, struct clocks *clocks)
{
    const struct node *node = &graph->nodes.items[graph->sorted[position]];
    struct point point = {.chain = order->chains, .time = position + 1};
    for (size_t i = 0; i < node->edges.count && point.chain == order->chains; i++) {
        const uint32_t from = node->edges.items[i].from;
        if (!continued[from])
            point.chain = order->nodes[from].point.chain;
        continued[from] = true;
    }
    order->chains += point.chain == order->chains;
    for (size_t i = 0; i < node->edges.count; i++) {
        const struct point from = order->nodes[node->edges.items[i].from].point;
        assert(from.time && from.time < point.time); /* the nodes are sorted */
        point_follow(clocks, &point, from);
    }
    order->nodes[graph->sorted[position]].point = point;
}

/* Both are in ascending order, and so is the result. */
static struct event_nodes united(struct event_nodes a, struct event_nodes b, struct clocks *clocks)
{
    if (!a.count || !b.count || a.items == b.items || !within_limits(clocks))
        return a.count ? a : b;
    uint32_t *items = reallocate(NULL, (a.count + b.count) * sizeof *items);
    size_t count = 0;
    for (size_t i = 0, j = 0; i < a.count || j < b.count; count++) {
        const bool from_a = j == b.count || (i < a.count && a.items[i] <= b.items[j]);
        items[count] = from_a ? a.items[i++] : b.items[j];
        j += j < b.count && b.items[j] == items[count];
    }
    clocks->cost += count / 8;
    struct event_nodes both = count == a.count ? a : b;
    if (count > both.count) {
        const size_t size = count * sizeof *items;
        both = (struct event_nodes){memcpy(slab_take(&clocks->slab, size), items, size), count};
    }
    free(items);
    return both;
}

static void find_event_nodes_before(struct graph_order *order, const struct graph *graph,
                                    uint32_t number, struct clocks *clocks)
{
    const struct node *node = &graph->nodes.items[number];
    struct node_order *own = &order->nodes[number];
    for (size_t i = 0; i < node->edges.count; i++)
        own->before = united(own->before, order->nodes[node->edges.items[i].from].before, clocks);
    const unsigned kinds = node_kinds(node);
    if (kinds & (1U << TASK_ALLOC | 1U << TASK_FREE))
        APPEND(order->memory_nodes, number);
    if (!(kinds & (1U << TASK_RECORD | 1U << TASK_WAIT | 1U << TASK_HOST)))
        return;
    uint32_t *index = slab_take(&clocks->slab, sizeof *index);
    *index = order->event_nodes.count;
    APPEND(order->event_nodes, ((struct event_node){number, own->before}));
    own->before = own->after = (struct event_nodes){index, 1};
}

static void pass_event_nodes_back(struct graph_order *order, const struct graph *graph,
                                  uint32_t number, struct clocks *clocks)
{
    const struct node *node = &graph->nodes.items[number];
    for (size_t i = 0; i < node->edges.count; i++) {
        const uint32_t from = node->edges.items[i].from;
        struct event_nodes *after = &order->nodes[from].after;
        const bool is_event_node =
            after->count == 1 && order->event_nodes.items[after->items[0]].node == from;
        if (!is_event_node)
            *after = united(*after, order->nodes[number].after, clocks);
    }
}

void graph_order_build(struct graph_order *order, const struct graph *graph, struct clocks *clocks)
{
    order->nodes = allocate(graph->nodes.count, sizeof *order->nodes);
    bool *continued = allocate(graph->nodes.count, sizeof *continued);
    for (uint32_t i = 0; i < graph->node_count; i++) {
        assign_point(order, graph, i, continued, clocks);
        find_event_nodes_before(order, graph, graph->sorted[i], clocks);
    }
    for (uint32_t i = graph->node_count; order->event_nodes.count && i-- > 0;)
        pass_event_nodes_back(order, graph, graph->sorted[i], clocks);
}
