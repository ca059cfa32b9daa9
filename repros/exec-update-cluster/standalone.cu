// Executable graph update: each step is captured afresh and patched into the last one's graph. The
// update succeeds, but the kernel keeps its old cluster size. Seen on one driver only, 580.178.04.
// Public report: https://github.com/ml-explore/mlx/pull/2813
//   nvcc -O2 -arch=native standalone.cu -o repro && ./repro 30   # replays; -DFIXED avoids it
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(call) check(call, __LINE__)
static void check(cudaError_t error, int line)
{
    if (error != cudaSuccess)
        errx(2, "line %d: %s", line, cudaGetErrorString(error));
}

enum { DIRECT = 3, ROWS = 8 };

// Each block's row is the size of its cluster.
__global__ void cluster_sizes(int *rows)
{
    int size = 0;
#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 900 // main() skips an older build
    asm("mov.u32 %0, %%cluster_nctarank;" : "=r"(size));
#endif
    rows[blockIdx.x] = size;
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
    printf("%s, driver for CUDA %d.%d\n", gpu.name, driver / 1000, driver % 1000 / 10);
    cudaFuncAttributes built;
    CHECK(cudaFuncGetAttributes(&built, cluster_sizes));
    if (built.ptxVersion < 90)
        errx(77, "skipped: needs a GPU and a build for sm_90");

    int *rows, got[ROWS];
    CHECK(cudaMalloc(&rows, sizeof got));
    cudaStream_t stream;
    CHECK(cudaStreamCreate(&stream));
    cudaGraph_t graph;
    cudaGraphExec_t exec = nullptr;
    long wrong_rows = 0;
    int wrong_calls = 0, wrong_replays = 0;
    for (int trial = 0; trial < DIRECT + replays; trial++) {
        const int size = trial % 2 ? 2 : 4;
        cudaLaunchAttribute cluster = {};
        cluster.id = cudaLaunchAttributeClusterDimension;
        cluster.val.clusterDim = {(unsigned)size, 1, 1};
        const cudaLaunchConfig_t config = {ROWS, 1, 0, stream, &cluster, 1};
        if (trial >= DIRECT)
            CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
        CHECK(cudaLaunchKernelEx(&config, cluster_sizes, rows));
        if (trial >= DIRECT) {
            CHECK(cudaStreamEndCapture(stream, &graph));
#ifdef FIXED // FIX: never update a graph that has clusters. Instantiate it again.
            const bool updated = false;
#else // BUG: the driver says yes, and ignores the new cluster size. A refusal would be fine.
            cudaGraphExecUpdateResultInfo info;
            const bool updated = exec && cudaGraphExecUpdate(exec, graph, &info) == cudaSuccess;
#endif
            if (!updated && exec)
                CHECK(cudaGraphExecDestroy(exec));
            if (!updated)
                CHECK(cudaGraphInstantiate(&exec, graph, 0));
            CHECK(cudaGraphDestroy(graph));
            CHECK(cudaGraphLaunch(exec, stream));
        }
        CHECK(cudaMemcpy(got, rows, sizeof got, cudaMemcpyDeviceToHost));
        const long before = wrong_rows;
        for (int row = 0; row < ROWS; row++) {
            if (got[row] == size)
                continue;
            if (wrong_rows == 0)
                printf("trial %d: row %d is %d, not %d\n", trial + 1, row, got[row], size);
            wrong_rows++;
        }
        if (wrong_rows > before && trial < DIRECT)
            wrong_calls++;
        else if (wrong_rows > before)
            wrong_replays++;
    }
    printf("%ld wrong rows, in %d/%d direct calls and %d/%ld replays\n", wrong_rows, wrong_calls,
           DIRECT, wrong_replays, replays);
    return wrong_rows > 0;
}
