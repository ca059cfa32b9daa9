// Dropped batch copy: a capture refuses cudaMemcpyBatchAsync and stays valid. If nobody reads the
// error, the graph lacks the copy, and every replay works on the data of the last direct call.
// Public report: https://github.com/rapidsai/rmm/issues/2518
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

enum { DIRECT = 3, BATCH = 8, COLUMNS = 64, WEIGHT = 3 };
using Row = std::array<float, COLUMNS>;
static Row host_input[BATCH], got[BATCH], want[BATCH];

__global__ void project(float *output, const float *input)
{
    const int i = blockIdx.x * COLUMNS + threadIdx.x;
    output[i] = WEIGHT * input[i];
}

static cudaError_t copy_bytes(void *to, const void *from, size_t size, cudaStream_t stream)
{
    cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
#ifdef FIXED // FIX: a capture gets the plain copy.
    CHECK(cudaStreamIsCapturing(stream, &status));
#endif
    if (status != cudaStreamCaptureStatusNone)
        return cudaMemcpyAsync(to, from, size, cudaMemcpyDefault, stream);
#if CUDART_VERSION >= 13000
    cudaMemcpyAttributes attributes = {};
    attributes.srcAccessOrder = cudaMemcpySrcAccessOrderStream;
    size_t first = 0;
    return cudaMemcpyBatchAsync(&to, &from, &size, 1, &attributes, &first, 1, stream);
#else
    errx(77, "skipped: needs the cudaMemcpyBatchAsync of CUDA 13");
#endif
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

    float *input, *staged, *output;
    CHECK(cudaMalloc(&input, sizeof got));
    CHECK(cudaMalloc(&staged, sizeof got));
    CHECK(cudaMalloc(&output, sizeof got));
    cudaStream_t stream;
    CHECK(cudaStreamCreate(&stream));
    auto layer = [&] {
        copy_bytes(staged, input, sizeof got, stream);
        cudaGetLastError(); // BUG: under capture there was an error, and it is thrown away.
        project<<<BATCH, COLUMNS, 0, stream>>>(output, staged);
    };
    cudaGraph_t graph;
    cudaGraphExec_t exec;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    layer();
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphInstantiate(&exec, graph, 0));

    int wrong_calls = 0, wrong_replays = 0;
    for (int trial = 0; trial < DIRECT + replays; trial++) {
        for (int row = 0; row < BATCH; row++)
            for (int column = 0; column < COLUMNS; column++) {
                host_input[row][column] = rand() % 1024;
                want[row][column] = WEIGHT * host_input[row][column];
            }
        CHECK(cudaMemcpy(input, host_input, sizeof host_input, cudaMemcpyHostToDevice));
        if (trial < DIRECT)
            layer();
        else
            CHECK(cudaGraphLaunch(exec, stream));
        CHECK(cudaGetLastError());
        CHECK(cudaMemcpy(got, output, sizeof got, cudaMemcpyDeviceToHost));
        const long before = wrong_rows;
        for (int row = 0; row < BATCH; row++)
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
