#include "direct_call.h"

#include "audit/collect/gpu/driver_memory.h"

#include <stdlib.h>
#include <string.h>

/* What follows the prefix in the call's name, or NULL if that starts in another way. */
static const char *name_after(const char *prefix)
{
    return strncmp(call.name, prefix, strlen(prefix)) == 0 ? call.name + strlen(prefix) : NULL;
}

static bool is_launch(void)
{
    return name_after("cuLaunchKernel") || name_after("cuLaunchCooperativeKernel");
}

bool is_direct_work(void)
{
    return is_launch() || name_after("cuMemset") ||
           (name_after("cuMemcpy") && !strstr(call.name, "Batch"));
}

static struct graph_node read_plain_launch(void)
{
    const cuLaunchKernel_params *launch = call.parameters; /* a cooperative one lacks `extra` */
    const bool cooperative = name_after("cuLaunchCooperative");
    struct graph_node node =
        kernel_node(&(CUDA_KERNEL_NODE_PARAMS){.func = launch->f,
                                               .sharedMemBytes = launch->sharedMemBytes,
                                               .kernelParams = launch->kernelParams,
                                               .extra = cooperative ? NULL : launch->extra});
    node.cooperative = cooperative;
    return node;
}

static struct graph_node read_extended_launch(void)
{
    const cuLaunchKernelEx_params *launch = call.parameters;
    const CUlaunchConfig *config = launch->config;
    struct graph_node node =
        kernel_node(&(CUDA_KERNEL_NODE_PARAMS){.func = launch->f,
                                               .sharedMemBytes = config->sharedMemBytes,
                                               .kernelParams = launch->kernelParams,
                                               .extra = launch->extra});
    for (unsigned i = 0; config->attrs && i < config->numAttrs; i++) {
        const CUlaunchAttribute *attribute = &config->attrs[i];
        if (attribute->id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION)
            memcpy(node.cluster, &attribute->value.clusterDim, sizeof node.cluster);
        if (attribute->id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE)
            node.cooperative = attribute->value.cooperative;
    }
    return node;
}

/* Every form takes the target first, and has its elements' bits in its name. */
static struct graph_node read_memset(void)
{
    const char *bits = name_after(name_after("cuMemsetD2D") ? "cuMemsetD2D" : "cuMemsetD");
    const cuMemsetD8_v2_params *memset = call.parameters;
    return (struct graph_node){{.kind = TASK_MEMSET, .to.address = memset->dstDevice},
                               .element_size = bits ? (uint32_t)strtoul(bits, NULL, 10) / 8 : 1};
}

/* Every form takes the target, the source and the size. */
static struct task read_flat_copy(CUmemorytype from, CUmemorytype to)
{
    const cuMemcpy_params *copy = call.parameters;
    return copy_task(&(CUDA_MEMCPY3D){.srcMemoryType = from,
                                      .srcDevice = copy->src,
                                      .dstMemoryType = to,
                                      .dstDevice = copy->dst,
                                      .WidthInBytes = copy->ByteCount});
}

static struct task read_copy_of_rows(void)
{
    const CUDA_MEMCPY2D *copy = ((const cuMemcpy2D_v2_params *)call.parameters)->pCopy;
    return copy_task(&(CUDA_MEMCPY3D){.srcXInBytes = copy->srcXInBytes,
                                      .srcY = copy->srcY,
                                      .srcMemoryType = copy->srcMemoryType,
                                      .srcHost = copy->srcHost,
                                      .srcDevice = copy->srcDevice,
                                      .srcPitch = copy->srcPitch,
                                      .dstXInBytes = copy->dstXInBytes,
                                      .dstY = copy->dstY,
                                      .dstMemoryType = copy->dstMemoryType,
                                      .dstHost = copy->dstHost,
                                      .dstDevice = copy->dstDevice,
                                      .dstPitch = copy->dstPitch,
                                      .WidthInBytes = copy->WidthInBytes,
                                      .Height = copy->Height});
}

static struct task read_copy(void)
{
    const CUmemorytype device = CU_MEMORYTYPE_DEVICE, any = CU_MEMORYTYPE_UNIFIED;
    if (strstr(call.name, "Peer"))
        return (struct task){.kind = TASK_EMPTY};
    if (name_after("cuMemcpy2D"))
        return read_copy_of_rows();
    if (name_after("cuMemcpy3D"))
        return copy_task(((const cuMemcpy3D_v2_params *)call.parameters)->pCopy);
    if (strstr(call.name, "toA") || strstr(call.name, "Ato"))
        return (struct task){.kind = TASK_EMPTY};
    return read_flat_copy(strstr(call.name, "Dto") ? device : any,
                          strstr(call.name, "toD") ? device : any);
}

struct graph_node read_direct_call(void)
{
    if (name_after("cuLaunchKernelEx"))
        return read_extended_launch();
    if (is_launch())
        return read_plain_launch();
    return name_after("cuMemset") ? read_memset() : (struct graph_node){.task = read_copy()};
}
