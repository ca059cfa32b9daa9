// Frozen scalar: attention is told the sequence's length by value, and capture copies arguments.
// Every replay after the first ignores the tokens that were added since the capture.
// Public report: https://github.com/Dao-AILab/flash-attention/issues/1164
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

enum { DIRECT = 3, BATCH = 4, MAX_LENGTH = 64, COLUMNS = 64 };
using Row = std::array<float, COLUMNS>;
static Row host_cache[BATCH][MAX_LENGTH], got[BATCH];

__global__ void attend(float *output, const float *cache, int length, const int *device_length)
{
    const int request = blockIdx.x, column = threadIdx.x;
    if (device_length)
        length = *device_length;
    float sum = 0;
    for (int token = 0; token < length; token++)
        sum += cache[(request * MAX_LENGTH + token) * COLUMNS + column];
    output[request * COLUMNS + column] = sum;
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

    float *cache, *output;
    int *on_device;
    CHECK(cudaMalloc(&cache, sizeof host_cache));
    CHECK(cudaMalloc(&output, sizeof got));
    CHECK(cudaMalloc(&on_device, sizeof(int)));
    cudaStream_t stream;
    CHECK(cudaStreamCreate(&stream));
    cudaGraph_t graph;
    cudaGraphExec_t exec = nullptr;
    int wrong_calls = 0, wrong_replays = 0;
    for (int trial = 0; trial < DIRECT + replays; trial++) {
        const int length = 1 + trial % MAX_LENGTH;
        Row want[BATCH] = {};
        for (int row = 0; row < BATCH; row++)
            for (int token = 0; token < length; token++)
                for (int column = 0; column < COLUMNS; column++) {
                    host_cache[row][token][column] = rand() % 1024;
                    want[row][column] += host_cache[row][token][column];
                }
        CHECK(cudaMemcpy(cache, host_cache, sizeof host_cache, cudaMemcpyHostToDevice));
#ifdef FIXED // FIX: the graph keeps the length's address, and each step writes the length there.
        CHECK(cudaMemcpy(on_device, &length, sizeof length, cudaMemcpyHostToDevice));
        auto decode = [&] { attend<<<BATCH, COLUMNS, 0, stream>>>(output, cache, 0, on_device); };
#else // BUG: `length` is a kernel argument, so the graph keeps its value.
        auto decode = [&] { attend<<<BATCH, COLUMNS, 0, stream>>>(output, cache, length, NULL); };
#endif
        if (trial == DIRECT) {
            CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
            decode();
            CHECK(cudaStreamEndCapture(stream, &graph));
            CHECK(cudaGraphInstantiate(&exec, graph, 0));
        }
        if (trial < DIRECT)
            decode();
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
