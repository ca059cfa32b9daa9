/* Asks the driver what a graph holds. */
#include "collector.h"

#include <stdlib.h>
#include <string.h>

void free_shape(struct shape *shape)
{
    free(shape->nodes);
    free(shape->edges);
    free(shape->programmatic);
}

static bool read_edges(CUgraph graph, struct shape *shape)
{
    size_t count = shape->edge_count;
    CUgraphNode *ends = audit_resize(NULL, 2 * count * sizeof(CUgraphNode));
    CUgraphEdgeData *kinds = audit_resize(NULL, count * sizeof *kinds);
    const bool read =
        ends && kinds && MUST(cuGraphGetEdges_v2(graph, ends, ends + count, kinds, &count));
    struct audit_table places = {0};
    for (size_t i = 0; read && i < shape->node_count; i++)
        audit_put(&places, KEY(shape->nodes[i]), i);
    for (size_t i = 0; read && i < count; i++) {
        shape->edges[i] = (struct chain_edge){(uint32_t)audit_get(&places, KEY(ends[i])),
                                              (uint32_t)audit_get(&places, KEY(ends[count + i]))};
        shape->programmatic[i] = kinds[i].type == CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC;
    }
    free(places.entries);
    free(kinds);
    free(ends);
    return read;
}

bool read_shape(CUgraph graph, struct shape *shape)
{
    *shape = (struct shape){0};
    if (TRY(cuGraphGetNodes(graph, NULL, &shape->node_count)) != 0 ||
        !MUST(cuGraphGetEdges_v2(graph, NULL, NULL, NULL, &shape->edge_count)))
        return false;
    shape->nodes = audit_resize(NULL, shape->node_count * sizeof(CUgraphNode));
    shape->edges = audit_resize(NULL, shape->edge_count * sizeof *shape->edges);
    shape->programmatic = audit_resize(NULL, shape->edge_count * sizeof *shape->programmatic);
    return shape->nodes && shape->edges && shape->programmatic &&
           (!shape->node_count || MUST(cuGraphGetNodes(graph, shape->nodes, &shape->node_count))) &&
           (!shape->edge_count || read_edges(graph, shape));
}

char *read_arguments(CUfunction function, void **pointers, void **extra)
{
    const char *buffer = NULL;
    size_t buffer_size = 0, offset, size;
    for (; !pointers && extra && *extra != CU_LAUNCH_PARAM_END; extra += 2) {
        if (KEY(*extra) == CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT)
            buffer = extra[1];
        else if (KEY(*extra) == CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT)
            buffer_size = *(const size_t *)extra[1];
    }
    char *arguments = audit_add_argument(NULL, "", 0);
    for (size_t i = 0; TRY(cuFuncGetParamInfo(function, i, &offset, &size)) == 0; i++) {
        if (pointers)
            arguments = audit_add_argument(arguments, pointers[i], size);
        else if (buffer && offset < buffer_size)
            arguments =
                audit_add_argument(arguments, buffer + offset,
                                   size < buffer_size - offset ? size : buffer_size - offset);
    }
    return arguments;
}

struct task opaque_task(const char *what)
{
    if (!audit_settings.order)
        audit_once("unseen what %s touches", what);
    return (struct task){.kind = TASK_OPAQUE, .name = audit_text(what)};
}

struct node kernel_node(const CUDA_KERNEL_NODE_PARAMS *kernel)
{
    CUfunction function = kernel->func;
    CUmodule module;
    const char *name;
    if (!function || TRY(cuFuncGetModule(&module, function)) != 0) /* it is given as a CUkernel */
        TRY(cuKernelGetFunction(&function, function ? (CUkernel)function : kernel->kern));
    if (!MUST(cuFuncGetModule(&module, function)) || !MUST(cuFuncGetName(&name, function)))
        return (struct node){.task = opaque_task("a kernel with no name"), .may_wait = true};
    const struct task task = {.kind = TASK_KERNEL,
                              .name = audit_text(name),
                              .grid = {kernel->gridDimX, kernel->gridDimY, kernel->gridDimZ},
                              .block = {kernel->blockDimX, kernel->blockDimY, kernel->blockDimZ},
                              .arguments =
                                  read_arguments(function, kernel->kernelParams, kernel->extra)};
    return (struct node){
        .task = task,
        .symbol = name,
        .saved = {.cubin = cubin_of(module), .shared_bytes = kernel->sharedMemBytes},
        .may_wait = is_collective(name) || traits_of_kernel(module, name).polls};
}

static struct node read_task(CUgraphNode handle, CUgraphNodeType type, CUgraph *child)
{
    union {
        CUDA_KERNEL_NODE_PARAMS kernel;
        CUDA_MEMCPY3D copy;
        CUDA_MEMSET_NODE_PARAMS memset;
        CUDA_MEM_ALLOC_NODE_PARAMS block;
        CUdeviceptr address;
    } its;
    memset(&its, 0, sizeof its);
    struct node node = {.task.kind = TASK_EMPTY};
    if (type == CU_GRAPH_NODE_TYPE_KERNEL &&
        MUST(cuGraphKernelNodeGetParams_v2(handle, &its.kernel)))
        node = kernel_node(&its.kernel);
    else if (type == CU_GRAPH_NODE_TYPE_MEMCPY &&
             MUST(cuGraphMemcpyNodeGetParams(handle, &its.copy)))
        node.task = copy_task(&its.copy);
    else if (type == CU_GRAPH_NODE_TYPE_MEMSET &&
             MUST(cuGraphMemsetNodeGetParams(handle, &its.memset)))
        node =
            (struct node){memset_task(&its.memset), .saved.element_size = its.memset.elementSize};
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
        node = (struct node){.task = opaque_task("a semaphore or a memory operation"),
                             .may_wait = true};
    return node;
}

static void read_attributes(CUgraphNode handle, struct saved_node *saved)
{
    CUlaunchAttributeValue value = {0};
    if (TRY(cuGraphKernelNodeGetAttribute(handle, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, &value)) ==
        0)
        memcpy(saved->cluster, &value.clusterDim, sizeof saved->cluster);
    if (TRY(cuGraphKernelNodeGetAttribute(handle, CU_LAUNCH_ATTRIBUTE_COOPERATIVE, &value)) == 0)
        saved->cooperative = value.cooperative;
}

struct node read_node(CUgraphNode handle, CUgraph *child)
{
    CUgraphNodeType type = CU_GRAPH_NODE_TYPE_EMPTY;
    *child = NULL;
    MUST(cuGraphNodeGetType(handle, &type));
    struct node node = read_task(handle, type, child);
    if (node.saved.cubin)
        read_attributes(handle, &node.saved);
    node.handle = handle;
    node.task.location = location_of_node(handle);
    return node;
}
