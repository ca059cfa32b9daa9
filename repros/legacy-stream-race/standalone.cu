// Legacy stream race: cudaMemcpy from pageable memory may return once the data is staged, and a
// non-blocking stream does not wait for it. The end of a large input is still the previous one's.
// Public report: https://github.com/ashalliants/ninfer-3090/pull/44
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

enum { DIRECT = 3, ROWS = 1024, COLUMNS = 256, WEIGHT = 3 }; // 1 MiB
using Row = std::array<float, COLUMNS>;
static Row host_input[ROWS], got[ROWS], want[ROWS];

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

    float *input, *output;
    CHECK(cudaMalloc(&input, sizeof got));
    CHECK(cudaMalloc(&output, sizeof got));
    cudaStream_t stream;
    CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    cudaGraph_t graph;
    cudaGraphExec_t exec;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    project<<<ROWS, COLUMNS, 0, stream>>>(output, input);
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphInstantiate(&exec, graph, 0));

    int wrong_calls = 0, wrong_replays = 0;
    for (int trial = 0; trial < DIRECT + replays; trial++) {
        for (int row = 0; row < ROWS; row++) {
            host_input[row].fill(rand() % 1000000);
            want[row].fill(WEIGHT * host_input[row][0]);
        }
        CHECK(cudaMemset(output, 0xff, sizeof got)); // NaN
        CHECK(cudaDeviceSynchronize());
#ifdef FIXED // FIX: copy on the stream that reads the data.
        CHECK(cudaMemcpyAsync(input, host_input, sizeof got, cudaMemcpyHostToDevice, stream));
#else // BUG: looks synchronous, but orders nothing on `stream`.
        CHECK(cudaMemcpy(input, host_input, sizeof got, cudaMemcpyHostToDevice));
#endif
        if (trial < DIRECT)
            project<<<ROWS, COLUMNS, 0, stream>>>(output, input);
        else
            CHECK(cudaGraphLaunch(exec, stream));
        CHECK(cudaGetLastError());
        CHECK(cudaMemcpyAsync(got, output, sizeof got, cudaMemcpyDeviceToHost, stream));
        CHECK(cudaDeviceSynchronize());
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
