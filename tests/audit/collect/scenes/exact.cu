/*
 * Scenes that depend on how the driver and the Sanitizer API describe an access, and scenes whose
 * work the audit must say that it has not seen. The CPU model has none of them.
 */
#include "scenes.h"

#ifndef CUDA_MODEL
#include <cuda.h>
#include <dlfcn.h>

/* The program links the runtime alone. `symbol` is the driver's own name, with its version. */
#define DRIVER(symbol, ...)                                                                        \
    check_driver(((decltype(symbol) *)driver_function(#symbol))(__VA_ARGS__), #symbol)

static void *driver_function(const char *symbol)
{
    void *function = dlsym(dlopen("libcuda.so.1", RTLD_NOW), symbol);
    check(function ? cudaSuccess : cudaErrorSymbolNotFound, symbol);
    return function;
}

static void check_driver(CUresult result, const char *symbol)
{
    check((cudaError_t)result, symbol);
}

static int *four_buffers(void)
{
    int *ints;
    CHECK(cudaMalloc(&ints, 4 * (size_t)BYTES));
    CHECK(cudaMemset(ints, 0, 4 * (size_t)BYTES));
    CHECK(cudaDeviceSynchronize());
    return ints;
}

/* The reader takes the memset's last 16 words, or starts just after them. */
static void memset_words(void)
{
    int *ints = four_buffers(), *result = new_ints();
    DRIVER(cuMemsetD32Async, (CUdeviceptr)ints, 0x01020304, COUNT, first);
    add(result, ints + COUNT - (fixed ? 0 : 16), second);
}

/* The same, in the gap between two rows. */
static void memset_rows(void)
{
    int *ints = four_buffers(), *result = new_ints();
    DRIVER(cuMemsetD2D32Async, (CUdeviceptr)ints, 2 * (size_t)BYTES, 0x01020304, COUNT, 2, first);
    add(result, ints + COUNT - (fixed ? 0 : 16), second);
}

static __global__ void add_three_of_four(int *to, const int4 *from)
{
    const int4 loaded = from[threadIdx.x];
    to[threadIdx.x] = loaded.x + loaded.y + loaded.w;
}

/* One load takes 16 bytes. The memset changes 4 that the kernel uses, or the 4 that it does not. */
static void wide_load(void)
{
    int *ints = new_ints(), *result = new_ints();
    add_three_of_four<<<1, THREADS, 0, first>>>(result, (const int4 *)ints);
    CHECK(cudaMemsetAsync(ints + (fixed ? 2 : 3), 1, sizeof(int), second));
}

static __global__ void reverse_past_the_cache(int *to, const int *from)
{
    const int i = blockIdx.x * THREADS + threadIdx.x;
    to[i] = __ldcg(&from[COUNT - 1 - i]) + 1;
    __threadfence_block();
}

static void cache_hint(void)
{
    int *from = new_ints(), *to = fixed ? new_ints() : from;
    reverse_past_the_cache<<<BLOCKS, THREADS, 0, first>>>(to, from);
}

static __global__ void count_threads(int *total)
{
    atomicAdd(total, 1);
}

/* It has no mistake: the atomics meet only each other. */
static void counters(void)
{
    int *total = new_ints();
    count_threads<<<BLOCKS, THREADS, 0, first>>>(total);
    count_threads<<<BLOCKS, THREADS, 0, second>>>(total);
}

static void cloned(void)
{
    int *a = new_ints(), *b = new_ints(), *c = new_ints();
    cudaGraph_t clone;
    begin_capture();
    order(first, second);
    add(b, a, first);
    add(c, fixed ? a : b, second);
    order(second, first);
    CHECK(cudaGraphClone(&clone, end_capture()));
    replay(instantiate(clone), 1);
}

/* With `fixed`, the audit sees all of each scene below. */

static __global__ void fetch(int *to, cudaTextureObject_t texture)
{
    to[threadIdx.x] = tex1Dfetch<int>(texture, (int)threadIdx.x);
}

static void textured(void)
{
    int *from = new_ints(), *to = new_ints();
    cudaResourceDesc resource = {};
    resource.resType = cudaResourceTypeLinear;
    resource.res.linear.devPtr = from;
    resource.res.linear.desc = cudaCreateChannelDesc<int>();
    resource.res.linear.sizeInBytes = BYTES;
    const cudaTextureDesc sampling = {};
    cudaTextureObject_t texture;
    CHECK(cudaCreateTextureObject(&texture, &resource, &sampling, NULL));
    if (fixed)
        add(to, from, first);
    else
        fetch<<<1, THREADS, 0, first>>>(to, texture);
}

/* Two addresses have one handle, or one each. Mapped pinned memory has a single address. */
static void mapped_twice(void)
{
    CUmemAllocationProp kind = {};
    kind.type = CU_MEM_ALLOCATION_TYPE_PINNED;
    kind.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
    CHECK(cudaGetDevice(&kind.location.id));
    const CUmemAccessDesc access = {kind.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    size_t size;
    CUdeviceptr base;
    CUmemGenericAllocationHandle handles[2];
    DRIVER(cuMemGetAllocationGranularity, &size, &kind, CU_MEM_ALLOC_GRANULARITY_MINIMUM);
    DRIVER(cuMemAddressReserve, &base, 2 * size, 0, 0, 0);
    for (size_t i = 0; i < 2; i++) {
        DRIVER(cuMemCreate, &handles[i], size, &kind, 0);
        DRIVER(cuMemMap, base + i * size, size, 0, handles[fixed ? i : 0], 0);
    }
    DRIVER(cuMemSetAccess, base, 2 * size, &access, 1);
    int *pinned, *ints = (int *)base; /* NOLINT(performance-no-int-to-ptr) */
    CHECK(cudaHostAlloc(&pinned, BYTES, cudaHostAllocMapped));
    CHECK(cudaMemsetAsync(ints, 0, 2 * size, first));
    add(pinned, ints + size / sizeof *ints, first);
}

static cudaGraph_t joined_memsets(int *ints, bool swapped)
{
    cudaGraph_t graph;
    cudaGraphNode_t branches[2], join;
    CHECK(cudaGraphCreate(&graph, 0));
    for (int i = 0; i < 2; i++) {
        const cudaMemsetParams fill = {ints + i, 0, 1, sizeof(int), 1, 1};
        CHECK(cudaGraphAddMemsetNode(&branches[swapped ? 1 - i : i], graph, NULL, 0, &fill));
    }
    CHECK(cudaGraphAddEmptyNode(&join, graph, branches, 2));
    return graph;
}

/* The update names the join's dependencies in the other order, so the driver swaps the branches. */
static void swapped_update(void)
{
    int *ints = new_ints();
    cudaGraphExec_t exec = instantiate(joined_memsets(ints, false));
    cudaGraphExecUpdateResultInfo result;
    CHECK(cudaGraphExecUpdate(exec, joined_memsets(ints, !fixed), &result));
    add(new_ints(), ints, first);
    replay(exec, 1);
}
#endif

const struct scene exact[] = {
#ifndef CUDA_MODEL
    {"memset-words", memset_words},
    {"memset-rows", memset_rows},
    {"wide-load", wide_load},
    {"cache-hint", cache_hint},
    {"counters", counters},
    {"cloned", cloned},
    {"textured", textured},
    {"mapped-twice", mapped_twice},
    {"swapped-update", swapped_update},
#endif
    {NULL, NULL}};
