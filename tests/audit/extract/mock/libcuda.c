/*
 * A mock of the CUDA driver, with the calls that a replayer makes. It shows that the replayer's
 * logic is right, and nothing about any GPU. These variables make it misbehave:
 *   MOCK_NO_GPU; MOCK_SM=80;
 *   MOCK_TAKEN=N    the first N attempts do not get their addresses
 *   MOCK_DROP=NAME  graphs skip that kernel
 * Under the audit, it records its kernels as the collector would.
 */
#ifndef _DEFAULT_SOURCE
#define _DEFAULT_SOURCE /* for anonymous mappings */
#endif

#include "kernels.h"

#include <cuda.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,misc-unused-parameters) */

enum { MAX_NODES = 16, GRANULE = 2 << 20 };

static struct CUgraphNode_st {
    const char *kernel;
    CUdeviceptr to, from; /* a memset has no `from` */
    size_t width, rows, to_pitch, from_pitch, element_size;
    uint32_t value;
    bool after[MAX_NODES];
} graph[MAX_NODES];
static size_t node_count;
static bool capturing, has_context;
static uint32_t factor; /* the one __constant__ variable */

/* A stream is held from a host function on, or from a wait for a held one, until it is waited for.
 */
static struct CUstream_st {
    bool held;
} streams[2], *recorded_in;
static struct CUgraphNode_st held_nodes[MAX_NODES];
static size_t stream_count, held_count;

static long setting(const char *name, long otherwise)
{
    const char *value = getenv(name);
    return value ? strtol(value, NULL, 10) : otherwise;
}

static void record_kernel(const struct CUgraphNode_st *node)
{
    static int op;
    char path[4096];
    snprintf(path, sizeof path, "%s/1.part", getenv("WRONGROWS_AUDIT"));
    FILE *part = fopen(path, "a");
    if (!part)
        abort();
    if (!op++)
        fputs("process gpu replay\ndevice 1 Mock GPU\nstream 1 1 non-blocking\ntext 1 k\n", part);
    fprintf(part, "op %d 1 1 0 kernel 1 1 1 1 1 1 1 full -\n", op);
    fprintf(part, "touch %d 0 read %" PRIx64 " %d 1 %d\nseen %d 0 whole plain\n", op,
            input_of(node->kernel, node->from), BYTES, BYTES, op);
    fclose(part);
}

static void perform(const struct CUgraphNode_st *node)
{
    if (node->kernel && getenv("WRONGROWS_AUDIT"))
        record_kernel(node);
    if (node->kernel)
        run_kernel(node->kernel, node->to, node->from, factor);
    for (size_t row = 0; row < node->rows; row++) {
        char *to = (char *)words_at(node->to + row * node->to_pitch);
        if (node->from)
            memmove(to, words_at(node->from + row * node->from_pitch), node->width);
        for (size_t i = 0; !node->from && i < node->width; i++)
            memcpy(to + i * node->element_size, &node->value, node->element_size);
    }
}

static CUresult issue(CUstream stream, struct CUgraphNode_st node)
{
    if (stream->held) {
        held_nodes[held_count++] = node;
        return CUDA_SUCCESS;
    }
    if (!capturing) {
        perform(&node);
        return CUDA_SUCCESS;
    }
    if (node_count == MAX_NODES)
        return CUDA_ERROR_OUT_OF_MEMORY;
    if (node_count)
        node.after[node_count - 1] = true;
    graph[node_count++] = node;
    return CUDA_SUCCESS;
}

CUresult cuStreamSynchronize(CUstream stream)
{
    if (!stream->held)
        return CUDA_SUCCESS;
    for (size_t i = 0; i < held_count; i++)
        perform(&held_nodes[i]);
    held_count = 0;
    memset(streams, 0, sizeof streams);
    return CUDA_SUCCESS;
}

