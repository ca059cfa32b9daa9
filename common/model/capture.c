/*
 * Stream capture. Work on a capturing stream is recorded and does not run. Work on any other stream
 * runs once, as usual, with no error. A forbidden call invalidates the capture, which must still be
 * ended.
 */
#include "block.h"
#include "graph.h"
#include "observe.h"

#include <stdlib.h>
#include <string.h>

/* The streams that are in a capture. */
static cudaStream_t *capturing;
static size_t capturing_count;
static enum cudaStreamCaptureMode thread_mode;

cudaError_t model_invalidate(cudaGraph_t capture, cudaError_t error)
{
    capture->invalidated = true;
    return error;
}

static bool forbids(cudaStream_t stream, enum capture_set set)
{
    if (set == CAPTURES_STRICT)
        return !stream->capture->relaxed && thread_mode != cudaStreamCaptureModeRelaxed;
    return set == CAPTURES_ALL || stream->blocking;
}

cudaError_t model_forbidden_during(enum capture_set set)
{
    const cudaError_t refusal = set == CAPTURES_BLOCKING ? cudaErrorStreamCaptureImplicit
                                                         : cudaErrorStreamCaptureUnsupported;
    cudaError_t error = cudaSuccess;

    if (!model_may_call())
        return cudaErrorNotPermitted;
    for (size_t i = 0; i < capturing_count; i++)
        if (forbids(capturing[i], set))
            error = model_invalidate(capturing[i]->capture, refusal);
    return error;
}

cudaError_t cudaThreadExchangeStreamCaptureMode(enum cudaStreamCaptureMode *mode)
{
    const enum cudaStreamCaptureMode previous = thread_mode;

    if (!mode || (unsigned)*mode > cudaStreamCaptureModeRelaxed)
        return model_result(cudaErrorInvalidValue);
    thread_mode = *mode;
    *mode = previous;
    return model_result(cudaSuccess);
}

void model_capture(cudaStream_t stream, const struct work *work)
{
    struct nodes *last = &stream->last_nodes;
    cudaGraphNode_t node = model_graph_add(stream->capture, work, last->at, last->count);

    /* As on a GPU, this goes for the kernels of a stream that was waited for, too. */
    FOR_EACH_NODE (earlier, *last)
        if (work->programmatic && earlier->work.kind == WORK_KERNEL)
            model_push(&node->producers, earlier);
    last->count = 0;
    model_push(last, node);
}

/* Marks nodes that this one comes after, the nearest first, as far back as the steps last. */
static void mark_ancestors(cudaGraphNode_t node, uint64_t mark, size_t *steps)
{
    struct nodes reached = {0};

    model_push(&reached, node);
    for (size_t next = 0; next<reached.count && * steps> 0; next++) {
        const struct nodes before = reached.at[next]->before;

        for (size_t i = before.count; i-- > 0 && *steps > 0; --*steps) {
            if (before.at[i]->mark != mark)
                model_push(&reached, before.at[i]);
            before.at[i]->mark = mark;
        }
    }
    free(reached.at);
}

/*
 * Drops repeats. CUDA keeps a node that another here comes after, and so does this until there are
 * many: a stream that only ever joins others would gather an edge to every node. One that is missed
 * costs only a needless edge, so the search is short, and starts from the newest. It grows with the
 * list, so that a list which it failed to shorten does not grow for ever.
 */
static void drop_implied(struct nodes *nodes)
{
    const uint64_t dropped = model_serial();
    size_t steps = nodes->count > 8 ? 256 + 4 * nodes->count : 0;
    size_t kept = 0;

    for (size_t i = nodes->count; i-- > 0 && steps > 0;)
        mark_ancestors(nodes->at[i], dropped, &steps);
    FOR_EACH_NODE (node, *nodes) {
        if (node->mark != dropped)
            nodes->at[kept++] = node;
        node->mark = dropped;
    }
    nodes->count = kept;
}

void model_capture_follow(cudaStream_t stream, cudaGraph_t capture, struct nodes nodes)
{
    if (!stream->capture) {
        capturing = model_grow(capturing, capturing_count, sizeof(cudaStream_t));
        capturing[capturing_count++] = stream;
        stream->capture = capture;
        stream->last_nodes.count = 0;
    }
    FOR_EACH_NODE (node, nodes)
        model_push(&stream->last_nodes, node);
    drop_implied(&stream->last_nodes);
    stream->after_kernel = false;
}

/* Takes a stream out of its capture, and every other stream too if the capture began on it. */
static void stop_capturing(cudaStream_t stream)
{
    cudaGraph_t capture = stream->capture;
    const bool ends = capture->origin == stream;

    for (size_t i = capturing_count; i-- > 0;) {
        if (capturing[i] == stream || (ends && capturing[i]->capture == capture)) {
            capturing[i]->capture = NULL;
            capturing[i]->after_kernel = false;
            capturing[i] = capturing[--capturing_count];
        }
    }
    if (ends) {
        capture->origin = NULL;
        MODEL_TELL(capture, (capture, false));
    }
}

