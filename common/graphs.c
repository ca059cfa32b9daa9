#include "graphs.h"

#include "checked.h"
#include "stop.h"
#include "watch.h"

static int graph_launches;

cudaError_t counted_graph_launch(cudaGraphExec_t exec, cudaStream_t stream)
{
    /* In brackets, since a bundle includes this file after launch.h's macro of that name. */
    const cudaError_t error =
        trial_observer.withholds_graphs ? cudaSuccess : (cudaGraphLaunch)(exec, stream);
    graph_launches += error == cudaSuccess;
    return error;
}

int take_graph_launches(void)
{
    const int launches = graph_launches;
    graph_launches = 0;
    return launches;
}

cudaGraph_t observed_graph(cudaGraph_t graph)
{
    TELL_OBSERVER(instantiating, graph, OWN_GRAPH_KEY);
    return graph;
}

cudaGraph_t graph_capture(struct trial *trial, work_fn *work, struct state *s)
{
    cudaGraph_t graph;
    size_t nodes;
    CHECK(cudaStreamBeginCapture(trial->capture_stream, cudaStreamCaptureModeGlobal));
    work(s, trial->capture_stream);
    TELL_OBSERVER(queued, trial->capture_stream);
    CHECK(cudaStreamEndCapture(trial->capture_stream, &graph));
    CHECK(cudaGraphGetNodes(graph, NULL, &nodes));
    if (nodes > 0)
        return graph;
    CHECK(cudaPeekAtLastError()); /* a <<<>>> launch that was refused is the likelier cause */
    stop(EXIT_ERROR, "the captured graph is empty: no work went to the capturing stream");
}

void graph_run(struct trial *trial, int key, work_fn *work, struct state *s)
{
    if (key < 0 || key >= MAX_GRAPHS)
        stop(EXIT_ERROR, "graph key %d is not from 0 to %d", key, MAX_GRAPHS - 1);
    if (!trial->replay) {
        work(s, trial->stream);
        TELL_OBSERVER(queued, trial->stream);
        return;
    }
    if (!trial->graphs[key]) {
        cudaGraph_t graph = graph_capture(trial, work, s);
        TELL_OBSERVER(instantiating, graph, key);
        CHECK(cudaGraphInstantiateWithFlags(&trial->graphs[key], graph, 0));
        CHECK(cudaGraphDestroy(graph));
    }
    if (!trial_observer.withholds_graphs)
        CHECK(cudaGraphLaunch(trial->graphs[key], trial->stream));
    graph_launches++;
}
