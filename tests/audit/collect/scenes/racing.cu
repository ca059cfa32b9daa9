/* Each has one mistake, unless `fixed` is set, and reaches it by another road through the API. */
#include "scenes.h"

#include <pthread.h>

static cudaGraph_t capture_fork(int *written, int *read, int *other, bool ordered)
{
    begin_capture();
    order(first, second);
    add(written, other, first);
    if (ordered)
        order(first, second);
    add(other + COUNT, read, second);
    order(second, first);
    return end_capture();
}

static int *two_buffers(void)
{
    int *ints;
    CHECK(cudaMalloc(&ints, 2 * (size_t)BYTES));
    return ints;
}

/* It prints 2, or 1 if the reader ran first. */
static void early_fork(void)
{
    int *shared = new_ints(), *other = two_buffers(), result;
    CHECK(cudaMemsetAsync(other, 0, BYTES, first));
    replay(instantiate(capture_fork(shared, shared, other, fixed)), 1);
    CHECK(cudaMemcpy(&result, other + COUNT, sizeof result, cudaMemcpyDeviceToHost));
    printf("%d\n", result);
}

static void updated(void)
{
    int *shared = new_ints(), *apart = new_ints(), *other = two_buffers();
    cudaGraphExec_t exec = instantiate(capture_fork(shared, apart, other, false));
    replay(exec, 1);
    cudaGraphExecUpdateResultInfo result;
    CHECK(cudaGraphExecUpdate(exec, capture_fork(shared, fixed ? apart : shared, other, false),
                              &result));
    replay(exec, 1);
}

static cudaGraph_t chain_of_two(int *to, int *through, const int *from)
{
    begin_capture();
    add(through, from, first);
    add(to, through, first);
    return end_capture();
}

static void children(void)
{
    int *a = new_ints(), *b = new_ints(), *c = new_ints(), *d = new_ints(), *e = new_ints();
    cudaGraph_t parent;
    cudaGraphNode_t writer, reader;
    CHECK(cudaGraphCreate(&parent, 0));
    CHECK(cudaGraphAddChildGraphNode(&writer, parent, NULL, 0, chain_of_two(c, b, a)));
    CHECK(cudaGraphAddChildGraphNode(&reader, parent, &writer, fixed, chain_of_two(e, d, c)));
    replay(instantiate(parent), 2);
}

static void child_updated(void)
{
    int *a = new_ints(), *b = new_ints(), *c = new_ints(), *d = new_ints(), *e = new_ints();
    cudaGraph_t parent;
    cudaGraphNode_t writer, reader;
    cudaGraphExec_t exec;
    CHECK(cudaGraphCreate(&parent, 0));
    CHECK(cudaGraphAddChildGraphNode(&writer, parent, NULL, 0, chain_of_two(c, b, a)));
    CHECK(cudaGraphAddChildGraphNode(&reader, parent, NULL, 0, chain_of_two(e, d, a)));
    CHECK(cudaGraphInstantiateWithFlags(&exec, parent, 0));
    replay(exec, 1);
    CHECK(cudaGraphExecChildGraphNodeSetParams(exec, reader, chain_of_two(d, e, fixed ? a : c)));
    replay(exec, 1);
}

static __global__ void step(int *to, const int *from)
{
    to[threadIdx.x] = from[threadIdx.x];
}

static void depend(cudaGraph_t graph, cudaGraphNode_t from, cudaGraphNode_t to)
{
#if CUDART_VERSION >= 13000
    CHECK(cudaGraphAddDependencies(graph, &from, &to, NULL, 1));
#else
    CHECK(cudaGraphAddDependencies(graph, &from, &to, 1));
#endif
}

/* Two chains of like kernels, added last first. Then one node is pointed at the other's input. */
static void by_hand(void)
{
    enum { LENGTH = 3, NODES = 2 * LENGTH };
    int *buffers[NODES + 2], *to, *from;
    for (int i = 0; i < NODES + 2; i++)
        buffers[i] = new_ints();
    void *arguments[] = {&to, &from};
    const cudaKernelNodeParams kernel = {(void *)step, 1, THREADS, 0, arguments, NULL};
    cudaGraph_t graph;
    cudaGraphNode_t nodes[NODES];
    CHECK(cudaGraphCreate(&graph, 0));
    for (int i = NODES - 1; i >= 0; i--) {
        from = buffers[i], to = buffers[i + 2];
        CHECK(cudaGraphAddKernelNode(&nodes[i], graph, NULL, 0, &kernel));
    }
    for (int i = 0; i + 2 < NODES; i++)
        depend(graph, nodes[i], nodes[i + 2]);
    cudaGraphExec_t exec;
    CHECK(cudaGraphInstantiateWithFlags(&exec, graph, 0));
    replay(exec, 1);
    from = buffers[fixed ? 1 : 4], to = buffers[3];
    CHECK(cudaGraphExecKernelNodeSetParams(exec, nodes[1], &kernel));
    replay(exec, 1);
}

/* Its fix is to disable the kernel that writes. */
static void disabled(void)
{
    int *shared = new_ints();
    cudaGraph_t graph = capture_fork(shared, shared, two_buffers(), false);
    cudaGraphNode_t nodes[2];
    size_t count = 2;
    cudaGraphExec_t exec;
    CHECK(cudaGraphGetNodes(graph, nodes, &count));
    CHECK(cudaGraphInstantiateWithFlags(&exec, graph, 0));
    CHECK(cudaGraphNodeSetEnabled(exec, nodes[0], !fixed));
    replay(exec, 2);
}

