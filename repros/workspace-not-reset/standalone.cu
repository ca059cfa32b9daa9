// Workspace not reset: a split-K kernel accumulates into memory that is zeroed outside the graph.
// The first replay is right, and each later one adds to the one before.
// Public report: https://github.com/vllm-project/vllm/pull/41665
//   nvcc -O2 -arch=native standalone.cu -o repro && ./repro 30   # replays; -DFIXED has the fix
#include <array>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(call) check(call, __LINE__)
static void check(cudaError_t error, int line)
{
    if (error != cudaSuccess)
        errx(2, "line %d: %s", line, cudaGetErrorString(error));
}

enum { DIRECT = 3, ROWS = 8, SPLITS = 4, COLUMNS = 64 };
using Row = std::array<float, COLUMNS>;
static Row host_partials[ROWS * SPLITS], got[ROWS];

__global__ void accumulate(float *workspace, const float *partials)
{
    const int split = blockIdx.x, column = threadIdx.x;
    atomicAdd(&workspace[split / SPLITS * COLUMNS + column], partials[split * COLUMNS + column]);
}

static long wrong_rows;

// Counts the row if it is wrong, and prints the first wrong value of the run.
static void compare(int trial, int row, const Row &actual, const Row &expected)
{
    for (int column = 0; column < COLUMNS; column++)
        if (actual[column] != expected[column]) {
            if (wrong_rows == 0)
                printf("trial %d: row %d, column %d is %.9g, not %.9g\n", trial + 1, row, column,
                       actual[column], expected[column]);
            wrong_rows++;
            return;
        }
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

    float *partials, *workspace;
    CHECK(cudaMalloc(&partials, sizeof host_partials));
    CHECK(cudaMalloc(&workspace, sizeof got));
    cudaStream_t stream;
    CHECK(cudaStreamCreate(&stream));
    cudaGraph_t graph;
    cudaGraphExec_t exec = nullptr;
    int wrong_calls = 0, wrong_replays = 0;
    for (int trial = 0; trial < DIRECT + replays; trial++) {
        Row want[ROWS] = {}; // whole numbers sum exactly, in any order
        for (int split = 0; split < ROWS * SPLITS; split++)
            for (int column = 0; column < COLUMNS; column++) {
                host_partials[split][column] = rand() % 1024;
                want[split / SPLITS][column] += host_partials[split][column];
            }
        CHECK(cudaMemcpy(partials, host_partials, sizeof host_partials, cudaMemcpyHostToDevice));
#ifndef FIXED // BUG: the zeroing runs for a direct call and ahead of the capture, and never again.
        if (trial <= DIRECT)
            CHECK(cudaMemsetAsync(workspace, 0, sizeof got, stream));
#endif
        auto reduce = [&] {
#ifdef FIXED // FIX: the zeroing is captured with the kernel that needs it.
            CHECK(cudaMemsetAsync(workspace, 0, sizeof got, stream));
#endif
            accumulate<<<ROWS * SPLITS, COLUMNS, 0, stream>>>(workspace, partials);
        };
        if (trial == DIRECT) {
            CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
            reduce();
            CHECK(cudaStreamEndCapture(stream, &graph));
            CHECK(cudaGraphInstantiate(&exec, graph, 0));
        }
        if (trial < DIRECT)
            reduce();
        else
            CHECK(cudaGraphLaunch(exec, stream));
        CHECK(cudaGetLastError());
        CHECK(cudaMemcpy(got, workspace, sizeof got, cudaMemcpyDeviceToHost));
        const long before = wrong_rows;
        for (int row = 0; row < ROWS; row++)
            compare(trial, row, got[row], want[row]);
        if (wrong_rows > before && trial < DIRECT)
            wrong_calls++;
        else if (wrong_rows > before)
            wrong_replays++;
    }
    printf("%ld wrong rows, in %d/%d direct calls and %d/%ld replays\n", wrong_rows, wrong_calls,
           DIRECT, wrong_replays, replays);
    return wrong_rows > 0;
}
