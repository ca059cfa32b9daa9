#include "nodes.h"

#include "captures.h"
#include "driver_memory.h"
#include "kernel_names.h"
#include "modules.h"

#include <stdlib.h>
#include <string.h>

void free_shape(struct graph_shape *shape)
{
    free(shape->nodes);
    free(shape->edges);
}

static bool read_edges(CUgraph graph, struct graph_shape *shape)
{
    size_t count = shape->edge_count;
    CUgraphNode *ends = audit_resize(NULL, 2 * count * sizeof(CUgraphNode));
    CUgraphEdgeData *kinds = audit_resize(NULL, count * sizeof *kinds);
    const bool read =
        ends && kinds && MUST(cuGraphGetEdges_v2(graph, ends, ends + count, kinds, &count));
    struct hash_table indices = {0};
    for (size_t i = 0; read && i < shape->node_count; i++)
        audit_put(&indices, KEY(shape->nodes[i]), i);
    for (size_t i = 0; read && i < count; i++) {
        const bool programmatic = kinds[i].type == CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC;
        shape->edges[i] = (struct graph_edge){
            (uint32_t)audit_table_get(&indices, KEY(ends[i])),
            (uint32_t)audit_table_get(&indices, KEY(ends[count + i])), programmatic,
            !programmatic && kinds[i].from_port == CU_GRAPH_KERNEL_NODE_PORT_LAUNCH_ORDER};
    }
    audit_table_free(&indices);
    free(kinds);
    free(ends);
    return read;
}

bool read_shape(CUgraph graph, struct graph_shape *shape)
{
    *shape = (struct graph_shape){0};
    if (TRY(cuGraphGetNodes(graph, NULL, &shape->node_count)) != 0 ||
        !MUST(cuGraphGetEdges_v2(graph, NULL, NULL, NULL, &shape->edge_count)))
        return false;
    shape->nodes = audit_resize(NULL, shape->node_count * sizeof(CUgraphNode));
    shape->edges = audit_resize(NULL, shape->edge_count * sizeof *shape->edges);

    return shape->nodes && shape->edges &&
           (!shape->node_count || MUST(cuGraphGetNodes(graph, shape->nodes, &shape->node_count))) &&
           (!shape->edge_count || read_edges(graph, shape));
}

void free_node(const struct graph_node *node)
{
    free((char *)node->task.arguments);
    free(node->implied.items);
}

struct graph_node kernel_node(const CUDA_KERNEL_NODE_PARAMS *kernel)
{
    CUfunction function = kernel->func;
    CUmodule module;
    const char *name;
    if (!function || TRY(cuFuncGetModule(&module, function)) != 0) /* it is given as a CUkernel */
        TRY(cuKernelGetFunction(&function, function ? (CUkernel)function : kernel->kern));
    if (!MUST(cuFuncGetModule(&module, function)) || !MUST(cuFuncGetName(&name, function)))
        return (struct graph_node){.task = opaque_task("a kernel with no name"), .may_wait = true};
    struct graph_node node = {
        .task = {.kind = TASK_KERNEL,
                 .name = name_of_kernel(module, name),
                 .grid = {kernel->gridDimX, kernel->gridDimY, kernel->gridDimZ},
                 .block = {kernel->blockDimX, kernel->blockDimY, kernel->blockDimZ}},
        .symbol = name,
        .module = module,
        .shared_bytes = kernel->sharedMemBytes,
        .may_wait = is_collective(name) || traits_of_kernel(module, name)->polls};
    read_arguments(
        (struct kernel_call){module, function, name, kernel->kernelParams, kernel->extra},
        &node.task, audit_settings.order ? NULL : &node.implied);
    return node;
}

static struct graph_node read_task(CUgraphNode handle, CUgraphNodeType type, CUgraph *child)
{
    union {
        CUDA_KERNEL_NODE_PARAMS kernel;
        CUDA_MEMCPY3D copy;
        CUDA_MEMSET_NODE_PARAMS memset;
        CUDA_MEM_ALLOC_NODE_PARAMS block;
        CUdeviceptr address;
    } its;
    memset(&its, 0, sizeof its);
    struct graph_node node = {.task.kind = TASK_EMPTY};
    if (type == CU_GRAPH_NODE_TYPE_KERNEL &&
        MUST(cuGraphKernelNodeGetParams_v2(handle, &its.kernel)))
        node = kernel_node(&its.kernel);
    else if (type == CU_GRAPH_NODE_TYPE_MEMCPY &&
             MUST(cuGraphMemcpyNodeGetParams(handle, &its.copy)))
        node.task = copy_task(&its.copy);
    else if (type == CU_GRAPH_NODE_TYPE_MEMSET &&
             MUST(cuGraphMemsetNodeGetParams(handle, &its.memset)))
        node =
            (struct graph_node){memset_task(&its.memset), .element_size = its.memset.elementSize};
    else if (type == CU_GRAPH_NODE_TYPE_MEM_ALLOC &&
             MUST(cuGraphMemAllocNodeGetParams(handle, &its.block)))
        node.task =
            (struct task){.kind = TASK_ALLOC, .to = {its.block.dptr, its.block.bytesize, 1, 0}};
    else if (type == CU_GRAPH_NODE_TYPE_MEM_FREE &&
             MUST(cuGraphMemFreeNodeGetParams(handle, &its.address)))
        node.task = (struct task){.kind = TASK_FREE, .to = {its.address, 0, 1, 0}};
    else if (type == CU_GRAPH_NODE_TYPE_EVENT_RECORD &&
             MUST(cuGraphEventRecordNodeGetEvent(handle, &node.event)))
        node.task.kind = TASK_RECORD;
    else if (type == CU_GRAPH_NODE_TYPE_WAIT_EVENT &&
             MUST(cuGraphEventWaitNodeGetEvent(handle, &node.event)))
        node.task.kind = TASK_WAIT;
    else if (type == CU_GRAPH_NODE_TYPE_GRAPH)
        MUST(cuGraphChildGraphNodeGetGraph(handle, child));
    else if (type == CU_GRAPH_NODE_TYPE_HOST)
        node.task.kind = TASK_HOST;
    else if (type == CU_GRAPH_NODE_TYPE_CONDITIONAL)
        node.task = opaque_task("a conditional node");
    else if (type != CU_GRAPH_NODE_TYPE_EMPTY)
        node = (struct graph_node){.task = opaque_task("a semaphore or a memory operation"),
                                   .may_wait = true};
    return node;
}

static void read_attributes(CUgraphNode handle, struct graph_node *node)
{
    CUlaunchAttributeValue value = {0};
    if (TRY(cuGraphKernelNodeGetAttribute(handle, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, &value)) ==
        0)
        memcpy(node->cluster, &value.clusterDim, sizeof node->cluster);
    if (TRY(cuGraphKernelNodeGetAttribute(handle, CU_LAUNCH_ATTRIBUTE_COOPERATIVE, &value)) == 0)
        node->cooperative = value.cooperative;
}

struct graph_node read_node(CUgraphNode handle, CUgraph *child)
{
    CUgraphNodeType type = CU_GRAPH_NODE_TYPE_EMPTY;
    *child = NULL;
    MUST(cuGraphNodeGetType(handle, &type));
    struct graph_node node = read_task(handle, type, child);
    if (node.module)
        read_attributes(handle, &node);
    if (node.task.kind == TASK_ALLOC)
        note_stream_ordered(node.task.to.address);
    node.handle = handle;
    node.task.location = location_of_node(handle);
    node.task.range = range_of_node(handle);
    return node;
}
