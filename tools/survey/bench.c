#include "bench.h"

#include <string.h>

#include "stop.h"

enum { PITCH = 2 * KIB, COLLECTING_THREADS = 256 };

struct bench bench;

static const dim3 one = {1, 1, 1};

void bench_start(void)
{
    CHECK(cudaStreamCreateWithFlags(&bench.stream, cudaStreamNonBlocking));
    CHECK(cudaStreamCreateWithFlags(&bench.other_stream, cudaStreamNonBlocking));
    CHECK(cudaMalloc((void **)&bench.notes, NOTES * sizeof *bench.notes));
    CHECK(cudaMalloc((void **)&bench.device, BUFFER_BYTES));
    CHECK(cudaMalloc((void **)&bench.device_source, BUFFER_BYTES));
    CHECK(cudaMallocHost((void **)&bench.pinned, BUFFER_BYTES));
    CHECK(cudaMallocHost((void **)&bench.pinned_source, BUFFER_BYTES));
    CHECK(cudaMallocHost((void **)&bench.gate, sizeof *bench.gate));
    bench.gate->closed = bench.gate->reached = 0;

    /* No two words of the sources are alike. */
    enum { WORDS = BUFFER_BYTES / 4 };
    for (uint32_t i = 0; i < WORDS; i++)
        bench.pinned_source[i] = scrambled(i, 2);
    CHECK(cudaMemcpy(bench.device_source, bench.pinned_source, BUFFER_BYTES, cudaMemcpyDefault));
    for (uint32_t i = 0; i < WORDS; i++)
        bench.pinned_source[i] = scrambled(WORDS + i, 2);

    probes_write_to(bench.notes);
    int device;
    CHECK(cudaGetDevice(&device));
    CHECK(cudaDeviceGetAttribute(&bench.has_pools, cudaDevAttrMemoryPoolsSupported, device));
    CHECK(cudaDeviceGetAttribute(&bench.most_shared, cudaDevAttrMaxSharedMemoryPerBlockOptin,
                                 device));
    if (bench.most_shared >= MOST_SHARED)
        CHECK(cudaFuncSetAttribute(kernel_address(PLAIN),
                                   cudaFuncAttributeMaxDynamicSharedMemorySize, MOST_SHARED));
}

void bench_clear(void)
{
    CHECK(cudaDeviceSynchronize());
    memset(bench.pinned, 0, BUFFER_BYTES);
    CHECK(cudaMemset(bench.notes, 0, NOTES * sizeof *bench.notes));
    CHECK(cudaMemset(bench.device, 0, BUFFER_BYTES));
    CHECK(cudaDeviceSynchronize());
}

/* ---- A node's parameters, as CUDA takes them */

static size_t size_of(struct node node)
{
    return node.bytes ? node.bytes : KIB;
}

static char *target_of(struct node node)
{
    return (char *)(node.to_pinned ? bench.pinned : bench.device) + node.to;
}

static const char *source_of(struct node node)
{
    return (const char *)(node.from_pinned ? bench.pinned_source : bench.device_source) + node.from;
}

static enum cudaMemcpyKind direction_of(struct node node)
{
    if (node.from_pinned)
        return cudaMemcpyHostToDevice;
    return node.to_pinned ? cudaMemcpyDeviceToHost : cudaMemcpyDeviceToDevice;
}

static struct cudaMemsetParams memset_of(struct node node)
{
    const unsigned element = node.element ? node.element : 4;
    return (struct cudaMemsetParams){.dst = target_of(node),
                                     .pitch = node.rows ? PITCH : 0,
                                     .value = node.value + 1,
                                     .elementSize = element,
                                     .width = size_of(node) / element,
                                     .height = node.rows ? node.rows : 1};
}

/* Its arguments last until the next call. A probe with no table ignores the second. */
static struct cudaKernelNodeParams probe_of(struct node node)
{
    static uint32_t argument, table[LARGE_WORDS];
    static void *arguments[] = {&argument, table};
    argument = node.value;
    for (uint32_t i = 0; i < LARGE_WORDS; i++)
        table[i] = i;
    table[(node.kernel == LARGE_TABLE ? LARGE_WORDS : SMALL_WORDS) - 1] = node.last_in_table;
    return (struct cudaKernelNodeParams){.func = (void *)kernel_address(node.kernel),
                                         .gridDim = node.grid.x ? node.grid : (dim3){8, 4, 1},
                                         .blockDim = node.block.x ? node.block : (dim3){32, 1, 1},
                                         .sharedMemBytes = node.shared_bytes,
                                         .kernelParams = arguments};
}

