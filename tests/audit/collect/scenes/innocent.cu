/* Correct programs that look like races. None may get an error. */
#include "scenes.h"

#include <pthread.h>
#include <time.h>

enum { MAX_POLLS = 1 << 25 }; /* so that a fault of the audit cannot hang the GPU */

static __global__ void sum_in_last_block(volatile int *partials, unsigned *arrivals, int *total)
{
    partials[blockIdx.x] = blockIdx.x;
    __threadfence();
    if (atomicInc(arrivals, BLOCKS - 1) != BLOCKS - 1)
        return;
    for (int i = 0; i < BLOCKS; i++)
        *total += partials[i];
}

static void last_block(void)
{
    sum_in_last_block<<<BLOCKS, 1, 0, first>>>(new_ints(), (unsigned *)new_ints(), new_ints());
}

static __global__ void hand_over(int *data, volatile int *flag, int receiver)
{
    if ((int)blockIdx.x != receiver) {
        data[0] = 7;
        __threadfence();
        *flag = 1;
        return;
    }
    for (int polls = 0; !*flag; polls++)
        if (polls == MAX_POLLS)
            return;
    __threadfence();
    data[1] = data[0];
}

static void flag_between_blocks(void)
{
    hand_over<<<2, 1, 0, first>>>(new_ints(), new_ints(), 1);
}

static void assert_handed_over(const int *data)
{
    int received;
    CHECK(cudaDeviceSynchronize());
    CHECK(cudaMemcpy(&received, data + 1, sizeof received, cudaMemcpyDeviceToHost));
    CHECK(received == 7 ? cudaSuccess : cudaErrorUnknown);
}

/* The first kernel cannot end until the host has launched the second. */
static void flag_between_streams(void)
{
    int *data = new_ints(), *flag = new_ints();
    hand_over<<<1, 1, 0, first>>>(data, flag, 0);
    hand_over<<<1, 1, 0, second>>>(data, flag, 1);
    assert_handed_over(data);
}

static void flag_between_branches(void)
{
    int *data = new_ints(), *flag = new_ints();
    begin_capture();
    order(first, second);
    hand_over<<<1, 1, 0, first>>>(data, flag, 1);
    hand_over<<<1, 1, 0, second>>>(data, flag, 0);
    order(second, first);
    replay(instantiate(end_capture()), 1);
    assert_handed_over(data);
}

static __global__ void scatter(int *slots, int live)
{
    slots[((int)blockIdx.x < live ? blockIdx.x + 1 : 0) * THREADS + threadIdx.x] = blockIdx.x;
}

static void dummy_slot(void)
{
    scatter<<<BLOCKS, THREADS, 0, first>>>(new_ints(), 3);
}

static __global__ void bump_bytes(char *bytes, int lane)
{
    bytes[4 * threadIdx.x + lane + blockIdx.x]++;
}

static void alternate_bytes(void)
{
    char *bytes = (char *)new_ints();
    bump_bytes<<<1, THREADS, 0, first>>>(bytes, 0);
    bump_bytes<<<3, THREADS, 0, second>>>(bytes, 1);
}

static void conditional(void)
{
#if CUDART_VERSION >= 12040 && !defined(CUDA_MODEL)
    int *a = new_ints(), *b = new_ints();
    cudaGraph_t graph, captured;
    cudaGraphNode_t before, node;
    begin_capture();
    add(a, b, first);
    graph = end_capture();
    size_t count = 1;
    CHECK(cudaGraphGetNodes(graph, &before, &count));
    cudaGraphNodeParams branch = {};
    branch.type = cudaGraphNodeTypeConditional;
    branch.conditional.size = 1;
    CHECK(cudaGraphConditionalHandleCreate(&branch.conditional.handle, graph, 1,
                                           cudaGraphCondAssignDefault));
#if CUDART_VERSION >= 13000
    CHECK(cudaGraphAddNode(&node, graph, &before, NULL, 1, &branch));
#else
    CHECK(cudaGraphAddNode(&node, graph, &before, 1, &branch));
#endif
    const cudaStreamCaptureMode mode = cudaStreamCaptureModeGlobal;
    CHECK(cudaStreamBeginCaptureToGraph(first, branch.conditional.phGraph_out[0], NULL, NULL, 0,
                                        mode));
    add(b, a, first);
    add(a, b, first);
    CHECK(cudaStreamEndCapture(first, &captured));
    CHECK(cudaStreamBeginCaptureToGraph(first, graph, &node, NULL, 1, mode));
    add(b, a, first);
    replay(instantiate(end_capture()), 2);
#endif
}

static void CUDART_CB release(void *semaphore)
{
    __atomic_store_n((int *)semaphore, 1, __ATOMIC_RELEASE);
}

/* The host reuses its staging buffer once a host function, a query or another query lets it. */
static void told_without_waiting(void)
{
    int *device = new_ints(), *result = new_ints(), *host, released = 0;
    cudaEvent_t copied;
    CHECK(cudaEventCreate(&copied));
    CHECK(cudaMallocHost(&host, BYTES));
    for (int way = 0; way < 3; way++) {
        CHECK(cudaMemcpyAsync(device, host, BYTES, cudaMemcpyHostToDevice, first));
        CHECK(way == 0 ? cudaLaunchHostFunc(first, release, &released)
                       : cudaEventRecord(copied, first));
        while (way == 0
                   ? !__atomic_load_n(&released, __ATOMIC_ACQUIRE)
                   : (way == 1 ? cudaEventQuery(copied) : cudaStreamQuery(first)) != cudaSuccess)
            continue;
        host[0]++;
        add(result, device, second);
        CHECK(cudaStreamSynchronize(second));
    }
    cudaGetLastError(); /* "not ready" */
}

