#include "add_edges.h"

#include "audit/collect/gpu/nodes.h"
#include "audit/reorder/chain.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The edges that this thread's call has added, to take away again. */
static _Thread_local struct added {
    CUgraph graph;
    CUgraphNode from, to;
} * added;
static _Thread_local size_t added_count;

/* What became of the call's graph and its children. */
static _Thread_local struct outcome {
    size_t nodes;
    uint32_t orders;
    char left_alone[512];
} outcome;

static void leave_alone(const char *why, const char *what)
{
    snprintf(outcome.left_alone, sizeof outcome.left_alone, "%s%s", why, what);
}

/* A chain would hang if one branch waits for another that comes later. */
static bool may_wait(CUgraphNode handle)
{
    CUgraphNodeType type;
    if (TRY(cuGraphNodeGetType(handle, &type)) == 0 && type == CU_GRAPH_NODE_TYPE_CONDITIONAL) {
        /* The driver does not give its body, so any kernel may be in there. */
        leave_alone("its branches may wait for each other, in ", "a conditional node");
        return true;
    }
    CUgraph child;
    const struct graph_node node = read_node(handle, &child);
    free_node(&node);
    if (node.may_wait)
        leave_alone("its branches may wait for each other, in ",
                    node.symbol ? node.symbol : "a semaphore or a memory operation");
    struct graph_shape shape = {0};
    bool waits = node.may_wait || (child && !read_shape(child, &shape));
    for (size_t i = 0; !waits && i < shape.node_count; i++)
        waits = may_wait(shape.nodes[i]);
    free_shape(&shape);
    return waits;
}

static void add_edges(CUgraph graph, const struct graph_shape *shape, const uint32_t *chain)
{
    struct hash_table edges = {0};
    for (size_t i = 0; i < shape->edge_count; i++)
        audit_put(&edges, (uint64_t)shape->edges[i].from << 32 | shape->edges[i].to, true);
    for (size_t i = 1; i < shape->node_count && AUDIT_ROOM(added, added_count); i++) {
        const struct added edge = {graph, shape->nodes[chain[i - 1]], shape->nodes[chain[i]]};
        if (audit_table_get(&edges, (uint64_t)chain[i - 1] << 32 | chain[i]))
            continue;
        if (TRY(cuGraphAddDependencies_v2(graph, &edge.from, &edge.to, NULL, 1)) == 0)
            added[added_count++] = edge;
        else
            leave_alone("the driver refused an edge", "");
    }
    audit_table_free(&edges);
}

static void chain_shape(CUgraph graph, const struct graph_shape *shape)
{
    uint32_t *chain = audit_resize(NULL, shape->node_count * sizeof *chain);
    bool *branched = audit_resize(NULL, shape->node_count * sizeof *branched);
    struct chain_edge *edges = audit_resize(NULL, shape->edge_count * sizeof *edges);
    for (size_t i = 0; edges && i < shape->edge_count; i++)
        edges[i] = (struct chain_edge){shape->edges[i].from, shape->edges[i].to};
    uint32_t orders = 0;
    if (chain && branched && edges)
        orders = audit_chain((uint32_t)shape->node_count, edges, shape->edge_count,
                             audit_settings.order, chain, branched);
    if (!orders)
        leave_alone("it has too many nodes", "");
    for (size_t i = 0; orders > 1 && i < shape->node_count; i++)
        if (branched[i] && may_wait(shape->nodes[i]))
            orders = 0;
    if (orders > 1)
        add_edges(graph, shape, chain);
    outcome.orders = orders > outcome.orders ? orders : outcome.orders;
    free(edges);
    free(branched);
    free(chain);
}

static void chain_graph(CUgraph graph)
{
    struct graph_shape shape;
    const bool read = read_shape(graph, &shape);
    if (read && shape.node_count)
        chain_shape(graph, &shape);
    for (size_t i = 0; read && i < shape.node_count; i++) {
        CUgraphNodeType type;
        CUgraph child;
        if (MUST(cuGraphNodeGetType(shape.nodes[i], &type)) && type == CU_GRAPH_NODE_TYPE_GRAPH &&
            MUST(cuGraphChildGraphNodeGetGraph(shape.nodes[i], &child)))
            chain_graph(child);
    }
    outcome.nodes += shape.node_count;
    free_shape(&shape);
}

/* An update has to get the same chain as the graph that it updates. Both take the graph second. */
void before_reordered(void)
{
    outcome = (struct outcome){.orders = 1};
    chain_graph(((const cuGraphInstantiateWithFlags_params *)call.parameters)->hGraph);
}

void after_reordered(void)
{
    static uint32_t count;
    /* The program gets its graph back as it was, except that one which allocates keeps its edges.
     */
    for (const struct added *edge = added; edge < added + added_count; edge++)
        TRY(cuGraphRemoveDependencies_v2(edge->graph, &edge->from, &edge->to, NULL, 1));
    free(added);
    added = NULL;
    added_count = 0;
    if (!call.succeeded || strstr(call.name, "Update"))
        return;
    if (*outcome.left_alone)
        audit_line("unchained %u %s", ++count, outcome.left_alone);
    else
        audit_line("chained %u %zu %u", ++count, outcome.nodes, outcome.orders);
}
