// Frozen RNG offset: the host advances a counter-based generator as it launches, and a replay runs
// no host code. The first replay is right, and every later one repeats its draws.
// Public report: https://github.com/kekzl/imp/pull/2013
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

enum { DIRECT = 3, ROWS = 8, COLUMNS = 64 };
using Row = std::array<float, COLUMNS>;
static Row got[ROWS], want[ROWS];

// Like Philox, in that the same offset gives the same numbers.
__host__ __device__ float uniform(unsigned long long offset, int i)
{
    const unsigned long long counter = offset * ROWS * COLUMNS + i;
    const unsigned long long hash = counter * 0x9e3779b97f4a7c15;
    return (float)(hash >> 40) / (1 << 24); // its top 24 bits, scaled to less than 1
}

__global__ void draw(float *draws, int offset, const int *device_offset)
{
    const int i = blockIdx.x * COLUMNS + threadIdx.x;
    draws[i] = uniform(device_offset ? *device_offset : offset, i);
}

__global__ void advance(int *offset)
{
    ++*offset;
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

    float *draws;
    CHECK(cudaMalloc(&draws, sizeof got));
    cudaStream_t stream;
    CHECK(cudaStreamCreate(&stream));
#ifdef FIXED // FIX: the offset lives on the device, and the graph advances it after the draws.
    int *offset;
    CHECK(cudaMalloc(&offset, sizeof *offset));
    CHECK(cudaMemset(offset, 0, sizeof *offset));
    auto sample = [&] {
        draw<<<ROWS, COLUMNS, 0, stream>>>(draws, 0, offset);
        advance<<<1, 1, 0, stream>>>(offset);
    };
#else // BUG: the increment happens once, at capture, and the graph keeps the value.
    int offset = 0;
    auto sample = [&] { draw<<<ROWS, COLUMNS, 0, stream>>>(draws, offset++, NULL); };
#endif
    cudaGraph_t graph;
    cudaGraphExec_t exec = nullptr;
    int wrong_calls = 0, wrong_replays = 0;
    for (int trial = 0; trial < DIRECT + replays; trial++) {
        for (int row = 0; row < ROWS; row++)
            for (int column = 0; column < COLUMNS; column++)
                want[row][column] = uniform(trial, row * COLUMNS + column);
        if (trial == DIRECT) {
            CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
            sample();
            CHECK(cudaStreamEndCapture(stream, &graph));
            CHECK(cudaGraphInstantiate(&exec, graph, 0));
        }
        if (trial < DIRECT)
            sample();
        else
            CHECK(cudaGraphLaunch(exec, stream));
        CHECK(cudaGetLastError());
        CHECK(cudaMemcpy(got, draws, sizeof got, cudaMemcpyDeviceToHost));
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