static void *write_in_thread(void *shared)
{
    add((int *)shared, (int *)shared, cudaStreamPerThread);
    if (fixed)
        CHECK(cudaStreamSynchronize(cudaStreamPerThread));
    return NULL;
}

static void threads(void)
{
    int *shared = new_ints(), *result = new_ints();
    pthread_t thread;
    pthread_create(&thread, NULL, write_in_thread, shared);
    pthread_join(thread, NULL);
    add(result, shared, first);
}

/* Two halves of each row, which touch only if one is a column too wide. */
static void columns(void)
{
    int *ints = new_ints(), *source = new_ints();
    CHECK(cudaMemset2DAsync(ints, 64, 0, fixed ? 32 : 36, 16, first));
    CHECK(cudaMemcpy2DAsync(ints + 8, 64, source, 32, 32, 16, cudaMemcpyDeviceToDevice, second));
}

/* Only the second of its two copies is of what the kernel writes. */
static void batch(void)
{
    void *to[] = {new_ints(), new_ints()};
    int *apart = new_ints(), *made = new_ints();
    add(made, apart, first);
    if (fixed)
        order(first, second);
#if CUDART_VERSION >= 13000
    const void *from[] = {apart, made};
    size_t sizes[] = {BYTES, BYTES / 2}, start = 0;
    cudaMemcpyAttributes attributes = {};
    attributes.srcAccessOrder = cudaMemcpySrcAccessOrderStream;
    CHECK(cudaMemcpyBatchAsync(to, from, sizes, 2, &attributes, &start, 1, second));
#else
    CHECK(cudaMemcpyAsync(to[1], made, BYTES / 2, cudaMemcpyDefault, second));
#endif
}

static void staging(void)
{
    int *device = new_ints(), *host;
    CHECK(cudaMallocHost(&host, BYTES));
    begin_capture();
    CHECK(cudaMemcpyAsync(device, host, BYTES, cudaMemcpyHostToDevice, first));
    cudaGraphExec_t exec = instantiate(end_capture());
    for (int i = 0; i < 3; i++) {
        host[COUNT - 1] = i;
        CHECK(cudaGraphLaunch(exec, first));
        if (fixed)
            CHECK(cudaStreamSynchronize(first));
    }
}

/* The pool keeps its memory, so the replay does not fault. */
static void freed(void)
{
    int *result = new_ints(), *kept, *input;
    CHECK(cudaMallocAsync(&kept, BYTES, first));
    CHECK(cudaMallocAsync(&input, BYTES, first));
    begin_capture();
    add(result, input, first);
    cudaGraphExec_t exec = instantiate(end_capture());
    CHECK(cudaFreeAsync(fixed ? kept : input, first));
    replay(exec, 1);
}

static __global__ void load_and_wait(int *to, const volatile int *from, bool wait_first)
{
    const int early = from[wait_first ? COUNT : 0];
#if __CUDA_ARCH__ >= 900
    cudaGridDependencySynchronize();
#endif
    to[threadIdx.x] = early + from[threadIdx.x];
}

/* Where one thread waits for the whole block, the others need no wait of their own. */
static __global__ void wait_in_one_thread(int *to, const volatile int *from, bool wait_first)
{
    const int early = threadIdx.x == 5 && !wait_first ? from[0] : 0;
#if __CUDA_ARCH__ >= 900
    if (threadIdx.x == 0 || !wait_first)
        cudaGridDependencySynchronize();
#endif
    __syncthreads();
    to[threadIdx.x] = early + from[threadIdx.x];
}

static void launch_dependent(void (*kernel)(int *, const volatile int *, bool))
{
    int *input = new_ints(), *made = two_buffers(), *result = new_ints();
    cudaLaunchAttribute overlap = {};
    overlap.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    overlap.val.programmaticStreamSerializationAllowed = 1;
    const cudaLaunchConfig_t config = {1, THREADS, 0, first, &overlap, 1};
    add(made, input, first);
    CHECK(cudaLaunchKernelEx(&config, kernel, result, (const volatile int *)made, fixed));
}

static void dependent(void)
{
    launch_dependent(load_and_wait);
}

static void one_waits(void)
{
    launch_dependent(wait_in_one_thread);
}

struct step {
    int *weights;
    long value;
};

static __global__ void update(struct step step)
{
    step.weights[blockIdx.x * blockDim.x + threadIdx.x] = (int)step.value;
}

/* The kernel has long been skipped when another stream first reads what it writes. */
static void late_reader(void)
{
    enum { STEPS = 2600, EVALUATION = 2500 };
    int *weights = new_ints(), *scores = new_ints();
    const struct step step = {weights, 7};
    for (int i = 0; i < STEPS; i++) {
        update<<<BLOCKS, THREADS, 0, first>>>(step);
        if (i != EVALUATION)
            continue;
        if (fixed)
            order(first, second);
        add(scores, weights, second);
        CHECK(cudaStreamSynchronize(second));
    }
}

const struct scene racing[] = {{"early-fork", early_fork},
                               {"updated", updated},
                               {"children", children},
                               {"by-hand", by_hand},
                               {"threads", threads},
                               {"columns", columns},
                               {"batch", batch},
                               {"staging", staging},
                               {"freed", freed},
                               {"dependent", dependent},
                               {"one-waits", one_waits},
                               {"disabled", disabled},
                               {"child-updated", child_updated},
                               {"late-reader", late_reader},
                               {NULL, NULL}};
