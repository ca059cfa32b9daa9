/* Launches of graphs. */
#include "collector.h"

#include "audit/collect/looks.h"
#include "audit/collect/transfers.h"

#include <stdlib.h>

static _Thread_local struct replay {
    struct graph *graph;
    bool watching;
    bool confused; /* a footprint could go to the wrong node, which would be a false alarm */
    struct audit_table dependents; /* the nodes that a programmatic edge leads to */
    struct started *kernels;
    size_t kernel_count;
} current;

void before_replay(void)
{
    struct graph *graph = find_graph(((const cuGraphLaunch_params *)call.parameters)->hGraph);
    call.launches_graph = true;
    if (graph)
        save_before(graph);
    current = (struct replay){.graph = graph};
    current.watching = graph && audit_look_at_graph(graph->launches++) && begin_watch(true);
    for (size_t i = 0; current.watching && i < graph->edge_count; i++)
        if (graph->edges[i].programmatic)
            audit_put(&current.dependents, graph->edges[i].to + 1, true);
}

/*
 * A launch names its nodes by the program's handles only while their graph exists, and most
 * programs destroy it at once. An upload runs nothing, and shows now which launch belongs to which
 * node.
 */
void learn_launches(struct graph *graph, CUgraphExec exec)
{
    swap_capture_mode();
    const bool has_stream = MUST(cuStreamCreate(&call.stream, CU_STREAM_NON_BLOCKING));
    current.graph = graph;
    const bool uploaded = has_stream && MUST(cuGraphUpload(exec, call.stream));
    current.graph = NULL;
    swap_capture_mode();
    if (uploaded) /* the program may change the graph next, and knows of nothing in flight */
        call_finishes();
    if (has_stream)
        TRY(cuStreamDestroy_v2(call.stream));
}

void on_node(const Sanitizer_GraphNodeLaunchData *node)
{
    const Sanitizer_LaunchData *launch = &node->launchData;
    if (node->nodeType != CU_GRAPH_NODE_TYPE_KERNEL)
        return;
    if (current.graph && !call.launches_graph)
        audit_put(&current.graph->by_launch, KEY(launch->hLaunch),
                  audit_get(&current.graph->by_handle, KEY(node->node)));
    if (!current.watching || node->isGraphUpload) {
        let_kernel_by(launch);
        return;
    }
    const uint32_t number = (uint32_t)audit_get(&current.graph->by_launch, KEY(launch->hLaunch));
    struct started kernel = start_kernel(launch, true, audit_get(&current.dependents, number));
    kernel.node = number; /* 0 in the body of a conditional node */
    current.confused |= kernel.shares_number ||
                        (number && current.graph->nodes[number - 1].task.name != kernel.task.name);
    if (number && !current.graph->nodes[number - 1].disabled &&
        AUDIT_ROOM(current.kernels, current.kernel_count))
        current.kernels[current.kernel_count++] = kernel;
}

static uint32_t record_launch(void)
{
    const struct graph *graph = current.graph;
    const uint32_t stream = stream_of_call();
    if (!graph) {
        struct task task = opaque_task("a graph that could not be followed");
        task.location = call.location;
        return audit_op(stream, this_thread(), &task);
    }
    const uint32_t op =
        audit_launch(stream, this_thread(), call.location, graph->number, current.watching);
    bool has_host_node = false;
    for (uint32_t i = 0; i < graph->node_count; i++) {
        has_host_node |= graph->nodes[i].task.kind == TASK_HOST;
        if (!graph->nodes[i].disabled && !lost_pinned_memory(&graph->nodes[i].task))
            audit_copy_issued(op, i + 1, stream, &graph->nodes[i].task);
    }
    if (has_host_node)
        host_function_issued(op, stream);
    spare_sources(stream);
    return op;
}

static void record_results(uint32_t op)
{
    bool finished = false;
    for (uint32_t i = 0; audit_settings.values && i < current.graph->node_count; i++) {
        const struct node *node = &current.graph->nodes[i];
        if (node->disabled || !audit_wants_result(&node->task) || lost_pinned_memory(&node->task))
            continue;
        if (!finished && !(finished = call_finishes()))
            return;
        audit_copy_finished(op, i + 1, &node->task);
    }
}

void after_replay(void)
{
    const uint32_t op = call.succeeded ? record_launch() : 0;
    if (current.confused)
        audit_once("unseen the kernels of graph %u, which could not be told apart",
                   current.graph->number);
    for (size_t i = 0; op && !current.confused && i < current.kernel_count; i++)
        name_kernel(&current.kernels[i], op);
    if (current.watching)
        end_watch();
    if (op && current.graph)
        record_results(op);
    save_after(current.graph, op);
    free(current.kernels);
    free(current.dependents.entries);
    current = (struct replay){0};
}
