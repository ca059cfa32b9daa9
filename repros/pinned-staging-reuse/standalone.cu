// Pinned staging reuse: the host runs ahead of the GPU, with one pinned buffer to upload from. A
// copy reads it when the copy runs, so a micro-batch gets a later one's input.
// Public report: https://github.com/NVIDIA/TensorRT-LLM/pull/15546
//   nvcc -O2 -arch=native standalone.cu -o repro && ./repro 30   # replays; -DFIXED has the fix
#include <array>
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

enum { DIRECT = 3, MICROBATCHES = 3, COLUMNS = 64, TERMS = 4096 };
using Row = std::array<float, COLUMNS>;
static Row batches[MICROBATCHES], got[MICROBATCHES];

// It keeps the GPU busy for longer than the host takes to queue the next two micro-batches.
__global__ void layer(float *row, const float *biases)
{
    float sum = 0;
    for (int term = 0; term < TERMS; term++)
        sum += biases[term * COLUMNS + threadIdx.x];
    row[threadIdx.x] += sum;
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

    float *staging, *hidden, *biases, *results;
    CHECK(cudaMallocHost(&staging, sizeof got[0]));
    CHECK(cudaMalloc(&hidden, sizeof got[0]));
    CHECK(cudaMalloc(&results, sizeof got));
    CHECK(cudaMalloc(&biases, sizeof(float[TERMS][COLUMNS])));
    CHECK(cudaMemset(biases, 0, sizeof(float[TERMS][COLUMNS])));
    cudaStream_t stream;
    CHECK(cudaStreamCreate(&stream));
    cudaEvent_t consumed;
    CHECK(cudaEventCreateWithFlags(&consumed, cudaEventDisableTiming));
    auto forward = [&] {
        CHECK(cudaMemcpyAsync(hidden, staging, sizeof got[0], cudaMemcpyHostToDevice, stream));
        layer<<<1, COLUMNS, 0, stream>>>(hidden, biases);
    };
    cudaGraph_t graph;
    cudaGraphExec_t exec;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    forward();
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphInstantiate(&exec, graph, 0));

    int wrong_calls = 0, wrong_replays = 0;
    for (int trial = 0; trial < DIRECT + replays; trial++) {
        for (int row = 0; row < MICROBATCHES; row++)
            for (int column = 0; column < COLUMNS; column++)
                batches[row][column] = rand() % 1024;
        for (size_t i = 0; i < MICROBATCHES; i++) {
#ifdef FIXED // FIX: wait until the last micro-batch has been read from the buffer.
            CHECK(cudaEventSynchronize(consumed));
#endif // BUG: without it, the last micro-batch's copy may still be waiting to read the buffer.
            memcpy(staging, &batches[i], sizeof got[0]);
            if (trial < DIRECT)
                forward();
            else
                CHECK(cudaGraphLaunch(exec, stream));
            CHECK(cudaGetLastError());
            CHECK(cudaEventRecord(consumed, stream));
            CHECK(cudaMemcpyAsync(results + i * COLUMNS, hidden, sizeof got[0],
                                  cudaMemcpyDeviceToDevice, stream));
        }
        CHECK(cudaMemcpy(got, results, sizeof got, cudaMemcpyDeviceToHost));
        const long before = wrong_rows;
        for (int row = 0; row < MICROBATCHES; row++)
            compare(trial, row, got[row], batches[row]);
        if (wrong_rows > before && trial < DIRECT)
            wrong_calls++;
        else if (wrong_rows > before)
            wrong_replays++;
    }
    printf("%ld wrong rows, in %d/%d direct calls and %d/%ld replays\n", wrong_rows, wrong_calls,
           DIRECT, wrong_replays, replays);
    return wrong_rows > 0;
}
