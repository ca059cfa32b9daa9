// Incomplete graph key: a runtime captures again only when an operation looks different, and does
// not look at the input's shape. Replays are right until the view of the cache grows.
// Public report: https://github.com/ikawrakow/ik_llama.cpp/pull/2096
//   nvcc -O2 -arch=native standalone.cu -o repro && ./repro 30   # replays; -DFIXED has the fix
#include <array>
#include <err.h>
#include <map>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(call) check(call, __LINE__)
static void check(cudaError_t error, int line)
{
    if (error != cudaSuccess)
        errx(2, "line %d: %s", line, cudaGetErrorString(error));
}

enum { DIRECT = 3, HEADS = 4, MAX_LENGTH = 64, GROWTH = 8, COLUMNS = 64 };
using Row = std::array<float, COLUMNS>;
static Row host_cache[HEADS][MAX_LENGTH], got[HEADS];

__global__ void attend(float *output, const float *cache, int length)
{
    float sum = 0;
    for (int token = 0; token < length; token++)
        sum += cache[(blockIdx.x * MAX_LENGTH + token) * COLUMNS + threadIdx.x];
    output[blockIdx.x * COLUMNS + threadIdx.x] = sum;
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
    CHECK(cudaMalloc(&cache, sizeof host_cache));
    CHECK(cudaMalloc(&output, sizeof got));
    cudaStream_t stream;
    CHECK(cudaStreamCreate(&stream));
    cudaGraph_t graph;
    std::map<std::array<size_t, 4>, cudaGraphExec_t> graphs;
    int wrong_calls = 0, wrong_replays = 0;
    for (int trial = 0; trial < DIRECT + replays; trial++) {
        const int length = (trial % MAX_LENGTH / GROWTH + 1) * GROWTH;
        Row want[HEADS] = {};
        for (int row = 0; row < HEADS; row++)
            for (int token = 0; token < length; token++)
                for (int column = 0; column < COLUMNS; column++) {
                    host_cache[row][token][column] = rand() % 1024;
                    want[row][column] += host_cache[row][token][column];
                }
        CHECK(cudaMemcpy(cache, host_cache, sizeof host_cache, cudaMemcpyHostToDevice));
        auto decode = [&] { attend<<<HEADS, COLUMNS, 0, stream>>>(output, cache, length); };
#ifdef FIXED // FIX: the shape of the input counts too.
        cudaGraphExec_t &exec = graphs[{(size_t)output, (size_t)cache, HEADS, (size_t)length}];
#else // BUG: the view keeps its address as it grows, and the output keeps its shape.
        cudaGraphExec_t &exec = graphs[{(size_t)output, (size_t)cache, HEADS}];
#endif
        if (trial >= DIRECT && !exec) {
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
        for (int row = 0; row < HEADS; row++)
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