void model_leave_capture(cudaStream_t stream)
{
    cudaGraph_t capture = stream->capture;

    if (!capture)
        return;
    stop_capturing(stream);
    if (!capture->origin)
        model_graph_free(capture);
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, enum cudaStreamCaptureMode mode)
{
    stream = model_find_stream(stream);
    if (!stream)
        return model_result(cudaErrorInvalidResourceHandle);
    if ((unsigned)mode > cudaStreamCaptureModeRelaxed)
        return model_result(cudaErrorInvalidValue);
    if (stream == &model_legacy)
        return model_result(cudaErrorStreamCaptureUnsupported);
    if (stream->capture)
        return model_result(cudaErrorIllegalState);

    model_capture_follow(stream, model_graph_new(), (struct nodes){0});
    stream->capture->origin = stream;
    stream->capture->relaxed = mode == cudaStreamCaptureModeRelaxed;
    MODEL_TELL(capture, (stream->capture, true));
    return model_result(cudaSuccess);
}

static bool all_joined(cudaStream_t origin)
{
    const uint64_t last = model_serial();

    FOR_EACH_NODE (node, origin->last_nodes)
        node->mark = last;
    FOR_EACH_NODE (node, origin->capture->nodes)
        if (node->after.count == 0 && node->mark != last)
            return false;
    return true;
}

static cudaError_t end_capture(cudaStream_t stream, cudaGraph_t *graph)
{
    cudaGraph_t capture = stream->capture;

    if (!capture)
        return cudaErrorIllegalState;
    if (capture->origin != stream)
        return model_invalidate(capture, cudaErrorStreamCaptureUnmatched);
    if (capture->invalidated || !all_joined(stream)) {
        const bool invalidated = capture->invalidated;

        model_leave_capture(stream);
        return invalidated ? cudaErrorStreamCaptureInvalidated : cudaErrorStreamCaptureUnjoined;
    }
    stop_capturing(stream);
    *graph = capture;
    return cudaSuccess;
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t *graph)
{
    if (!graph)
        return model_result(cudaErrorInvalidValue);
    *graph = NULL;
    stream = model_find_stream(stream);
    return model_result(stream ? end_capture(stream, graph) : cudaErrorInvalidResourceHandle);
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, enum cudaStreamCaptureStatus *status)
{
    stream = model_find_stream(stream);
    if (!stream || !status)
        return model_result(stream ? cudaErrorInvalidValue : cudaErrorInvalidResourceHandle);
    /* Asking about the legacy stream is refused like any use of it, but invalidates nothing. */
    for (size_t i = 0; stream == &model_legacy && i < capturing_count; i++)
        if (forbids(capturing[i], CAPTURES_BLOCKING))
            return model_result(cudaErrorStreamCaptureImplicit);

    if (!stream->capture)
        *status = cudaStreamCaptureStatusNone;
    else if (stream->capture->invalidated)
        *status = cudaStreamCaptureStatusInvalidated;
    else
        *status = cudaStreamCaptureStatusActive;
    return model_result(cudaSuccess);
}

cudaError_t cudaStreamGetCaptureInfo(cudaStream_t stream, enum cudaStreamCaptureStatus *status,
                                     unsigned long long *id, cudaGraph_t *graph,
                                     const cudaGraphNode_t **after, const cudaGraphEdgeData **edges,
                                     size_t *count)
{
    static cudaGraphEdgeData *plain_edges;
    const cudaError_t error = cudaStreamIsCapturing(stream, status);

    if (error || *status != cudaStreamCaptureStatusActive)
        return error;
    stream = model_find_stream(stream);
    if (id)
        *id = stream->capture->object.serial;
    if (graph)
        *graph = stream->capture;
    if (after)
        *after = stream->last_nodes.at;
    if (edges) {
        const size_t size = (stream->last_nodes.count + 1) * sizeof *plain_edges;

        *edges = plain_edges = memset(model_resize(plain_edges, size), 0, size);
    }
    if (count)
        *count = stream->last_nodes.count;
    return cudaSuccess;
}

/* A programmatic edge becomes a full one here, which is an order that it allows. */
cudaError_t cudaStreamUpdateCaptureDependencies(cudaStream_t stream, cudaGraphNode_t *after,
                                                const cudaGraphEdgeData *edges, size_t count,
                                                unsigned flags)
{
    const cudaError_t error = model_use_stream(&stream);
    struct nodes nodes = {0};

    (void)edges;
    if (error || !stream->capture)
        return model_result(error ? error : cudaErrorIllegalState);
    if (flags > cudaStreamSetCaptureDependencies || !model_nodes_in(stream->capture, after, count))
        return model_result(cudaErrorInvalidValue);
    /* `after` may be the stream's own array, from cudaStreamGetCaptureInfo. */
    for (size_t i = 0; i < count; i++)
        model_push(&nodes, after[i]);
    if (flags == cudaStreamSetCaptureDependencies) {
        stream->last_nodes.count = 0;
        model_pool_detach(stream);
    }
    model_capture_follow(stream, stream->capture, nodes);
    free(nodes.at);
    return model_result(cudaSuccess);
}
