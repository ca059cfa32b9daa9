/* Launches of graphs. */
#include "handlers.h"

#include "audit/collect/guards.h"
#include "audit/collect/tracing.h"
#include "audit/collect/transfers.h"
#include "driver_memory.h"
#include "executables.h"
#include "patching.h"
#include "streams.h"
#include "tracer.h"

#include <stdlib.h>

static _Thread_local struct replay {
    struct executable *graph;
    bool tracing;
    bool confused; /* a footprint could go to the wrong node, which would be a false alarm */
    struct hash_table dependents; /* the nodes that a programmatic edge leads to */
    struct started_kernel *kernels;
    size_t kernel_count;
} current;

void before_replay(void)
{
    struct executable *graph = find_graph(((const cuGraphLaunch_params *)call.parameters)->hGraph);
    call.launches_graph = true;

    current = (struct replay){.graph = graph};
    for (uint32_t i = 0; graph && i < graph->node_count; i++)
        if (!graph->nodes[i].disabled)
            audit_before_copy(&graph->nodes[i].task);
    if (!graph) { /* it may have been changed */
        require_patch();
        return;
    }
    const bool is_new = audit_trace_graph(graph->number, graph->launches++, stream_of_call());
    const bool changed = graph->changed;
    graph->changed = false;
    current.tracing = begin_launch((struct launch_plan){.subject = graph->number,
                                                        .kernels = graph->node_count,
                                                        .is_graph = true,
                                                        .trace = should_trace(is_new),
                                                        .needs_patch = changed});
    for (size_t i = 0; current.tracing && i < graph->edge_count; i++)
        if (graph->edges[i].programmatic)
            audit_put(&current.dependents, graph->edges[i].to + 1, true);
}

void on_node(const Sanitizer_GraphNodeLaunchData *node)
{
    const Sanitizer_LaunchData *launch = &node->launchData;
    if (node->nodeType != CU_GRAPH_NODE_TYPE_KERNEL)
        return;
    identify_launch(node);
    if (!current.tracing || node->isGraphUpload) {
        skip_kernel(launch);
        return;
    }
    const uint32_t number =
        (uint32_t)audit_table_get(&current.graph->by_launch, KEY(launch->hLaunch));
    struct started_kernel kernel =
        start_kernel(launch, true, audit_table_get(&current.dependents, number));
    kernel.node = number; /* 0 in the body of a conditional node */
    current.confused |= kernel.shares_number ||
                        (number && current.graph->nodes[number - 1].task.name != kernel.task.name);
    if (number && !current.graph->nodes[number - 1].disabled &&
        AUDIT_ROOM(current.kernels, current.kernel_count))
        current.kernels[current.kernel_count++] = kernel;
}

static uint32_t record_launch(void)
{
    const struct executable *graph = current.graph;
    const uint32_t stream = stream_of_call();
    if (!graph) {
        struct task task = opaque_task("a graph that could not be read");
        task.location = call.location;
        audit_lift_up_to(UINT32_MAX);
        return audit_op(stream, this_thread(), &task, true);
    }
    const uint32_t op =
        audit_launch(stream, this_thread(), call.location, graph->number, current.tracing);
    bool has_host_node = false;
    for (uint32_t i = 0; i < graph->node_count; i++) {
        has_host_node |= graph->nodes[i].task.kind == TASK_HOST;
        if (!graph->nodes[i].disabled && !lost_pinned_memory(&graph->nodes[i].task))
            audit_copy_issued(op, i + 1, stream, &graph->nodes[i].task);
    }
    if (has_host_node)
        host_function_issued(stream);
    release_sources_behind_host(stream);
    return op;
}

static void record_results(uint32_t op)
{
    bool finished = false;
    for (uint32_t i = 0; audit_settings.values && i < current.graph->node_count; i++) {
        const struct graph_node *node = &current.graph->nodes[i];
        if (node->disabled || !audit_wants_result(&node->task) || lost_pinned_memory(&node->task))
            continue;
        if (!finished && !(finished = call_finishes()))
            return;
        audit_copy_finished(op, i + 1, &node->task);
    }
}

static void guard_copies(uint32_t op)
{
    const struct executable *graph = current.graph;
    const uint32_t stream = stream_of_call();
    for (uint32_t i = 0; i < graph->node_count; i++)
        if (!graph->nodes[i].disabled)
            guard_copy(op, i + 1, stream, &graph->nodes[i].task);
    for (uint32_t i = 0; i < graph->node_count && audit_has_guards(); i++)
        if (!graph->nodes[i].disabled)
            audit_lift_if_signal(op, i + 1, stream, &graph->nodes[i].task);
}

uint32_t after_replay(void)
{
    const uint32_t op = call.succeeded ? record_launch() : 0;
    if (current.confused)
        audit_once("unseen the kernels of graph %u, which could not be told apart",
                   current.graph->number);
    for (size_t i = 0; op && !current.confused && i < current.kernel_count; i++)
        attribute_kernel(&current.kernels[i], op,
                         &current.graph->nodes[current.kernels[i].node - 1].implied);
    if (current.tracing)
        end_trace();
    if (op && current.graph) {
        record_results(op);
        guard_copies(op);
    }

    free(current.kernels);
    audit_table_free(&current.dependents);
    current = (struct replay){0};
    return op;
}
