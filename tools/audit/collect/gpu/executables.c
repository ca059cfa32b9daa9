#include "executables.h"

#include "captures.h"
#include "driver_memory.h"
#include "handlers.h"
#include "streams.h"

#include <stdlib.h>

static struct hash_table graphs;
static _Thread_local struct executable *being_uploaded;

struct executable *find_graph(CUgraphExec exec)
{
    return table_get(&graphs, KEY(exec));
}

static void free_nodes(struct executable *graph)
{
    for (size_t i = 0; i < graph->node_count; i++)
        free_node(&graph->nodes[i]);
    free(graph->nodes);
    free(graph->edges);
}

static bool add_node(struct executable *graph, struct graph_node node)
{
    if (!AUDIT_ROOM(graph->nodes, graph->node_count))
        return false;
    node.last = (uint32_t)graph->node_count;
    graph->nodes[graph->node_count++] = node;
    return true;
}

static void add_edge(struct executable *graph, size_t from, size_t to, struct graph_edge kind)
{
    if (AUDIT_ROOM(graph->edges, graph->edge_count))
        graph->edges[graph->edge_count++] =
            (struct graph_edge){(uint32_t)from, (uint32_t)to, kind.programmatic, kind.from_start};
}

static bool add_graph(struct executable *graph, CUgraph source, uint32_t location);

/* A child's nodes go between its own node and an empty one, which stands for its end. */
static bool add_child(struct executable *graph, CUgraph child)
{
    const struct graph_edge full = {0};
    const size_t start = graph->node_count - 1;
    if (!add_graph(graph, child, graph->nodes[start].task.location) ||
        !add_node(graph, (struct graph_node){.task.kind = TASK_EMPTY}))
        return false;
    const size_t end = graph->nodes[start].last = (uint32_t)graph->node_count - 1;
    for (size_t i = start + 1; i < end; i++) {
        add_edge(graph, start, i, full);
        add_edge(graph, i, end, full);
    }
    add_edge(graph, start, end, full);
    return true;
}

/* `positions` has each node's place in its own graph. 0 if the node has no choice of order. */
static uint64_t dependency_order(CUgraphNode node, const struct hash_table *positions)
{
    size_t count = 0;
    if (TRY(cuGraphNodeGetDependencies_v2(node, NULL, NULL, &count)) != 0 || count < 2)
        return 0;
    CUgraphNode *earlier = audit_resize(NULL, count * sizeof(CUgraphNode));
    CUgraphEdgeData *kinds = audit_resize(NULL, count * sizeof *kinds);
    const bool read =
        earlier && kinds && TRY(cuGraphNodeGetDependencies_v2(node, earlier, kinds, &count)) == 0;
    uint64_t hash = 0;
    for (size_t i = 0; read && i < count; i++) {
        const uint64_t position = audit_table_get(positions, KEY(earlier[i]));
        hash = audit_hash_bytes(&position, sizeof position, hash);
    }
    free(kinds);
    free(earlier);
    return hash;
}

/* A child graph is a copy, whose nodes have no source location but its own. */
static bool add_graph(struct executable *graph, CUgraph source, uint32_t location)
{
    struct graph_shape shape;
    bool read = read_shape(source, &shape);
    size_t *index = audit_resize(NULL, shape.node_count * sizeof *index);
    read &= index != NULL;
    struct hash_table positions = {0};
    for (size_t i = 0; read && i < shape.node_count; i++)
        audit_put(&positions, KEY(shape.nodes[i]), i);
    for (size_t i = 0; read && i < shape.node_count; i++) {
        CUgraph child;
        struct graph_node node = read_node(shape.nodes[i], &child);
        node.task.location = node.task.location ? node.task.location : location;
        node.dependency_order = dependency_order(shape.nodes[i], &positions);
        index[i] = graph->node_count;
        read = add_node(graph, node) && (!child || add_child(graph, child));
    }
    for (size_t i = 0; read && graph->nodes && i < shape.edge_count; i++) {
        const size_t from = index[shape.edges[i].from], to = index[shape.edges[i].to];
        add_edge(graph, graph->nodes[from].last, to, shape.edges[i]);
    }
    audit_table_free(&positions);
    free(index);
    free_shape(&shape);
    return read;
}

static void record_node(struct executable *graph, size_t index)
{
    graph->changed = true;
    const struct graph_node *node = &graph->nodes[index];
    struct task task = node->disabled ? (struct task){.kind = TASK_EMPTY} : node->task;
    task.event = node->event ? event_number(node->event) : 0;
    audit_node(graph->number, (uint32_t)index + 1, &task);
}

