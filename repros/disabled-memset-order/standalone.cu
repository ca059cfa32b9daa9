// produce -> memset -> consume, with the memset node disabled: consume no longer waits for produce,
// though a disabled node should act as an empty one. Seen on one driver only, 580.178.04.
// It can also end in an unspecified launch failure, so first: export WRONGROWS_MAY_FAULT=1
// No public report is known.
//   nvcc -O2 -arch=native standalone.cu -o repro && ./repro 30   # replays; -DFIXED avoids it
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(call) check(call, __LINE__)
static void check(cudaError_t error, int line)
{
    if (error != cudaSuccess)
        errx(2, "line %d: %s", line, cudaGetErrorString(error));
}

enum { DIRECT = 3, TERMS = 4096 };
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
    const char *argument = argc > 1 ? argv[1] : "30";
    char *rest;
    const long replays = strtol(argument, &rest, 10);
    if (argc > 2 || rest == argument || *rest != '\0' || replays < 0 || replays > 1000000000)
        errx(2, "the one argument is the number of replays");
    cudaDeviceProp gpu;
    if (cudaGetDeviceProperties(&gpu, 0) != cudaSuccess)
        errx(77, "skipped: no usable GPU");
    int driver;
    CHECK(cudaDriverGetVersion(&driver));
#ifdef CUDA_MODEL
    errx(77, "skipped: a fault of the driver needs a GPU");
#endif
    const char *may_fault = getenv("WRONGROWS_MAY_FAULT");
    if (!may_fault || strcmp(may_fault, "1") != 0)
        errx(77, "skipped: it can fault the GPU; WRONGROWS_MAY_FAULT=1 runs it");
    printf("%s, driver for CUDA %d.%d\n", gpu.name, driver / 1000, driver % 1000 / 10);

    cudaGraph_t graph;
    cudaGraphNode_t producer, memset_node, consumer;
    cudaGraphExec_t exec;
    int *unused;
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

    int values[TERMS] = {}, got;
    int wrong_calls = 0, wrong_replays = 0;
    for (int trial = 0; trial < DIRECT + replays; trial++) {
        const int want = trial + 1;
        values[TERMS - 1] = want;
        CHECK(cudaMemcpyToSymbol(terms, values, sizeof values));
        if (trial < DIRECT) {
            produce<<<1, 1>>>();
            consume<<<1, 1>>>();
            CHECK(cudaGetLastError());
        } else {
            CHECK(cudaGraphLaunch(exec, 0));
        }
        CHECK(cudaDeviceSynchronize());
        CHECK(cudaMemcpyFromSymbol(&got, result, sizeof got));
        if (got == want)
            continue;
        if (wrong_calls + wrong_replays == 0)
            printf("trial %d: the result is %d, not %d\n", trial + 1, got, want);
        if (trial < DIRECT)
            wrong_calls++;
        else
            wrong_replays++;
    }
    const int wrong_rows = wrong_calls + wrong_replays; // a trial has one row
    printf("%d wrong rows, in %d/%d direct calls and %d/%ld replays\n", wrong_rows, wrong_calls,
           DIRECT, wrong_replays, replays);
    return wrong_rows > 0;
}
