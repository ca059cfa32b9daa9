/*
 * Copies and memsets. Whether the host waits depends on the memory, and not only on "Async":
 *
 *                        cudaMemcpy                       cudaMemcpyAsync
 *   pageable to device   waits for the stream, stages     stages
 *   pinned to device     waits                            reads the source later
 *   device to device     does not wait                    does not wait
 *   device to pinned     waits                            does not wait
 *   device to pageable   waits                            waits
 *   host to host         waits                            waits
 *
 * A staged copy has read its source when the call returns, but has not written the device.
 * Managed memory counts as the device's, except that cudaMemcpy always waits for it.
 */
#include "internal.h"
#include "observe.h"

/* Whether one end of a copy is usable, given what the call says of it. */
static bool usable(const void *pointer, size_t span, bool said_device)
{
    const enum memory_kind kind = model_memory_kind(pointer, span);

    return pointer && kind != MEMORY_OVERRUN && !(said_device && kind == MEMORY_PAGEABLE);
}

cudaError_t model_check_copy(const struct work *copy)
{
    const bool within_device = copy->direction == cudaMemcpyDeviceToDevice;

    if ((unsigned)copy->direction > cudaMemcpyDefault)
        return cudaErrorInvalidMemcpyDirection;
    if (copy->size > copy->to_pitch || copy->size > copy->from_pitch)
        return cudaErrorInvalidPitchValue;
    if (!usable(copy->to, model_span(copy, copy->to_pitch),
                within_device || copy->direction == cudaMemcpyHostToDevice) ||
        !usable(copy->from, model_span(copy, copy->from_pitch),
                within_device || copy->direction == cudaMemcpyDeviceToHost))
        return cudaErrorInvalidValue;
    return cudaSuccess;
}

cudaError_t model_check_set(const struct work *set)
{
    if (set->rows > 1 && set->size > set->to_pitch)
        return cudaErrorInvalidValue;
    return usable(set->to, model_span(set, set->to_pitch), true) ? cudaSuccess
                                                                 : cudaErrorInvalidValue;
}

static struct work copy_of(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                           size_t width, size_t height, enum cudaMemcpyKind kind)
{
    return (struct work){.kind = WORK_COPY,
                         .to = to,
                         .from = from,
                         .size = width,
                         .rows = height,
                         .to_pitch = to_pitch,
                         .from_pitch = from_pitch,
                         .direction = kind};
}

static bool on_host(enum memory_kind kind)
{
    return kind == MEMORY_PAGEABLE || kind == MEMORY_PINNED;
}

static bool host_can_reach(enum memory_kind kind)
{
    return kind == MEMORY_PINNED || kind == MEMORY_MANAGED;
}

static cudaError_t copy(struct work work, cudaStream_t stream, bool async)
{
    if (work.size == 0 || work.rows == 0)
        return cudaSuccess;

    cudaError_t error = model_check_copy(&work);

    if (error || (error = model_use_stream(&stream)))
        return error;
    /* A captured copy is never staged: every replay reads whatever is then at the address. */
    if (stream->capture) {
        model_issue(stream, &work);
        return cudaSuccess;
    }

    const enum memory_kind target = model_memory_kind(work.to, 0),
                           source = model_memory_kind(work.from, 0);

    work.snapshot = source == MEMORY_PAGEABLE && !on_host(target);
    if (work.snapshot && !async)
        model_look_at_stream(stream, model_wait);
    model_issue(stream, &work);
    if ((on_host(source) && on_host(target)) ||
        (!async && (host_can_reach(source) || host_can_reach(target) || on_host(target)))) {
        model_look_at_stream(stream, model_wait);
    } else if (target == MEMORY_PAGEABLE) {
        MODEL_TELL(looking, ());
        model_wait(model_stream_tail(stream));
        MODEL_TELL(happened_to_wait, (stream));
    }
    return cudaSuccess;
}

cudaError_t cudaMemcpy2D(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                         size_t width, size_t height, enum cudaMemcpyKind kind)
{
    return model_result(copy(copy_of(to, to_pitch, from, from_pitch, width, height, kind),
                             cudaStreamLegacy, false));
}

cudaError_t cudaMemcpy2DAsync(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                              size_t width, size_t height, enum cudaMemcpyKind kind,
                              cudaStream_t stream)
{
    return model_result(
        copy(copy_of(to, to_pitch, from, from_pitch, width, height, kind), stream, true));
}

cudaError_t cudaMemcpy(void *to, const void *from, size_t size, enum cudaMemcpyKind kind)
{
    return cudaMemcpy2D(to, size, from, size, size, 1, kind);
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t size, enum cudaMemcpyKind kind,
                            cudaStream_t stream)
{
    return cudaMemcpy2DAsync(to, size, from, size, size, 1, kind, stream);
}

/* A capture refuses the batch and stays valid, so a caller that ignores the error loses it. */
cudaError_t cudaMemcpyBatchAsync(void *const *to, const void *const *from, const size_t *sizes,
                                 size_t count, struct cudaMemcpyAttributes *attributes,
                                 size_t *first_copies, size_t attribute_count, cudaStream_t stream)
{
    cudaStream_t found = model_find_stream(stream);
    cudaError_t error = cudaSuccess;

    if (found && found->capture)
        return model_result(cudaErrorStreamCaptureUnsupported);
    if (found == &model_legacy || !to || !from || !sizes || !attributes || !first_copies ||
        attribute_count == 0 || attribute_count > count || first_copies[0] != 0)
        return model_result(cudaErrorInvalidValue);
    MODEL_TELL(batch, (true));
    for (size_t i = 0, at = 0; i < count && !error; i++) {
        if (at + 1 < attribute_count && first_copies[at + 1] == i)
            at++;
        error = attributes[at].srcAccessOrder == cudaMemcpySrcAccessOrderInvalid
                    ? cudaErrorInvalidValue
                    : cudaMemcpyAsync(to[i], from[i], sizes[i], cudaMemcpyDefault, stream);
        /* The caller may change such a source once the call returns. */
        if (!error && attributes[at].srcAccessOrder == cudaMemcpySrcAccessOrderDuringApiCall &&
            model_memory_kind(from[i], 0) != MEMORY_PAGEABLE)
            model_look_at_stream(found, model_wait);
    }
    MODEL_TELL(batch, (false));
    return model_result(error);
}

cudaError_t cudaMemset2DAsync(void *to, size_t pitch, int value, size_t width, size_t height,
                              cudaStream_t stream)
{
    const struct work set = {.kind = WORK_SET,
                             .to = to,
                             .size = width,
                             .rows = height,
                             .to_pitch = pitch,
                             .value = (unsigned char)value,
                             .value_size = 1};

    if (width == 0 || height == 0)
        return model_result(cudaSuccess);

    const cudaError_t error = model_check_set(&set);

    return model_result(error ? error : model_submit(stream, &set));
}

/* Despite its name, it waits only when the target is memory that the host can reach. */
cudaError_t cudaMemset2D(void *to, size_t pitch, int value, size_t width, size_t height)
{
    const cudaError_t error = cudaMemset2DAsync(to, pitch, value, width, height, cudaStreamLegacy);

    if (!error && host_can_reach(model_memory_kind(to, 0)))
        model_look_at_stream(&model_legacy, model_wait);
    return model_result(error);
}

cudaError_t cudaMemsetAsync(void *to, int value, size_t size, cudaStream_t stream)
{
    return cudaMemset2DAsync(to, size, value, size, 1, stream);
}

cudaError_t cudaMemset(void *to, int value, size_t size)
{
    return cudaMemset2D(to, size, value, size, 1);
}