static void record_graph(struct executable *graph, CUgraph source)
{
    for (size_t i = 0; i < graph->node_count; i++)
        if (graph->nodes[i].task.kind == TASK_OPAQUE && graph->nodes[i].may_wait)
            audit_once("unfollowed the order that comes of a graph's semaphores or memory "
                       "operations");
    audit_line("graph %u %zu %u", graph->number, graph->node_count, capture_of(source));
    for (size_t i = 0; i < graph->node_count; i++)
        record_node(graph, i);
    audit_edges(graph->number, graph->edges, graph->edge_count);
}

static void forget_graph(CUgraphExec exec)
{
    struct executable *graph = find_graph(exec);
    audit_put(&graphs, KEY(exec), 0);
    if (!graph)
        return;
    free_nodes(graph);
    audit_table_free(&graph->by_handle);
    audit_table_free(&graph->by_launch);
    free(graph);
}

/*
 * A launch names its nodes by the program's handles only while their graph exists, and most
 * programs destroy it at once. An upload runs nothing, and shows now which launch belongs to which
 * node.
 */
static void identify_launches(struct executable *graph, CUgraphExec exec)
{
    swap_capture_mode();
    const bool has_stream = MUST(cuStreamCreate(&call.stream, CU_STREAM_NON_BLOCKING));
    being_uploaded = graph;
    const bool uploaded = has_stream && MUST(cuGraphUpload(exec, call.stream));
    being_uploaded = NULL;
    swap_capture_mode();
    if (uploaded) /* the program may change the graph next, and knows of nothing in flight */
        call_finishes();
    if (has_stream)
        TRY(cuStreamDestroy_v2(call.stream));
}

void identify_launch(const Sanitizer_GraphNodeLaunchData *node)
{
    if (being_uploaded)
        audit_put(&being_uploaded->by_launch, KEY(node->launchData.hLaunch),
                  audit_table_get(&being_uploaded->by_handle, KEY(node->node)));
}

void after_instantiate(void)
{
    static uint32_t count;
    const cuGraphInstantiateWithFlags_params *made = call.parameters; /* all forms start alike */
    struct executable *graph = audit_zeroed(sizeof *graph);
    if (!graph)
        return;
    audit_put(&graphs, KEY(*made->phGraphExec), KEY(graph));
    if (!add_graph(graph, made->hGraph, 0)) {
        forget_graph(*made->phGraphExec);
        return;
    }
    for (size_t i = 0; i < graph->node_count; i++)
        audit_put(&graph->by_handle, KEY(graph->nodes[i].handle), i + 1);
    graph->number = ++count;
    record_graph(graph, made->hGraph);
    identify_launches(graph, *made->phGraphExec);
}

/* Once it is gone, another thread may be given its handle. */
void before_exec_destroy(void)
{
    forget_graph(((const cuGraphExecDestroy_params *)call.parameters)->hGraphExec);
}

/* The same for any order of the edges among those nodes. */
static uint64_t hash_of_edges(const struct executable *graph, size_t first, size_t end)
{
    uint64_t sum = 0;
    for (const struct graph_edge *edge = graph->edges; edge < graph->edges + graph->edge_count;
         edge++) {
        const uint64_t ends[] = {edge->from - first, edge->to - first};
        if (ends[0] < end - first && ends[1] < end - first)
            sum += audit_hash_bytes(ends, sizeof ends, 0);
    }
    return sum;
}

/* The node takes the fresh one's work, and keeps its own place in the graph. */
static void replace_work(struct graph_node *node, struct graph_node fresh)
{
    fresh.handle = node->handle;
    fresh.last = node->last;
    fresh.dependency_order = node->dependency_order;
    fresh.disabled = node->disabled;
    free_node(node);
    *node = fresh;
}

/*
 * Gives those nodes the tasks of another graph's. The driver pairs nodes by the order of their
 * dependencies. That is the order of the nodes only if both graphs were built in the same way, so
 * otherwise the graph is traced no further.
 */
static void update_nodes(CUgraphExec exec, size_t first, size_t end, CUgraph source)
{
    struct executable *graph = find_graph(exec), fresh = {0};
    bool alike = add_graph(&fresh, source, first ? graph->nodes[first - 1].task.location : 0) &&
                 fresh.node_count == end - first &&
                 hash_of_edges(&fresh, 0, end - first) == hash_of_edges(graph, first, end);
    for (size_t i = 0; alike && i < fresh.node_count; i++)
        alike = fresh.nodes[i].dependency_order == graph->nodes[first + i].dependency_order;
    if (!alike)
        audit_once("unseen graph %u, after an update from a graph that was built in another order",
                   graph->number);
    for (size_t i = 0; alike && i < fresh.node_count; i++) {
        replace_work(&graph->nodes[first + i], fresh.nodes[i]);
        fresh.nodes[i] = (struct graph_node){0};
    }
    free_nodes(&fresh);
    if (alike)
        record_graph(graph, source);
    else
        forget_graph(exec);
}

