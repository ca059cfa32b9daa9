// Unzeroed accumulator: a split-K product allocates its sums, and adds into them. They start as
// what the block's last owner left, so the result is off, with or without a graph.
// Public report: https://github.com/ByteDance-Seed/Triton-distributed/issues/182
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

enum { DIRECT = 3, ROWS = 8, SPLITS = 4, COLUMNS = 64, WEIGHT = 3 };
using Row = std::array<float, COLUMNS>;
static Row host_input[ROWS], got[ROWS], want[ROWS];

__global__ void project(float *to, const float *from)
{
    const int i = blockIdx.x * COLUMNS + threadIdx.x;
    to[i] = WEIGHT * from[i];
}

__global__ void accumulate(float *sums, const float *hidden)
{
    const int i = blockIdx.x * COLUMNS + threadIdx.x;
    atomicAdd(&sums[i], hidden[i]); // once for each split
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

    float *input, *hidden, *output;
    CHECK(cudaMalloc(&input, sizeof got));
    CHECK(cudaMalloc(&hidden, sizeof got));
    CHECK(cudaMalloc(&output, sizeof got));
    cudaStream_t stream;
    CHECK(cudaStreamCreate(&stream));
    auto forward = [&] {
        float *activations, *sums;
        CHECK(cudaMallocAsync(&activations, sizeof got, stream));
        project<<<ROWS, COLUMNS, 0, stream>>>(activations, input);
        project<<<ROWS, COLUMNS, 0, stream>>>(hidden, activations);
        CHECK(cudaFreeAsync(activations, stream));
        CHECK(cudaMallocAsync(&sums, sizeof got, stream));
#ifdef FIXED // FIX: the sums start at zero, whoever had the block before.
        CHECK(cudaMemsetAsync(sums, 0, sizeof got, stream));
#endif // BUG: without it, the activations are still in the block.
        accumulate<<<dim3(ROWS, SPLITS), COLUMNS, 0, stream>>>(sums, hidden);
        project<<<ROWS, COLUMNS, 0, stream>>>(output, sums);
        CHECK(cudaFreeAsync(sums, stream));
    };
    cudaGraph_t graph;
    cudaGraphExec_t exec;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    forward();
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphInstantiate(&exec, graph, 0));

    int wrong_calls = 0, wrong_replays = 0;
    for (int trial = 0; trial < DIRECT + replays; trial++) {
        for (int row = 0; row < ROWS; row++) {
            const float value = 1 + rand() % 1024;
            host_input[row].fill(value);
            want[row].fill(value * WEIGHT * WEIGHT * SPLITS * WEIGHT);
        }
        CHECK(cudaMemcpy(input, host_input, sizeof host_input, cudaMemcpyHostToDevice));
        if (trial < DIRECT)
            forward();
        else
            CHECK(cudaGraphLaunch(exec, stream));
        CHECK(cudaGetLastError());
        CHECK(cudaMemcpy(got, output, sizeof got, cudaMemcpyDeviceToHost));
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
