/*
 * Stands between the survey and the CPU model, and commits the fault that FAULT names.
 * With any fault or none, it aborts on a call that has faulted a real device, or follows an error.
 */
#include <cuda_runtime_api.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker gives the names */
#define WRAP(name, ...)                                                                            \
    cudaError_t __real_##name(__VA_ARGS__);                                                        \
    cudaError_t __wrap_##name(__VA_ARGS__);                                                        \
    cudaError_t __wrap_##name(__VA_ARGS__)
#define REAL(name) __real_##name

/* A change of any kind: ignored, refused, or passed on. */
#define CHANGE(call)                                                                               \
    (fault("ignores") ? cudaSuccess : fault("refuses") ? cudaErrorInvalidValue : (call))

/* Of the latest executable graph. */
static cudaGraph_t its_graph;
static bool used;
static int launches, put_off;
static cudaGraphExec_t put_off_exec;
static cudaStream_t put_off_stream;

static void *last_block;
static bool device_failed;

static bool fault(const char *name)
{
    const char *chosen = getenv("FAULT");
    return chosen && strcmp(chosen, name) == 0;
}

static bool is_memset(cudaGraphNode_t node)
{
    enum cudaGraphNodeType type;
    return cudaGraphNodeGetType(node, &type) == cudaSuccess && type == cudaGraphNodeTypeMemset;
}

WRAP(cudaGraphInstantiateWithFlags, cudaGraphExec_t *exec, cudaGraph_t graph,
     unsigned long long flags)
{
    if (device_failed)
        abort();
    its_graph = graph;
    used = false;
    launches = 0;
    return REAL(cudaGraphInstantiateWithFlags)(exec, graph, flags);
}

WRAP(cudaGraphUpload, cudaGraphExec_t exec, cudaStream_t stream)
{
    used = true;
    return REAL(cudaGraphUpload)(exec, stream);
}

WRAP(cudaGraphLaunch, cudaGraphExec_t exec, cudaStream_t stream)
{
    used = true;
    if (++launches == 3 && fault("loses-a-launch"))
        return cudaSuccess;
    if (fault("reads-parameters-late")) {
        put_off++, put_off_exec = exec, put_off_stream = stream;
        return cudaSuccess;
    }
    if (fault("overlaps-launches"))
        REAL(cudaGraphInstantiateWithFlags)(&exec, its_graph, 0);
    const cudaError_t error = REAL(cudaGraphLaunch)(exec, stream);
    return !error && fault("frees-early") ? cudaMemsetAsync(last_block, 0, 4, stream) : error;
}

WRAP(cudaDeviceSynchronize, void)
{
    for (; put_off > 0; put_off--)
        REAL(cudaGraphLaunch)(put_off_exec, put_off_stream);
    return REAL(cudaDeviceSynchronize)();
}

WRAP(cudaStreamSynchronize, cudaStream_t stream)
{
    return device_failed ? cudaErrorLaunchFailure : REAL(cudaStreamSynchronize)(stream);
}

WRAP(cudaGraphExecUpdate, cudaGraphExec_t exec, cudaGraph_t graph,
     cudaGraphExecUpdateResultInfo *info)
{
    if (used && fault("ignores-update-once-used"))
        return cudaSuccess;
    return CHANGE(REAL(cudaGraphExecUpdate)(exec, graph, info));
}

WRAP(cudaGraphExecKernelNodeSetParams, cudaGraphExec_t exec, cudaGraphNode_t node,
     const struct cudaKernelNodeParams *given)
{
    struct cudaKernelNodeParams parameters = *given, old;
    if (fault("keeps-block") && cudaGraphKernelNodeGetParams(node, &old) == cudaSuccess)
        parameters.blockDim = old.blockDim;
    return CHANGE(REAL(cudaGraphExecKernelNodeSetParams)(exec, node, &parameters));
}

WRAP(cudaGraphExecMemcpyNodeSetParams1D, cudaGraphExec_t exec, cudaGraphNode_t node, void *to,
     const void *from, size_t size, enum cudaMemcpyKind kind)
{
    device_failed = fault("fails-in-a-copy");
    if (device_failed)
        return cudaErrorLaunchFailure;
    return CHANGE(REAL(cudaGraphExecMemcpyNodeSetParams1D)(exec, node, to, from, size, kind));
}

WRAP(cudaGraphExecMemsetNodeSetParams, cudaGraphExec_t exec, cudaGraphNode_t node,
     const struct cudaMemsetParams *parameters)
{
    return CHANGE(REAL(cudaGraphExecMemsetNodeSetParams)(exec, node, parameters));
}

WRAP(cudaGraphExecChildGraphNodeSetParams, cudaGraphExec_t exec, cudaGraphNode_t node,
     cudaGraph_t child)
{
    return CHANGE(REAL(cudaGraphExecChildGraphNodeSetParams)(exec, node, child));
}

WRAP(cudaGraphNodeSetEnabled, cudaGraphExec_t exec, cudaGraphNode_t node, unsigned enabled)
{
    if (is_memset(node) && (enabled || used))
        abort();
    return fault("ignores") ? cudaSuccess : REAL(cudaGraphNodeSetEnabled)(exec, node, enabled);
}

WRAP(cudaGraphAddKernelNode, MODEL_NEW_NODE, const struct cudaKernelNodeParams *parameters)
{
    if (count == 1 && fault("forgets-order-after-memset") && is_memset(*after))
        count = 0;
    return REAL(cudaGraphAddKernelNode)(node, graph, after, count, parameters);
}

WRAP(cudaGraphAddMemAllocNode, MODEL_NEW_NODE, struct cudaMemAllocNodeParams *parameters)
{
    if (fault("has-one-block")) {
        if (!last_block)
            cudaMalloc(&last_block, parameters->bytesize);
        parameters->dptr = last_block;
        return cudaGraphAddEmptyNode(node, graph, after, count);
    }
    const cudaError_t error = REAL(cudaGraphAddMemAllocNode)(node, graph, after, count, parameters);
    last_block = parameters->dptr;
    return error;
}

WRAP(cudaGraphAddMemFreeNode, MODEL_NEW_NODE, void *block)
{
    return fault("has-one-block") ? cudaGraphAddEmptyNode(node, graph, after, count)
                                  : REAL(cudaGraphAddMemFreeNode)(node, graph, after, count, block);
}
/* NOLINTEND(bugprone-reserved-identifier) */
