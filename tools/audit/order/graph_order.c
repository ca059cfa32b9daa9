#include "graph_order.h"

#include <stdlib.h>
#include <string.h>

unsigned node_kinds(const struct node *node)
{
    unsigned kinds = 0;
    for (size_t i = 0; i < node->versions.count; i++)
        kinds |= 1U << node->versions.items[i].task->kind;
    return kinds;
}

/* A node continues the lane of a node before it, unless others have continued all of those. */
static void place_node(struct graph_order *order, const struct graph *graph, uint32_t position,
                       bool *continued, struct clocks *clocks)
{
    const struct node *node = &graph->nodes.items[graph->sorted[position]];
    struct point point = {.lane = order->lanes, .time = position + 1};
    for (size_t i = 0; i < node->edges.count && point.lane == order->lanes; i++) {
        const uint32_t from = node->edges.items[i].from;
        if (!continued[from])
            point.lane = order->nodes[from].point.lane;
        continued[from] = true;
    }
    order->lanes += point.lane == order->lanes;
    for (size_t i = 0; i < node->edges.count; i++)
        point_follow(clocks, &point, order->nodes[node->edges.items[i].from].point);
    order->nodes[graph->sorted[position]].point = point;
}

/* Both are in ascending order, and so is the result. */
static struct gates united(struct gates a, struct gates b, struct clocks *clocks)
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
    clocks->effort += count / 8;
    struct gates both = count == a.count ? a : b;
    if (count > both.count) {
        const size_t size = count * sizeof *items;
        both = (struct gates){memcpy(slab_take(&clocks->slab, size), items, size), count};
    }
    free(items);
    return both;
}

static void find_gates_before(struct graph_order *order, const struct graph *graph, uint32_t number,
                              struct clocks *clocks)
{
    const struct node *node = &graph->nodes.items[number];
    struct node_order *own = &order->nodes[number];
    for (size_t i = 0; i < node->edges.count; i++)
        own->before = united(own->before, order->nodes[node->edges.items[i].from].before, clocks);
    const unsigned kinds = node_kinds(node);
    if (kinds & (1U << TASK_ALLOC | 1U << TASK_FREE))
        APPEND(order->memory_nodes, number);
    if (!(kinds & (1U << TASK_RECORD | 1U << TASK_WAIT)))
        return;
    uint32_t *index = slab_take(&clocks->slab, sizeof *index);
    *index = order->gates.count;
    APPEND(order->gates, ((struct gate){number, own->before}));
    own->before = own->after = (struct gates){index, 1};
}

static void pass_gates_back(struct graph_order *order, const struct graph *graph, uint32_t number,
                            struct clocks *clocks)
{
    const struct node *node = &graph->nodes.items[number];
    for (size_t i = 0; i < node->edges.count; i++) {
        const uint32_t from = node->edges.items[i].from;
        struct gates *after = &order->nodes[from].after;
        if (after->count != 1 || order->gates.items[after->items[0]].node != from)
            *after = united(*after, order->nodes[number].after, clocks);
    }
}

void graph_order_build(struct graph_order *order, const struct graph *graph, struct clocks *clocks)
{
    order->nodes = allocate(graph->nodes.count, sizeof *order->nodes);
    bool *continued = allocate(graph->nodes.count, sizeof *continued);
    for (uint32_t i = 0; i < graph->node_count; i++) {
        place_node(order, graph, i, continued, clocks);
        find_gates_before(order, graph, graph->sorted[i], clocks);
    }
    for (uint32_t i = graph->node_count; order->gates.count && i-- > 0;)
        pass_gates_back(order, graph, graph->sorted[i], clocks);
}
