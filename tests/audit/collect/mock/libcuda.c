/* A driver that can only describe the graphs of mock.h, and say whether it is busy or full. */
#include "mock.h"

#include <stdio.h>
#include <string.h>

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

CUresult cuGraphGetNodes(CUgraph graph, CUgraphNode *nodes, size_t *count)
{
    for (size_t i = 0; nodes && i < graph->count; i++) {
        nodes[i] = &graph->nodes[i];
        nodes[i]->graph = graph;
    }
    *count = graph->count;
    return CUDA_SUCCESS;
}

CUresult cuGraphNodeGetType(CUgraphNode node, CUgraphNodeType *type)
{
    *type = node->type;
    return CUDA_SUCCESS;
}

CUresult cuGraphNodeGetDependencies_v2(CUgraphNode node, CUgraphNode *earlier,
                                       CUgraphEdgeData *kinds, size_t *count)
{
    for (size_t i = 0; earlier && i < node->dependency_count; i++) {
        earlier[i] = &node->graph->nodes[node->dependencies[i]];
        kinds[i] = (CUgraphEdgeData){0};
    }
    *count = node->dependency_count;
    return CUDA_SUCCESS;
}

CUresult cuGraphGetEdges_v2(CUgraph graph, CUgraphNode *from, CUgraphNode *to,
                            CUgraphEdgeData *kinds, size_t *count)
{
    *count = 0;
    for (CUgraphNode node = graph->nodes; node < graph->nodes + graph->count; node++) {
        for (size_t i = 0; i < node->dependency_count; i++, ++*count) {
            if (!from)
                continue;
            from[*count] = &graph->nodes[node->dependencies[i]];
            to[*count] = node;
            kinds[*count] = (CUgraphEdgeData){.from_port = node->from_port};
        }
    }
    return CUDA_SUCCESS;
}

CUresult cuGraphNodeFindInClone(CUgraphNode *copy, CUgraphNode node, CUgraph clone)
{
    *copy = &clone->nodes[node - node->graph->nodes];
    return CUDA_SUCCESS;
}

struct mock_gpu mock_gpu = {.free_bytes = (size_t)1 << 30};

CUresult cuMemGetInfo_v2(size_t *available, size_t *total)
{
    *available = *total = mock_gpu.free_bytes;
    return CUDA_SUCCESS;
}

CUresult cuMemAlloc_v2(CUdeviceptr *address, size_t size)
{
    *address = (CUdeviceptr)size << 12;
    return CUDA_SUCCESS;
}

CUresult cuMemFree_v2(CUdeviceptr address)
{
    (void)address;
    printf("free ");
    return CUDA_SUCCESS;
}

/* All of its memory holds zeros. */
CUresult cuMemcpyDtoHAsync_v2(void *to, CUdeviceptr from, size_t size, CUstream stream)
{
    (void)from, (void)stream;
    memset(to, 0, size);
    return CUDA_SUCCESS;
}

static _Thread_local bool covers_context; /* the latest event that this thread recorded */

CUresult cuEventRecord(CUevent event, CUstream stream)
{
    (void)event, (void)stream;
    covers_context = false;
    return CUDA_SUCCESS;
}

#if CUDA_VERSION < 12050
CUresult cuCtxRecordEvent(CUcontext context, CUevent event);
#endif

CUresult cuCtxRecordEvent(CUcontext context, CUevent event)
{
    (void)context, (void)event;
    covers_context = true;
    if (mock_gpu.on_idle_check)
        mock_gpu.on_idle_check();
    return CUDA_SUCCESS;
}

CUresult cuEventQuery(CUevent event)
{
    (void)event;
    return covers_context && mock_gpu.is_busy ? CUDA_ERROR_NOT_READY : CUDA_SUCCESS;
}

/* These say what `reorder` adds. */

CUresult cuGraphAddKernelNode_v2(CUgraphNode *node, CUgraph graph, const CUgraphNode *earlier,
                                 size_t count, const CUDA_KERNEL_NODE_PARAMS *kernel)
{
    static struct CUgraphNode_st added;
    (void)graph, (void)earlier, (void)count, (void)kernel;
    *node = &added;
    printf("+node ");
    return CUDA_SUCCESS;
}

CUresult cuGraphDestroyNode(CUgraphNode node)
{
    (void)node;
    printf("-node ");
    return CUDA_SUCCESS;
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