CUresult cuModuleGetGlobal(CUdeviceptr *address, size_t *size, CUmodule module, const char *name)
{
    *address = (uintptr_t)&factor;
    return strcmp(name, "factor") == 0 ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}

/* Later nodes go first where they may. A programmatic edge holds nothing back. */
CUresult cuGraphLaunch(CUgraphExec exec, CUstream stream)
{
    const char *dropped = getenv("MOCK_DROP");
    bool done[MAX_NODES] = {false};
    for (size_t step = 0; step < node_count; step++) {
        size_t next = MAX_NODES;
        for (size_t i = 0; i < node_count; i++) {
            bool ready = !done[i];
            for (size_t other = 0; other < node_count; other++)
                ready &= done[other] || !graph[i].after[other];
            next = ready ? i : next;
        }
        if (next == MAX_NODES)
            return CUDA_ERROR_INVALID_VALUE;
        if (!dropped || !graph[next].kernel || strcmp(dropped, graph[next].kernel) != 0)
            perform(&graph[next]);
        done[next] = true;
    }
    return CUDA_SUCCESS;
}

CUresult cuGraphAddDependencies_v2(CUgraph handle, const CUgraphNode *from, const CUgraphNode *to,
                                   const CUgraphEdgeData *kind, size_t count)
{
    if ((*to)->after[*from - graph])
        return CUDA_ERROR_INVALID_VALUE;
    (*to)->after[*from - graph] = !kind;
    return CUDA_SUCCESS;
}

CUresult cuGraphRemoveDependencies_v2(CUgraph handle, const CUgraphNode *from,
                                      const CUgraphNode *to, const CUgraphEdgeData *kind,
                                      size_t count)
{
    if (!(*to)->after[*from - graph])
        return CUDA_ERROR_INVALID_VALUE;
    (*to)->after[*from - graph] = false;
    return CUDA_SUCCESS;
}

CUresult cuStreamGetCaptureInfo_v3(CUstream stream, CUstreamCaptureStatus *status, cuuint64_t *id,
                                   CUgraph *handle, const CUgraphNode **latest,
                                   const CUgraphEdgeData **kinds, size_t *count)
{
    static CUgraphNode last;
    last = &graph[node_count - 1];
    *latest = &last;
    return CUDA_SUCCESS;
}

CUresult cuLaunchKernelEx(const CUlaunchConfig *config, CUfunction function, void **arguments,
                          void **extra)
{
    struct CUgraphNode_st node = {.kernel = (const char *)function};
    memcpy(&node.to, arguments[0], sizeof node.to);
    memcpy(&node.from, arguments[1], sizeof node.from);
    const bool as_saved = config->gridDimX == 2 && config->blockDimX == WORDS / 2 &&
                          config->sharedMemBytes == 64 && config->numAttrs == 1 &&
                          config->attrs->value.clusterDim.x == 2;
    return as_saved ? issue(config->hStream, node) : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream)
{
    return issue(stream, (struct CUgraphNode_st){.to = to, .from = from, .width = size, .rows = 1});
}

CUresult cuMemcpy2DAsync(const CUDA_MEMCPY2D *copy, CUstream stream)
{
    return issue(stream, (struct CUgraphNode_st){NULL, copy->dstDevice, copy->srcDevice,
                                                 copy->WidthInBytes, copy->Height, copy->dstPitch,
                                                 .from_pitch = copy->srcPitch});
}

#define MEMSET(name, type)                                                                         \
    CUresult name(CUdeviceptr to, size_t pitch, type value, size_t width, size_t rows,             \
                  CUstream stream)                                                                 \
    {                                                                                              \
        return issue(stream, (struct CUgraphNode_st){NULL, to, 0, width, rows, pitch, 0,           \
                                                     sizeof value, .value = value});               \
    }
MEMSET(cuMemsetD2D8Async, unsigned char)
MEMSET(cuMemsetD2D16Async, unsigned short)
MEMSET(cuMemsetD2D32Async, unsigned)