/* Its arguments last until the next call. */
static struct cudaKernelNodeParams advance_of(struct advance advance)
{
    static struct advance kept;
    static void *arguments[] = {&kept.to, &kept.from, &kept.value, &kept.rounds};
    kept = advance;
    return (struct cudaKernelNodeParams){
        (void *)kernel_address(ADVANCE), one, one, 0, arguments, NULL};
}

static size_t larger(size_t a, size_t b)
{
    return a > b ? a : b;
}

size_t reach(struct node a, struct node b)
{
    if (a.type == KERNEL)
        return 0;
    /* An old width may meet a new element of up to four times the size. */
    const size_t size = larger(size_of(a), size_of(b)) * (a.element == b.element ? 1 : 4);
    const size_t end = larger(larger(a.to, b.to), larger(a.from, b.from)) +
                       larger(a.rows, b.rows) * PITCH + size + sizeof(uint32_t);
    if (end > BUFFER_BYTES)
        stop(EXIT_ERROR, "this promise could reach byte %zu of a buffer of %d", end, BUFFER_BYTES);
    return end;
}

/* ---- Adding and changing nodes */

static void set_cluster(cudaGraphNode_t handle, unsigned blocks)
{
#ifdef CUDA_MODEL
    stop(EXIT_ERROR, "the CPU model cannot give node %p clusters of %u", (void *)handle, blocks);
#else
    const cudaLaunchAttributeValue value = {.clusterDim = {blocks, 1, 1}};
    CHECK(cudaGraphKernelNodeSetAttribute(handle, cudaLaunchAttributeClusterDimension, &value));
#endif
}

cudaGraphNode_t add_node(cudaGraph_t graph, cudaGraphNode_t after, struct node node)
{
    cudaGraphNode_t added;
    const size_t count = after != NULL;
    if (node.type == COPY) {
        CHECK(cudaGraphAddMemcpyNode1D(&added, graph, &after, count, target_of(node),
                                       source_of(node), size_of(node), direction_of(node)));
    } else if (node.type == MEMSET) {
        const struct cudaMemsetParams parameters = memset_of(node);
        CHECK(cudaGraphAddMemsetNode(&added, graph, &after, count, &parameters));
    } else {
        const struct cudaKernelNodeParams parameters = probe_of(node);
        CHECK(cudaGraphAddKernelNode(&added, graph, &after, count, &parameters));
    }
    if (node.cluster)
        set_cluster(added, node.cluster);
    return added;
}

cudaError_t set_node(cudaGraphExec_t exec, cudaGraphNode_t handle, struct node node)
{
    if (node.type == COPY)
        return cudaGraphExecMemcpyNodeSetParams1D(exec, handle, target_of(node), source_of(node),
                                                  size_of(node), direction_of(node));
    if (node.type == MEMSET) {
        const struct cudaMemsetParams parameters = memset_of(node);
        return cudaGraphExecMemsetNodeSetParams(exec, handle, &parameters);
    }
    const struct cudaKernelNodeParams parameters = probe_of(node);
    return cudaGraphExecKernelNodeSetParams(exec, handle, &parameters);
}

cudaGraphNode_t add_hold(cudaGraph_t graph)
{
    cudaGraphNode_t added;
    const struct cudaKernelNodeParams parameters = {(void *)kernel_address(HOLD), one, one, 0,
                                                    (void *[]){&bench.gate},      NULL};
    CHECK(cudaGraphAddKernelNode(&added, graph, NULL, 0, &parameters));
    return added;
}

cudaGraphNode_t add_advance(cudaGraph_t graph, const cudaGraphNode_t *after, size_t count,
                            struct advance advance)
{
    cudaGraphNode_t added;
    const struct cudaKernelNodeParams parameters = advance_of(advance);
    CHECK(cudaGraphAddKernelNode(&added, graph, after, count, &parameters));
    return added;
}

cudaError_t set_advance(cudaGraphExec_t exec, cudaGraphNode_t handle, struct advance advance)
{
    const struct cudaKernelNodeParams parameters = advance_of(advance);
    return cudaGraphExecKernelNodeSetParams(exec, handle, &parameters);
}

/* ---- Work outside the graphs */

void launch_advance(struct advance advance)
{
    CHECK(cudaLaunchKernel(kernel_address(ADVANCE), one, one, advance_of(advance).kernelParams, 0,
                           bench.stream));
}

void launch_hold(void)
{
    void *arguments[] = {&bench.gate};
    CHECK(cudaLaunchKernel(kernel_address(HOLD), one, one, arguments, 0, bench.stream));
}

void launch_collect(uint32_t *to, uint32_t *from, int words)
{
    void *arguments[] = {&to, &from, &words};
    const dim3 block = {COLLECTING_THREADS, 1, 1};
    CHECK(cudaLaunchKernel(kernel_address(COLLECT), one, block, arguments, 0, bench.stream));
}
