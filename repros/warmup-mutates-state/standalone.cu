// Warm-up mutates state: a recurrent layer is run once for practice before it is captured. Unlike
// the capture, that run is real, so everything is wrong from the first replay on.
// Public report: https://github.com/microsoft/onnxruntime/issues/32243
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
static Row host_input[ROWS], got[ROWS], want[ROWS];

__global__ void recur(float *state, const float *input)
{
    state[blockIdx.x * COLUMNS + threadIdx.x] += input[blockIdx.x * COLUMNS + threadIdx.x];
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

    float *input, *state, *saved;
    CHECK(cudaMalloc(&input, sizeof got));
    CHECK(cudaMalloc(&state, sizeof got));
    CHECK(cudaMalloc(&saved, sizeof got));
    CHECK(cudaMemset(state, 0, sizeof got));
    cudaStream_t stream;
    CHECK(cudaStreamCreate(&stream));
    cudaGraph_t graph;
    cudaGraphExec_t exec = nullptr;
    int wrong_calls = 0, wrong_replays = 0;
    for (int trial = 0; trial < DIRECT + replays; trial++) {
        for (int row = 0; row < ROWS; row++)
            for (int column = 0; column < COLUMNS; column++) {
                host_input[row][column] = rand() % 1024;
                want[row][column] += host_input[row][column];
            }
        CHECK(cudaMemcpy(input, host_input, sizeof host_input, cudaMemcpyHostToDevice));
        if (trial == DIRECT) {
#ifdef FIXED // FIX: put the state back after the warm-up.
            CHECK(cudaMemcpyAsync(saved, state, sizeof got, cudaMemcpyDeviceToDevice, stream));
            recur<<<ROWS, COLUMNS, 0, stream>>>(state, input);
            CHECK(cudaMemcpyAsync(state, saved, sizeof got, cudaMemcpyDeviceToDevice, stream));
#else // BUG: the warm-up folds this token in, and the first replay folds it in again.
            recur<<<ROWS, COLUMNS, 0, stream>>>(state, input);
#endif
            CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
            recur<<<ROWS, COLUMNS, 0, stream>>>(state, input);
            CHECK(cudaStreamEndCapture(stream, &graph));
            CHECK(cudaGraphInstantiate(&exec, graph, 0));
        }
        if (trial < DIRECT)
            recur<<<ROWS, COLUMNS, 0, stream>>>(state, input);
        else
            CHECK(cudaGraphLaunch(exec, stream));
        CHECK(cudaGetLastError());
        CHECK(cudaMemcpy(got, state, sizeof got, cudaMemcpyDeviceToHost));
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
