// produce -> memset -> consume, with the memset node disabled: consume no longer waits for produce,
// though a disabled node should act as an empty one. Seen on one driver only, 580.178.04.
// It can also end in an unspecified launch failure, so first: export WRONGROWS_MAY_FAULT=1
//   nvcc -O2 -arch=native standalone.cu -o repro && ./repro 30   # replays; -DFIXED avoids it
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(call)                                                                                \
    while (const cudaError_t error = (call))                                                       \
    errx(2, "line %d: %s", __LINE__, cudaGetErrorString(error))

enum { TERMS = 4096 };
__device__ int terms[TERMS], sum, result;

__global__ void produce()
{
    int total = 0;
    for (int i = 0; i < TERMS; i++)
        total += terms[i];
    sum = total;
}

__global__ void consume()
{
    result = sum;
}

int main(int argc, char **argv)
{
    int replays = 30, driver, *unused, got, wrong[2] = {}, values[TERMS] = {};
    char rest;
    if (argc > 2 || (argc == 2 && sscanf(argv[1], "%9d%c", &replays, &rest) != 1) || replays < 0)
        errx(2, "the one argument is the number of replays");
    cudaDeviceProp gpu;
    if (cudaGetDeviceProperties(&gpu, 0) || cudaDriverGetVersion(&driver))
        errx(77, "skipped: no usable GPU");
#ifdef CUDA_MODEL
    errx(77, "skipped: a fault of the driver needs a GPU");
#endif
    if (!getenv("WRONGROWS_MAY_FAULT") || strcmp(getenv("WRONGROWS_MAY_FAULT"), "1") != 0)
        errx(77, "skipped: it can fault the GPU; WRONGROWS_MAY_FAULT=1 runs it");
    printf("%s, driver for CUDA %d.%d\n", gpu.name, driver / 1000, driver % 1000 / 10);

    cudaGraph_t graph;
    cudaGraphNode_t producer, memset_node, consumer;
    cudaGraphExec_t exec;
    CHECK(cudaMalloc(&unused, 1024));
    const cudaKernelNodeParams first = {(void *)produce, 1, 1, 0, nullptr, nullptr};
    const cudaKernelNodeParams second = {(void *)consume, 1, 1, 0, nullptr, nullptr};
    const cudaMemsetParams clear = {unused, 0, 0, 1, 1024, 1};
    CHECK(cudaGraphCreate(&graph, 0));
    CHECK(cudaGraphAddKernelNode(&producer, graph, nullptr, 0, &first));
    CHECK(cudaGraphAddMemsetNode(&memset_node, graph, &producer, 1, &clear));
    CHECK(cudaGraphAddKernelNode(&consumer, graph, &memset_node, 1, &second));
    CHECK(cudaGraphInstantiate(&exec, graph, 0));
#ifndef FIXED // BUG: this drops the order. FIX: leave the node enabled, or out of the graph.
    CHECK(cudaGraphNodeSetEnabled(exec, memset_node, 0));
#endif

    for (int trial = -3; trial < replays; trial++) { // three direct calls come first
        values[TERMS - 1] = trial + 4;
        CHECK(cudaMemcpyToSymbol(terms, values, sizeof values));
        if (trial < 0) {
            produce<<<1, 1>>>();
            consume<<<1, 1>>>();
        }
        CHECK(trial < 0 ? cudaGetLastError() : cudaGraphLaunch(exec, 0));
        CHECK(cudaDeviceSynchronize());
        CHECK(cudaMemcpyFromSymbol(&got, result, sizeof got));
        if (got != trial + 4 && wrong[trial >= 0]++ < 4)
            printf("trial %d: the result is %d, not %d\n", trial + 4, got, trial + 4);
    }
    printf("%d wrong rows, in %d/3 direct calls and %d/%d replays\n", wrong[0] + wrong[1], wrong[0],
           wrong[1], replays);
    return wrong[0] + wrong[1] > 0;
}
