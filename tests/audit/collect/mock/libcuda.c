/* A driver that can only describe the graphs of mock.h. */
#include "mock.h"

#include <stdio.h>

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
