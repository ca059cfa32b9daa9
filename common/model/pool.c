/*
 * Stream-ordered allocations, and those of graphs. cudaFreeAsync frees in its own stream's order:
 * the next allocation on that stream may get the block, whatever other streams are doing with it.
 */
#include "block.h"
#include "graph.h"
#include "observe.h"

/* The blocks that may be reusable, the latest to be freed first. */
static struct block *spares;

static void offer(struct block *block)
{
    if (block->spare)
        return;
    block->spare = true;
    block->next_spare = spares;
    spares = block;
}

void model_pool_forget(void)
{
    spares = NULL;
}

void model_pool_detach(cudaStream_t stream)
{
    for (struct block *block = spares; block; block = block->next_spare)
        if (block->freed_on == stream->object.serial)
            block->freed_on = 0;
}

/* A block may be reused once its free is sure to come before the new owner's work. */
static bool reusable(const struct block *block, cudaGraph_t graph, cudaStream_t stream)
{
    const bool same_stream = stream && block->freed_on == stream->object.serial;

    if (block->holders > 0)
        return graph && block->owner == graph->object.serial && same_stream;
    return !block->live && (model_finished(block->freed_at) || (!graph && same_stream));
}

static struct block *take(size_t size, cudaGraph_t graph, cudaStream_t stream)
{
    struct block **link = &spares;

    while (*link && !((*link)->size >= size && reusable(*link, graph, stream)))
        link = &(*link)->next_spare;

    struct block *block = *link ? *link : model_block_new(size, MEMORY_DEVICE);

    if (*link)
        *link = block->next_spare;
    if (block) {
        block->pooled = true;
        block->spare = false;
        block->live = !graph;
        block->owner = graph ? graph->object.serial : 0;
        block->freed_by = block->freed_on = 0;
    }
    return block;
}

static struct work free_of(const struct block *block)
{
    return (struct work){.kind = WORK_FREE, .to = block->base, .size = block->size};
}

cudaError_t model_pool_allocate(struct work *work, size_t size, cudaGraph_t graph,
                                cudaStream_t stream)
{
    const struct block *block = take(size, graph, stream);

    if (!block)
        return cudaErrorMemoryAllocation;
    *work = (struct work){.kind = WORK_ALLOC, .to = block->base, .size = size};
    return cudaSuccess;
}

/* A graph frees on every launch, so it may free only what a graph allocates, and only once. */
cudaError_t model_pool_release(struct work *work, void *pointer, cudaGraph_t graph,
                               cudaStream_t stream)
{
    struct block *block = model_block_at(pointer);
    const uint64_t serial = graph->object.serial;

    if (!block || !block->owner || (block->holders == 0 && !block->live) ||
        block->freed_by == serial || block->freed_by == block->owner ||
        (block->freed_by && serial == block->owner))
        return cudaErrorInvalidValue;
    block->freed_by = serial;
    if (stream && serial == block->owner) {
        block->freed_on = stream->object.serial;
        offer(block);
    }
    *work = free_of(block);
    return cudaSuccess;
}

/* A node's block is gone if the device has been reset. */
void model_hold(const struct work *work, int change)
{
    struct block *block = model_block_at(work->to);

    if (!block || !block->owner)
        return;
    block->holders += (size_t)change;
    if (block->holders == 0) {
        block->freed_on = 0;
        offer(block);
    }
}

bool model_may_launch(cudaGraphExec_t exec)
{
    if (!exec->graph->has_memory)
        return true;

    const uint64_t seen = model_serial();

    /* After a block's first node, the graph itself alternates between allocating and freeing it. */
    FOR_EACH_NODE (node, exec->graph->order) {
        const bool allocates = node->work.kind == WORK_ALLOC;

        if (!allocates && node->work.kind != WORK_FREE)
            continue;

        struct block *block = model_block_at(node->work.to);

        if (!block ||
            (block->mark != seen && (allocates ? block->live && !exec->auto_free : !block->live)))
            return false;
        block->mark = seen;
    }
    return true;
}

void model_launched(const struct work *work, ticket issued)
{
    struct block *block = model_block_at(work->to);

    block->live = work->kind == WORK_ALLOC;
    if (!block->live)
        block->freed_at = issued;
}

static void note_free(struct block *block, uint64_t stream, ticket at)
{
    block->live = false;
    block->freed_on = stream;
    block->freed_at = at;
    if (block->holders == 0)
        offer(block);
}

/* CUDA does not wait here: the caller must know that the block is no longer in use. */
cudaError_t model_pool_free(struct block *block)
{
    const struct work work = free_of(block);

    if (!block->live)
        return cudaErrorInvalidValue;
    MODEL_TELL(freed_at_once, (block->base));
    model_work_run(&work);
    note_free(block, 0, 0);
    return cudaSuccess;
}

/* Off the capturing streams, these two calls are forbidden as cudaMalloc and cudaFree are. */
static cudaError_t use(cudaStream_t *stream)
{
    const cudaError_t error = model_use_stream(stream);

    return error || (*stream)->capture ? error : model_forbidden_during(CAPTURES_STRICT);
}

cudaError_t cudaMallocAsync(void **pointer, size_t size, cudaStream_t stream)
{
    struct work work = {0};
    cudaError_t error = pointer ? use(&stream) : cudaErrorInvalidValue;

    if (error)
        return model_result(error);
    if (size > 0 && !(error = model_pool_allocate(&work, size, stream->capture, stream)))
        model_issue(stream, &work);
    *pointer = work.to;
    return model_result(error);
}

static cudaError_t free_directly(void *pointer, cudaStream_t stream)
{
    struct block *block = model_block_at(pointer);

    if (!block || block->kind != MEMORY_DEVICE || !block->live)
        return cudaErrorInvalidValue;

    const struct work work = free_of(block);

    model_issue(stream, &work);
    block->pooled = true;
    note_free(block, stream->object.serial, stream->last);
    return cudaSuccess;
}

cudaError_t cudaFreeAsync(void *pointer, cudaStream_t stream)
{
    struct work work;
    cudaError_t error = use(&stream);

    if (error || !pointer)
        return model_result(error);
    if (!stream->capture)
        return model_result(free_directly(pointer, stream));
    if (!(error = model_pool_release(&work, pointer, stream->capture, stream)))
        model_issue(stream, &work);
    return model_result(error);
}

cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t *pool, int device)
{
    if (!pool || device != 0)
        return model_result(pool ? cudaErrorInvalidDevice : cudaErrorInvalidValue);
    *pool = (cudaMemPool_t)&spares;
    return model_result(cudaSuccess);
}

/* The pool gives nothing back, so any threshold is met. */
cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, enum cudaMemPoolAttr attribute, void *value)
{
    const bool valid =
        pool == (cudaMemPool_t)&spares && attribute == cudaMemPoolAttrReleaseThreshold && value;

    return model_result(valid ? model_forbidden_during(CAPTURES_STRICT) : cudaErrorInvalidValue);
}