void after_update(void)
{
    const cuGraphExecUpdate_params *update = call.parameters; /* the newer form starts alike */
    if (find_graph(update->hGraphExec))
        update_nodes(update->hGraphExec, 0, find_graph(update->hGraphExec)->node_count,
                     update->hGraph);
}

/*
 * Every call that changes one node takes the executable graph, the node, and then the change. NULL
 * is a node in the body of a conditional one.
 */
static struct graph_node *changed_node(void)
{
    const cuGraphNodeSetEnabled_params *change = call.parameters;
    const struct executable *graph = find_graph(change->hGraphExec);
    const uint64_t number = graph ? audit_table_get(&graph->by_handle, KEY(change->hNode)) : 0;
    return number ? &graph->nodes[number - 1] : NULL;
}

static void record_change(const struct graph_node *node)
{
    struct executable *graph = find_graph(*(const CUgraphExec *)call.parameters);
    record_node(graph, (size_t)(node - graph->nodes));
}

/* Its source location and its attributes stay as they were. */
static void set_work(struct graph_node fresh)
{
    struct graph_node *node = changed_node();
    if (!node) {
        free_node(&fresh);
        return;
    }
    fresh.task.location = node->task.location;
    fresh.cooperative = node->cooperative;
    memcpy(fresh.cluster, node->cluster, sizeof fresh.cluster);
    replace_work(node, fresh);
    record_change(node);
}

static void set_copy(const CUDA_MEMCPY3D *copy)
{
    set_work((struct graph_node){.task = copy_task(copy)});
}

static void set_memset(const CUDA_MEMSET_NODE_PARAMS *memset)
{
    set_work((struct graph_node){memset_task(memset), .element_size = memset->elementSize});
}

static void set_event(CUevent event)
{
    if (changed_node())
        set_work((struct graph_node){.task = changed_node()->task, .event = event});
}

void after_set_kernel(void)
{
    const cuGraphExecKernelNodeSetParams_v2_params *change = call.parameters;
    set_work(kernel_node(change->nodeParams));
}

void after_set_copy(void)
{
    set_copy(((const cuGraphExecMemcpyNodeSetParams_params *)call.parameters)->copyParams);
}

void after_set_memset(void)
{
    const cuGraphExecMemsetNodeSetParams_params *change = call.parameters;
    set_memset(change->memsetParams);
}

void after_set_event(void)
{
    set_event(((const cuGraphExecEventWaitNodeSetEvent_params *)call.parameters)->event);
}

void after_set_enabled(void)
{
    struct graph_node *node = changed_node();
    if (!node)
        return;
    node->disabled = !((const cuGraphNodeSetEnabled_params *)call.parameters)->isEnabled;
    record_change(node);
}

static void set_child(CUgraph child)
{
    CUgraphExec exec = *(const CUgraphExec *)call.parameters;
    const struct graph_node *node = changed_node();
    if (node)
        update_nodes(exec, (size_t)(node - find_graph(exec)->nodes) + 1, node->last, child);
}

void after_set_child(void)
{
    set_child(((const cuGraphExecChildGraphNodeSetParams_params *)call.parameters)->childGraph);
}

/* The newer forms of the parameters start like the older. */
void after_set_any(void)
{
    const CUgraphNodeParams *its =
        ((const cuGraphExecNodeSetParams_params *)call.parameters)->nodeParams;
    if (its->type == CU_GRAPH_NODE_TYPE_KERNEL)
        set_work(kernel_node((const CUDA_KERNEL_NODE_PARAMS *)&its->kernel));
    else if (its->type == CU_GRAPH_NODE_TYPE_MEMCPY)
        set_copy(&its->memcpy.copyParams);
    else if (its->type == CU_GRAPH_NODE_TYPE_MEMSET)
        set_memset((const CUDA_MEMSET_NODE_PARAMS *)&its->memset);
    else if (its->type == CU_GRAPH_NODE_TYPE_EVENT_RECORD)
        set_event(its->eventRecord.event);
    else if (its->type == CU_GRAPH_NODE_TYPE_WAIT_EVENT)
        set_event(its->eventWait.event);
    else if (its->type == CU_GRAPH_NODE_TYPE_GRAPH)
        set_child(its->graph.graph);
}
