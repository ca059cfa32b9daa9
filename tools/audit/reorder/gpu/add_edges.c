/*
 * The link from one node of the chain to the next is an edge, if that is safe. It is not safe if a
 * branch may wait for another, since the one that waits might come first. No look at a kernel can
 * tell whom it waits for: most of cuBLAS's wait, but only for their own blocks. Such a graph gets
 * gates in place of edges:
 *
 *     A -> open_gate        what B depends on -> wait_at_gate -> B
 *
 * B then runs after A, unless the wait reaches its limit. No branch depends on another one, so
 * whatever could run side by side still can.
 */
#include "add_edges.h"

#include "audit/collect/gpu/nodes.h"
#include "audit/reorder/chain.h"
#include "delay_kernels.h"

#include <stdlib.h>

enum { GATE_LIMIT = 10 }; /* as a multiple of the delay */

/* What this thread's call has added, to take away again: an edge, or with no `from` a node. */
static _Thread_local struct added {
    CUgraph graph;
    CUgraphNode from, to;
} * added;
static _Thread_local size_t added_count;

/* What became of the call's graph and its children. */
static _Thread_local struct outcome {
    size_t nodes;
    uint32_t orders;
    const char *left_alone; /* why, or NULL */
} outcome;

static bool may_wait(CUgraphNode handle)
{
    CUgraphNodeType type;
    /* The driver does not give a conditional node's body, so any kernel may be in there. */
    if (TRY(cuGraphNodeGetType(handle, &type)) != 0 || type == CU_GRAPH_NODE_TYPE_CONDITIONAL ||
        type == CU_GRAPH_NODE_TYPE_HOST || type == CU_GRAPH_NODE_TYPE_WAIT_EVENT)
        return true;
    CUgraph child;
    const struct graph_node node = read_node(handle, &child);
    free_node(&node);
    struct graph_shape shape = {0};
    bool waits = node.may_wait || (child && !read_shape(child, &shape));
    for (size_t i = 0; !waits && i < shape.node_count; i++)
        waits = may_wait(shape.nodes[i]);
    free_shape(&shape);
    return waits;
}

static bool add_edge(CUgraph graph, CUgraphNode from, CUgraphNode to)
{
    if (!AUDIT_ROOM(added, added_count) ||
        TRY(cuGraphAddDependencies_v2(graph, &from, &to, NULL, 1)) != 0)
        return false;
    added[added_count++] = (struct added){graph, from, to};
    return true;
}

/* Returns the new node, or NULL. */
static CUgraphNode add_kernel(CUgraph graph, CUfunction kernel, CUdeviceptr board, uint32_t gate)
{
    uint32_t limit = GATE_LIMIT * audit_settings.delay_ms * 1000; /* the opener does not take it */
    void *arguments[] = {&board, &gate, &limit};
    const CUDA_KERNEL_NODE_PARAMS launch = {.func = kernel,
                                            .gridDimX = 1,
                                            .gridDimY = 1,
                                            .gridDimZ = 1,
                                            .blockDimX = 1,
                                            .blockDimY = 1,
                                            .blockDimZ = 1,
                                            .kernelParams = arguments};
    CUgraphNode node = NULL;
    if (!AUDIT_ROOM(added, added_count) ||
        TRY(cuGraphAddKernelNode_v2(&node, graph, NULL, 0, &launch)) != 0)
        return NULL;
    added[added_count++] = (struct added){graph, NULL, node};
    return node;
}

/*
 * The two kernels go into the branches, and not beside them, because a GPU runs only so many
 * branches at once. They keep out of an edge that lets two kernels overlap.
 */
static bool add_gate(CUgraph graph, const struct graph_shape *shape, uint32_t from, uint32_t to)
{
    static uint32_t count;
    const struct delay_kernels *kernels = delay_kernels();
    if (!kernels)
        return false;
    const uint32_t gate = count++ % BOARD_GATES;
    CUgraphNode opener = add_kernel(graph, kernels->open_gate, kernels->board_on_device, gate);
    CUgraphNode waiter = add_kernel(graph, kernels->wait_at_gate, kernels->board_on_device, gate);
    bool works = opener && waiter && add_edge(graph, shape->nodes[from], opener) &&
                 add_edge(graph, waiter, shape->nodes[to]);
    for (size_t i = 0; works && i < shape->edge_count; i++) {
        const struct graph_edge edge = shape->edges[i];
        if (edge.programmatic || edge.from_start)
            continue;
        if (edge.from == from)
            works = add_edge(graph, opener, shape->nodes[edge.to]);
        else if (edge.to == to)
            works = add_edge(graph, shape->nodes[edge.from], waiter);
    }
    return works;
}

static void add_links(CUgraph graph, const struct graph_shape *shape, const uint32_t *chain,
                      bool needs_gates)
{
    struct hash_table edges = {0};
    for (size_t i = 0; i < shape->edge_count; i++)
        audit_put(&edges, (uint64_t)shape->edges[i].from << 32 | shape->edges[i].to, true);
    for (size_t i = 1; i < shape->node_count && !outcome.left_alone; i++) {
        const uint32_t from = chain[i - 1], to = chain[i];
        if (audit_table_get(&edges, (uint64_t)from << 32 | to))
            continue;
        if (needs_gates && !add_gate(graph, shape, from, to))
            outcome.left_alone = "its branches may wait for each other, and it could get no gate";
        if (!needs_gates && !add_edge(graph, shape->nodes[from], shape->nodes[to]))
            outcome.left_alone = "the driver refused an edge";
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
        outcome.left_alone = "it has too many nodes";
    bool needs_gates = false;
    for (size_t i = 0; orders > 1 && !needs_gates && i < shape->node_count; i++)
        needs_gates = branched[i] && may_wait(shape->nodes[i]);
    if (orders > 1)
        add_links(graph, shape, chain, needs_gates);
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

void make_chain(CUgraph graph)
{
    outcome = (struct outcome){.orders = 1};
    chain_graph(graph);
}

/* The program gets its graph back as it was, except that one which allocates keeps its links. */
void undo_chain(bool was_instantiated)
{
    static uint32_t count;
    while (added_count > 0) {
        const struct added last = added[--added_count];
        if (last.from)
            TRY(cuGraphRemoveDependencies_v2(last.graph, &last.from, &last.to, NULL, 1));
        else
            TRY(cuGraphDestroyNode(last.to));
    }
    free(added);
    added = NULL;
    if (was_instantiated && outcome.left_alone)
        audit_line("unchained %u %s", ++count, outcome.left_alone);
    else if (was_instantiated)
        audit_line("chained %u %zu %u", ++count, outcome.nodes, outcome.orders);
}

void note_gate_timeouts(void)
{
    static bool noted;
    for (struct delay_kernels *kernels = loaded_delay_kernels; kernels && !noted;
         kernels = kernels->next) {
        noted = kernels->board->a_gate_timed_out;
        if (noted)
            audit_line("overtaken");
    }
}
