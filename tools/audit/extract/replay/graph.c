/* A replay launches the nodes as a graph. */
#include "replay.h"

/* Captures the nodes as a chain, and then gives them the table's edges instead. */
static CUgraphExec make_graph(CUstream stream)
{
    CUgraph graph;
    CUgraphExec graph_exec;
    CUgraphNode *handles = allocate(saved.node_count * sizeof(CUgraphNode));
    CHECK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    for (size_t i = 0; i < saved.node_count; i++) {
        CUstreamCaptureStatus status;
        const CUgraphNode *latest;
        const CUgraphEdgeData *kinds;
        size_t count;
        issue(&nodes[i], stream);
        CHECK(cuStreamGetCaptureInfo_v3(stream, &status, NULL, NULL, &latest, &kinds, &count));
        handles[i] = latest[0];
    }
    CHECK(cuStreamEndCapture(stream, &graph));
    for (size_t i = 1; i < saved.node_count; i++)
        CHECK(cuGraphRemoveDependencies_v2(graph, &handles[i - 1], &handles[i], NULL, 1));
    for (const struct edge *edge = edges; edge->from; edge++) {
        const CUgraphEdgeData early = {.from_port = CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC,
                                       .type = CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC};
        CHECK(cuGraphAddDependencies_v2(graph, &handles[index_of(edge->from)],
                                        &handles[index_of(edge->to)],
                                        edge->programmatic ? &early : NULL, 1));
    }
    CHECK(cuGraphInstantiateWithFlags(&graph_exec, graph, 0));
    free(handles);
    return graph_exec;
}

void issue_replay(CUstream stream)
{
    static CUgraphExec graph_exec;
    if (!graph_exec)
        graph_exec = make_graph(stream);
    CHECK(cuGraphLaunch(graph_exec, stream));
}
