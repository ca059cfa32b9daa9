/*
 * Streams. Work on one stream runs in order. The legacy stream and the blocking streams also wait
 * for each other's earlier work. A non-blocking stream waits for no other unless it is told to.
 */
#include "graph.h"
#include "observe.h"

#include <stdlib.h>

enum { LEAST_PRIORITY = 0, GREATEST_PRIORITY = -5 };

struct CUstream_st model_legacy = {.object.serial = 1};
static struct CUstream_st per_thread = {.object.serial = 2, .blocking = true};
/* All the work issued to blocking streams, including those since destroyed. */
static ticket blocking_work;

cudaStream_t model_find_stream(cudaStream_t handle)
{
    if (!model_may_call())
        return NULL;
    if (!handle || handle == cudaStreamLegacy)
        return &model_legacy;
    if (handle == cudaStreamPerThread)
        return &per_thread;
    return model_exists(handle, OBJECT_STREAM) ? handle : NULL;
}

cudaError_t model_use_stream(cudaStream_t *stream)
{
    *stream = model_find_stream(*stream);
    if (!*stream)
        return cudaErrorInvalidResourceHandle;
    if (*stream == &model_legacy)
        return model_forbidden_during(CAPTURES_BLOCKING);
    if ((*stream)->capture && (*stream)->capture->invalidated)
        return cudaErrorStreamCaptureInvalidated;
    return cudaSuccess;
}

/* The work on other streams that this one waits for without being told to. */
static ticket implicit_wait(cudaStream_t stream)
{
    if (stream == &model_legacy)
        return blocking_work;
    return stream->blocking ? model_legacy.last : 0;
}

static void advance(cudaStream_t stream, ticket last)
{
    stream->last = last;
    if (stream->blocking)
        blocking_work = model_join(blocking_work, last);
}

void model_stream_follow(cudaStream_t stream, ticket id)
{
    advance(stream, model_join(model_stream_tail(stream), id));
    stream->after_kernel = false;
}

ticket model_stream_tail(cudaStream_t stream)
{
    const ticket tail = model_join(stream->last, implicit_wait(stream));

    if (tail != stream->last) {
        advance(stream, tail);
        stream->after_kernel = false;
    }
    return tail;
}

void model_hold_back(cudaStream_t stream)
{
    advance(stream, model_enqueue_hold(model_stream_tail(stream)));
    stream->after_kernel = false;
}

static void enqueue(cudaStream_t stream, struct work work)
{
    MODEL_TELL(issue, (stream, &work));
    if (work.programmatic && stream->after_kernel)
        advance(stream, model_enqueue(&work, implicit_wait(stream), stream->last));
    else
        advance(stream, model_enqueue(&work, model_stream_tail(stream), 0));
    if (model_schedule == SCHEDULE_IN_ORDER || model_schedule == SCHEDULE_REPLAYS)
        model_keep_up(stream->last);
}

void model_issue(cudaStream_t stream, const struct work *work)
{
    if (stream->capture)
        model_capture(stream, work);
    else
        enqueue(stream, *work);
    stream->after_kernel = work->kind == WORK_KERNEL;
}

cudaError_t model_submit(cudaStream_t stream, const struct work *work)
{
    const cudaError_t error = model_use_stream(&stream);

    if (!error)
        model_issue(stream, work);
    return error;
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void *data)
{
    const struct work call = {.kind = WORK_HOST, .function = function, .to = data};

    return model_result(function ? model_submit(stream, &call) : cudaErrorInvalidValue);
}

struct callback {
    cudaStreamCallback_t function;
    cudaStream_t stream;
    void *data;
};

static void call_back(void *kept)
{
    const struct callback callback = *(struct callback *)kept;

    free(kept);
    callback.function(callback.stream, cudaSuccess, callback.data);
}

cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t callback, void *data,
                                  unsigned flags)
{
    const struct callback call = {callback, stream, data};
    const cudaError_t error =
        callback && !flags ? model_use_stream(&stream) : cudaErrorInvalidValue;

    if (error)
        return model_result(error);
    if (stream->capture)
        return model_result(model_invalidate(stream->capture, cudaErrorStreamCaptureUnsupported));

    struct callback *kept = model_resize(NULL, sizeof *kept);

    *kept = call;
    model_issue(stream, &(struct work){.kind = WORK_HOST, .function = call_back, .to = kept});
    return model_result(cudaSuccess);
}

/* A priority is only a hint, so no schedule heeds it. */
cudaError_t cudaStreamCreateWithPriority(cudaStream_t *stream, unsigned flags, int priority)
{
    if (!stream || flags > cudaStreamNonBlocking)
        return model_result(cudaErrorInvalidValue);
    *stream = model_new(OBJECT_STREAM, sizeof **stream);
    (*stream)->blocking = flags != cudaStreamNonBlocking;
    if (priority < LEAST_PRIORITY)
        (*stream)->priority = priority < GREATEST_PRIORITY ? GREATEST_PRIORITY : priority;
    return model_result(cudaSuccess);
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags)
{
    return cudaStreamCreateWithPriority(stream, flags, LEAST_PRIORITY);
}

cudaError_t cudaStreamCreate(cudaStream_t *stream)
{
    return cudaStreamCreateWithFlags(stream, cudaStreamDefault);
}

cudaError_t cudaDeviceGetStreamPriorityRange(int *least, int *greatest)
{
    if (least)
        *least = LEAST_PRIORITY;
    if (greatest)
        *greatest = GREATEST_PRIORITY;
    return model_result(cudaSuccess);
}

cudaError_t cudaStreamGetPriority(cudaStream_t stream, int *priority)
{
    stream = model_find_stream(stream);
    if (!stream || !priority)
        return model_result(stream ? cudaErrorInvalidValue : cudaErrorInvalidResourceHandle);
    *priority = stream->priority;
    return model_result(cudaSuccess);
}

cudaError_t cudaStreamGetFlags(cudaStream_t stream, unsigned *flags)
{
    stream = model_find_stream(stream);
    if (!stream || !flags)
        return model_result(stream ? cudaErrorInvalidValue : cudaErrorInvalidResourceHandle);
    if (stream->capture)
        return model_result(model_invalidate(stream->capture, cudaErrorStreamCaptureUnsupported));
    *flags =
        stream->blocking || stream == &model_legacy ? cudaStreamDefault : cudaStreamNonBlocking;
    return model_result(cudaSuccess);
}

/* Does not wait: the stream's work stays in the queue. */
cudaError_t cudaStreamDestroy(cudaStream_t stream)
{
    if (!model_exists(stream, OBJECT_STREAM))
        return model_result(cudaErrorInvalidResourceHandle);
    model_leave_capture(stream);
    free(stream->last_nodes.at);
    model_delete(stream);
    return model_result(cudaSuccess);
}

cudaError_t model_look_at_stream(cudaStream_t stream, look_fn *look)
{
    return model_look(look, model_stream_tail(stream), &stream->object);
}

static cudaError_t look_at(cudaStream_t stream, look_fn *look)
{
    cudaError_t error = model_use_stream(&stream);

    if (error)
        return error;
    if (stream->capture)
        return model_invalidate(stream->capture, cudaErrorStreamCaptureUnsupported);
    error = model_forbidden_during(CAPTURES_STRICT);
    return error ? error : model_look_at_stream(stream, look);
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream)
{
    return model_result(look_at(stream, model_wait));
}

cudaError_t cudaStreamQuery(cudaStream_t stream)
{
    return model_result(look_at(stream, model_poll));
}
