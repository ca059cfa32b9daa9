/*
 * Usage: long-run SCENE [STEPS]. It replays a correct graph until the audit has taken its patch
 * off, and has begun to drop lines. Then the scene plays, and the graph goes on.
 */
#include <cuda_runtime.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(call) ((call) == cudaSuccess ? (void)0 : (fputs(#call " failed\n", stderr), exit(3)))

/* Its header is not in every toolkit. */
extern "C" cudaError_t cudaProfilerStart(void);

enum { BLOCKS = 8, THREADS = 128, COUNT = BLOCKS * THREADS, STEPS = 120000, LARGE = 1 << 24 };

static int *values, *shift;
static cudaStream_t streams[2];

/* With a shift, a block reads what the next one writes. */
static __global__ void advance(int *state, const int *distance)
{
    const int i = (int)(blockIdx.x * THREADS + threadIdx.x);
    state[i] = state[(i + *distance) % COUNT] + 1;
}

static __global__ void fill(int *state)
{
    state[blockIdx.x * THREADS + threadIdx.x] = 0;
}

static __global__ void reverse(int *to, const int *from)
{
    const int i = (int)(blockIdx.x * THREADS + threadIdx.x);
    to[i] = from[LARGE - 1 - i];
}

static cudaGraphExec_t capture(bool with_race)
{
    cudaGraph_t graph;
    cudaGraphExec_t exec;
    cudaEvent_t event;
    CHECK(cudaEventCreate(&event));
    CHECK(cudaStreamBeginCapture(streams[0], cudaStreamCaptureModeGlobal));
    CHECK(cudaEventRecord(event, streams[0]));
    CHECK(cudaStreamWaitEvent(streams[1], event));
    advance<<<BLOCKS, THREADS, 0, streams[0]>>>(values, shift);
    if (with_race)
        fill<<<BLOCKS, THREADS, 0, streams[1]>>>(values);
    CHECK(cudaEventRecord(event, streams[1]));
    CHECK(cudaStreamWaitEvent(streams[0], event));
    CHECK(cudaStreamEndCapture(streams[0], &graph));
    CHECK(cudaGraphInstantiateWithFlags(&exec, graph, 0));
    return exec;
}

static void replay(cudaGraphExec_t graph, int steps)
{
    for (int step = 0; step < steps; step++)
        CHECK(cudaGraphLaunch(graph, streams[0]));
    CHECK(cudaDeviceSynchronize());
}

/* Takes all but 100 MiB, and `more` that only the audit can give. */
static void take_memory(size_t more)
{
    size_t available, total;
    void *memory;
    CHECK(cudaMemGetInfo(&available, &total));
    CHECK(cudaMalloc(&memory, available + more - ((size_t)100 << 20)));
}

/* The kernel is first seen to keep its input and output apart, and then works in place. */
static void reverse_in_place(void)
{
    int *large;
    CHECK(cudaMalloc(&large, 2 * sizeof(int) * LARGE));
    CHECK(cudaMemset(large, 0, 2 * sizeof(int) * LARGE));
    reverse<<<LARGE / THREADS, THREADS>>>(large + LARGE, large);
    for (int i = 0; i < 2; i++)
        reverse<<<LARGE / THREADS, THREADS>>>(large, large);
}

static void *fill_many_times(void *state)
{
    for (int step = 0; step < STEPS; step++)
        fill<<<BLOCKS, THREADS, 0, streams[1]>>>((int *)state);
    return NULL;
}

/* The other thread's kernels have a buffer of their own. */
static void replay_beside_a_thread(cudaGraphExec_t graph)
{
    void *state;
    pthread_t other;
    CHECK(cudaMalloc(&state, sizeof(int) * COUNT));
    if (pthread_create(&other, NULL, fill_many_times, state) != 0)
        exit(3);
    replay(graph, STEPS);
    pthread_join(other, NULL);
}

int main(int argc, char **argv)
{
    const char *scene = argc > 1 ? argv[1] : "";
    CHECK(cudaMalloc(&values, sizeof(int) * COUNT));
    CHECK(cudaMalloc(&shift, sizeof(int)));
    CHECK(cudaMemset(values, 0, sizeof(int) * COUNT));
    CHECK(cudaMemset(shift, 0, sizeof(int)));
    for (int i = 0; i < 2; i++)
        CHECK(cudaStreamCreate(&streams[i]));
    if (!strcmp(scene, "memory-first"))
        take_memory(0);
    cudaGraphExec_t graph = capture(false);
    replay(graph, argc > 2 ? (int)strtol(argv[2], NULL, 10) : +STEPS);

    if (!strcmp(scene, "new-graph"))
        replay(capture(true), 1);
    if (!strcmp(scene, "new-kernel")) {
        CHECK(cudaGraphLaunch(graph, streams[0]));
        fill<<<BLOCKS, THREADS, 0, streams[1]>>>(values);
        CHECK(cudaDeviceSynchronize());
    }
    if (!strcmp(scene, "shift") || !strcmp(scene, "shift-aimed")) {
        const int distance = THREADS;
        CHECK(cudaMemcpy(shift, &distance, sizeof distance, cudaMemcpyHostToDevice));
    }
    if (!strcmp(scene, "shift-aimed"))
        CHECK(cudaProfilerStart());
    if (!strcmp(scene, "two-threads"))
        replay_beside_a_thread(graph);
    if (!strcmp(scene, "in-place"))
        reverse_in_place();
    if (!strcmp(scene, "memory-later")) {
        take_memory((size_t)200 << 20);
        fill<<<BLOCKS, THREADS>>>(values);
    }
    replay(graph, 100);
    return 0;
}
