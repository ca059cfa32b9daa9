// Uncaptured stream: a library launches its kernel without a stream, so during capture it just
// runs, once. Direct calls and the first replay are right, and later replays repeat the first.
// Public report: https://github.com/bitsandbytes-foundation/bitsandbytes/pull/1330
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

enum { DIRECT = 3, ROWS = 8, COLUMNS = 64, WEIGHT = 3 };
using Row = std::array<float, COLUMNS>;
static Row got[ROWS], want[ROWS];

__global__ void dequantise(float *weights, const signed char *packed)
{
    weights[blockIdx.x * COLUMNS + threadIdx.x] = packed[blockIdx.x * COLUMNS + threadIdx.x];
}

__global__ void project(float *output, const float *input)
{
    output[blockIdx.x * COLUMNS + threadIdx.x] = WEIGHT * input[blockIdx.x * COLUMNS + threadIdx.x];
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

    float *weights, *output;
    signed char *packed, host_packed[ROWS][COLUMNS];
    CHECK(cudaMalloc(&packed, sizeof host_packed));
    CHECK(cudaMalloc(&weights, sizeof got));
    CHECK(cudaMalloc(&output, sizeof got));
    auto linear = [&](cudaStream_t stream) {
#ifdef FIXED // FIX: launch on the caller's stream.
        dequantise<<<ROWS, COLUMNS, 0, stream>>>(weights, packed);
#else // BUG: this means stream 0, which is the caller's only in direct calls.
        dequantise<<<ROWS, COLUMNS>>>(weights, packed);
#endif
        project<<<ROWS, COLUMNS, 0, stream>>>(output, weights);
    };
    cudaStream_t side; // frameworks call on stream 0, and capture on a stream of their own
    CHECK(cudaStreamCreateWithFlags(&side, cudaStreamNonBlocking));
    cudaGraph_t graph;
    cudaGraphExec_t exec = nullptr;
    int wrong_calls = 0, wrong_replays = 0;
    for (int trial = 0; trial < DIRECT + replays; trial++) {
        for (int row = 0; row < ROWS; row++)
            for (int column = 0; column < COLUMNS; column++) {
                host_packed[row][column] = rand() % 256 - 128;
                want[row][column] = WEIGHT * host_packed[row][column];
            }
        CHECK(cudaMemcpy(packed, host_packed, sizeof host_packed, cudaMemcpyHostToDevice));
        if (trial == DIRECT) {
            CHECK(cudaStreamBeginCapture(side, cudaStreamCaptureModeGlobal));
            linear(side);
            CHECK(cudaStreamEndCapture(side, &graph));
            CHECK(cudaGraphInstantiate(&exec, graph, 0));
        }
        if (trial < DIRECT)
            linear(0);
        else
            CHECK(cudaGraphLaunch(exec, 0));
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
