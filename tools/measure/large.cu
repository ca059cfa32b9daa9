/*
 * Usage: large NODES MIB [GRAPHS]
 * Graphs of NODES kernels on two branches, which between them read MIB of weights. Prints the mean
 * seconds of 3 replays of each, the MiB in use on the GPU beyond the program's own, and its peak on
 * the host.
 */
#include <cuda_runtime.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>

#define CHECK(call) ((call) == cudaSuccess ? (void)0 : (fputs(#call " failed\n", stderr), exit(2)))

enum { THREADS = 256, MAX_BLOCKS = 2048, REPLAYS = 3 };

static __global__ void project(float *output, const float4 *weights, size_t count)
{
    const size_t thread = (size_t)blockIdx.x * THREADS + threadIdx.x;
    float sum = output[thread];
    for (size_t i = thread; i < count; i += (size_t)gridDim.x * THREADS)
        sum += weights[i].x * weights[i].y + weights[i].z * weights[i].w;
    output[thread] = sum;
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

int main(int argc, char **argv)
{
    const size_t nodes = argc >= 3 ? strtoul(argv[1], NULL, 10) : 0;
    if (!nodes)
        return 2;
    const size_t bytes = strtoul(argv[2], NULL, 10) << 20, count = bytes / sizeof(float4) / nodes;
    const size_t graphs = argc > 3 ? strtoul(argv[3], NULL, 10) : 1;
    const size_t wanted = count / THREADS / 16 + 1;
    const unsigned blocks = wanted < MAX_BLOCKS ? wanted : +MAX_BLOCKS;
    float4 *weights;
    float *outputs[2];
    cudaStream_t streams[2];
    cudaEvent_t event;
    CHECK(cudaMalloc(&weights, bytes));
    CHECK(cudaMemset(weights, 0, bytes));
    CHECK(cudaEventCreate(&event));
    for (int i = 0; i < 2; i++) {
        CHECK(cudaMalloc(&outputs[i], sizeof(float) * MAX_BLOCKS * THREADS));
        CHECK(cudaStreamCreate(&streams[i]));
    }
    double seconds = 0;
    for (size_t made = 0; made < graphs; made++) {
        cudaGraph_t graph;
        cudaGraphExec_t exec;
        CHECK(cudaStreamBeginCapture(streams[0], cudaStreamCaptureModeGlobal));
        CHECK(cudaEventRecord(event, streams[0]));
        CHECK(cudaStreamWaitEvent(streams[1], event));
        for (size_t i = 0; i < nodes; i++)
            project<<<blocks, THREADS, 0, streams[i % 2]>>>(outputs[i % 2], weights + i * count,
                                                            count);
        CHECK(cudaEventRecord(event, streams[1]));
        CHECK(cudaStreamWaitEvent(streams[0], event));
        CHECK(cudaStreamEndCapture(streams[0], &graph));
        CHECK(cudaGraphInstantiateWithFlags(&exec, graph, 0));
        CHECK(cudaGraphDestroy(graph));
        CHECK(cudaDeviceSynchronize());

        const double start = now();
        for (int i = 0; i < REPLAYS; i++)
            CHECK(cudaGraphLaunch(exec, streams[0]));
        CHECK(cudaDeviceSynchronize());
        seconds += (now() - start) / REPLAYS / (double)graphs;
    }
    size_t available, total;
    struct rusage usage;
    CHECK(cudaMemGetInfo(&available, &total));
    getrusage(RUSAGE_SELF, &usage);
    printf("%f %zu %ld\n", seconds, (total - available - bytes) >> 20, usage.ru_maxrss >> 10);
    return 0;
}
