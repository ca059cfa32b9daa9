// A node that has run a kernel with __cluster_dims__(2) is given a plain kernel. The call reports
// success, but the plain kernel runs in clusters of 2. Seen on one driver only, 580.178.04.
// No public report is known.
//   nvcc -O2 -arch=native standalone-2.cu -o repro && ./repro 30   # replays; -DFIXED avoids it
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(call) check(call, __LINE__)
static void check(cudaError_t error, int line)
{
    if (error != cudaSuccess)
        errx(2, "line %d: %s", line, cudaGetErrorString(error));
}

enum { DIRECT = 3, BLOCKS = 8 };

// Each writes the size of its cluster.
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 900 // main() skips such a build
__global__ void plain(int *)
{
}
__global__ void paired(int *)
{
}
#else
__global__ void plain(int *size)
{
    asm("mov.u32 %0, %%cluster_nctarank;" : "=r"(*size));
}
__global__ void __cluster_dims__(2) paired(int *size)
{
    asm("mov.u32 %0, %%cluster_nctarank;" : "=r"(*size));
}
#endif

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
    printf("%s, driver for CUDA %d.%d\n", gpu.name, driver / 1000, driver % 1000 / 10);
    cudaFuncAttributes built;
    CHECK(cudaFuncGetAttributes(&built, plain));
    if (built.ptxVersion < 90)
        errx(77, "skipped: needs a GPU and a build for sm_90");

    int *size, got;
    CHECK(cudaMalloc(&size, sizeof got));
    void *arguments[] = {&size};
    cudaKernelNodeParams launch = {(void *)plain, BLOCKS, 1, 0, arguments, nullptr};
    cudaGraph_t graph;
    cudaGraphNode_t node;
    cudaGraphExec_t exec;
    int wrong_calls = 0, wrong_replays = 0;
    for (int trial = 0; trial < DIRECT + replays; trial++) {
        const int want = trial % 2 ? 2 : 1;
        launch.func = want == 2 ? (void *)paired : (void *)plain;
        bool updated = false;
#ifndef FIXED // BUG: the driver says yes, and keeps the cluster size. A refusal would be fine.
        if (trial > DIRECT)
            updated = cudaGraphExecKernelNodeSetParams(exec, node, &launch) == cudaSuccess;
#endif // FIX: make a new graph for each kernel.
        if (trial >= DIRECT && !updated) {
            CHECK(cudaGraphCreate(&graph, 0));
            CHECK(cudaGraphAddKernelNode(&node, graph, nullptr, 0, &launch));
            CHECK(cudaGraphInstantiate(&exec, graph, 0));
        }
        if (trial < DIRECT)
            CHECK(cudaLaunchKernel(launch.func, BLOCKS, 1, arguments));
        else
            CHECK(cudaGraphLaunch(exec, 0));
        CHECK(cudaMemcpy(&got, size, sizeof got, cudaMemcpyDeviceToHost));
        if (got == want)
            continue;
        if (wrong_calls + wrong_replays == 0)
            printf("trial %d: the cluster's size is %d, not %d\n", trial + 1, got, want);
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