/* As on a GPU, the address is a hint, and is of no use once there is a context. */
CUresult cuMemAddressReserve(CUdeviceptr *got, size_t size, size_t alignment, CUdeviceptr address,
                             unsigned long long flags)
{
    const bool taken = has_context || setting("REPLAY_ATTEMPT", 1) <= setting("MOCK_TAKEN", 0);
    *got = (uintptr_t)mmap(taken ? NULL : words_at(address), size, PROT_NONE,
                           MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return CUDA_SUCCESS;
}

CUresult cuMemSetAccess(CUdeviceptr address, size_t size, const CUmemAccessDesc *access,
                        size_t count)
{
    return (address | size) % GRANULE || mprotect(words_at(address), size, PROT_READ | PROT_WRITE)
               ? CUDA_ERROR_INVALID_VALUE
               : CUDA_SUCCESS;
}

/* A mock cubin is a text that lists its kernels. */
CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name)
{
    *function = (CUfunction)name;
    return strstr((const char *)module, name) ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}

CUresult cuInit(unsigned flags)
{
    return getenv("MOCK_NO_GPU") ? CUDA_ERROR_NO_DEVICE : CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device)
{
    const int sm = (int)setting("MOCK_SM", 90);
    *value = attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR ? sm / 10 : sm % 10;
    return CUDA_SUCCESS;
}

/* clang-format off */
#define DOES(statement) { statement; return CUDA_SUCCESS; }
CUresult cuGetErrorName(CUresult result, const char **name) DOES(*name = "a mock error")
CUresult cuDriverGetVersion(int *version) DOES(*version = 0)
CUresult cuDeviceGet(CUdevice *device, int number) DOES(*device = number)
CUresult cuDeviceGetName(char *name, int size, CUdevice device) DOES(snprintf(name, (size_t)size, "Mock GPU"))
CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) DOES(has_context = true)
CUresult cuCtxSetCurrent(CUcontext context) DOES()
CUresult cuCtxSynchronize(void) DOES()
CUresult cuStreamCreate(CUstream *stream, unsigned flags) DOES(*stream = &streams[stream_count++])
CUresult cuLaunchHostFunc(CUstream stream, CUhostFn function, void *data) DOES(stream->held = true)
CUresult cuEventCreate(CUevent *event, unsigned flags) DOES()
CUresult cuEventRecord(CUevent event, CUstream stream) DOES(recorded_in = stream)
CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags) DOES(stream->held |= recorded_in->held)
CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode mode) DOES(capturing = true)
CUresult cuStreamEndCapture(CUstream stream, CUgraph *handle) DOES(capturing = false)
CUresult cuGraphInstantiateWithFlags(CUgraphExec *exec, CUgraph handle, unsigned long long flags) DOES(*exec = (CUgraphExec)graph)
CUresult cuModuleLoadData(CUmodule *module, const void *image) DOES(*module = (CUmodule)image)
CUresult cuFuncGetAttribute(int *value, CUfunction_attribute attribute, CUfunction function) DOES(*value = 0)
CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value) DOES()
CUresult cuMemGetAllocationGranularity(size_t *size, const CUmemAllocationProp *kind, CUmemAllocationGranularity_flags which) DOES(*size = GRANULE)
CUresult cuMemCreate(CUmemGenericAllocationHandle *handle, size_t size, const CUmemAllocationProp *kind, unsigned long long flags) DOES()
CUresult cuMemMap(CUdeviceptr address, size_t size, size_t offset, CUmemGenericAllocationHandle handle, unsigned long long flags) DOES()
CUresult cuMemcpyHtoD(CUdeviceptr to, const void *from, size_t size) DOES(memcpy(words_at(to), from, size))
CUresult cuMemcpyDtoH(void *to, CUdeviceptr from, size_t size) DOES(memcpy(to, words_at(from), size))
    /* clang-format on */

    /* NOLINTEND(readability-inconsistent-declaration-parameter-name,misc-unused-parameters) */