static void CUDART_CB fill_late(void *ints)
{
    const struct timespec pause = {0, 50000000};
    nanosleep(&pause, NULL);
    ++*(int *)ints;
}

/* The source changes after its copy is issued, but in a host function that the copy follows. */
static void filled_by_host_function(void)
{
    int *device = new_ints(), *host;
    CHECK(cudaMallocHost(&host, BYTES));
    for (int i = 0; i < 2; i++) {
        cudaStream_t stream = i ? second : first;
        CHECK(cudaLaunchHostFunc(first, fill_late, host));
        order(first, stream);
        CHECK(cudaMemcpyAsync(device, host, BYTES, cudaMemcpyHostToDevice, stream));
        const struct timespec pause = {0, 100000000};
        nanosleep(&pause, NULL);
        CHECK(cudaDeviceSynchronize());
    }
}

static void per_thread_graph(void)
{
    int *a = new_ints(), *b = new_ints();
    cudaGraph_t graph;
    CHECK(cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeThreadLocal));
    add(b, a, cudaStreamPerThread);
    CHECK(cudaStreamEndCapture(cudaStreamPerThread, &graph));
    add(a, b, cudaStreamPerThread);
    CHECK(cudaGraphLaunch(instantiate(graph), cudaStreamPerThread));
    add(a, b, cudaStreamPerThread);
}

/* The second context gets the addresses of the first, whose work nothing waited for. */
static void reset(void)
{
    for (int i = 0; i < 2; i++) {
        int *device = new_ints(), *host;
        CHECK(cudaMallocHost(&host, BYTES));
        CHECK(cudaMemcpyAsync(device, host, BYTES, cudaMemcpyHostToDevice, 0));
        add(device, device, 0);
        CHECK(cudaDeviceReset());
    }
}

static void temporaries(void)
{
    int *input = new_ints(), *result = new_ints(), *block;
    begin_capture();
    for (int i = 0; i < 2; i++) {
        CHECK(cudaMallocAsync(&block, BYTES, first));
        add(block, input, first);
        add(result, block, first);
        CHECK(cudaFreeAsync(block, first));
    }
    replay(instantiate(end_capture()), 4);
    for (int i = 0; i < 4; i++) {
        cudaStream_t stream = i % 2 ? first : second;
        CHECK(cudaMallocAsync(&block, BYTES, stream));
        add(block, input, stream);
        CHECK(cudaFreeAsync(block, stream));
    }
}

static void *work_alone(void *ints)
{
    for (int i = 0; i < 200; i++)
        add((int *)ints, (int *)ints, cudaStreamPerThread);
    CHECK(cudaStreamSynchronize(cudaStreamPerThread));
    return NULL;
}

static void many_threads(void)
{
    pthread_t threads[4];
    int *ints[] = {new_ints(), new_ints(), new_ints(), new_ints()};
    for (int i = 0; i < 4; i++)
        pthread_create(&threads[i], NULL, work_alone, ints[i]);
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
    add(ints[0], ints[1], first);
}

/* The legacy stream and a blocking one order each other. */
static void default_stream(void)
{
    int *a = new_ints(), *b = new_ints();
    cudaStream_t blocking;
    CHECK(cudaStreamCreate(&blocking));
    add(a, b, 0);
    add(b, a, blocking);
    add(a, b, cudaStreamLegacy);
    add(b, a, cudaStreamPerThread);
    CHECK(cudaMemset(a, 0, BYTES));
}

/* Random graphs of one kernel and some copies, in which each node reads a node that it follows. */
static void tangles(void)
{
    enum { GRAPHS = 40, NODES = 24, STREAMS = 4 };
    cudaStream_t streams[STREAMS] = {first, second};
    int *outputs[NODES + 1];
    for (int i = 2; i < STREAMS; i++)
        CHECK(cudaStreamCreateWithFlags(&streams[i], cudaStreamNonBlocking));
    for (int i = 0; i <= NODES; i++)
        outputs[i] = new_ints();
    for (unsigned graph = 0, seed = 1; graph < GRAPHS; graph++) {
        int latest[STREAMS] = {0};
        begin_capture();
        for (int i = 1; i < STREAMS; i++)
            order(first, streams[i]);
        for (int node = 1; node <= NODES; node++) {
            const int on = rand_r(&seed) % STREAMS;
            const int from = rand_r(&seed) % 4 ? on : rand_r(&seed) % STREAMS;
            order(streams[from], streams[on]);
            if (rand_r(&seed) % 5)
                add(outputs[node], outputs[latest[from]], streams[on]);
            else
                CHECK(cudaMemcpyAsync(outputs[node], outputs[latest[from]], BYTES,
                                      cudaMemcpyDeviceToDevice, streams[on]));
            latest[on] = node;
        }
        for (int i = 1; i < STREAMS; i++)
            order(streams[i], first);
        replay(instantiate(end_capture()), 1);
    }
}

const struct scene innocent[] = {{"tangles", tangles},
                                 {"last-block", last_block},
                                 {"flag-between-blocks", flag_between_blocks},
                                 {"flag-between-streams", flag_between_streams},
                                 {"flag-between-branches", flag_between_branches},
                                 {"dummy-slot", dummy_slot},
                                 {"alternate-bytes", alternate_bytes},
                                 {"conditional", conditional},
                                 {"told-without-waiting", told_without_waiting},
                                 {"filled-by-host-function", filled_by_host_function},
                                 {"per-thread-graph", per_thread_graph},
                                 {"reset", reset},
                                 {"temporaries", temporaries},
                                 {"many-threads", many_threads},
                                 {"default-stream", default_stream},
                                 {NULL, NULL}};
