// Shared pool, changed order: two models are captured with one memory pool, so the first one's
// temporary is the second one's output. Replays in the other order overwrite that output.
// Public report: https://github.com/vllm-project/vllm/pull/53520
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

enum { DIRECT = 3, MODELS = 2, ROWS = 8, COLUMNS = 64, SIZE = ROWS * COLUMNS, UP = 5, DOWN = 7 };
using Row = std::array<float, COLUMNS>;
static Row host_inputs[MODELS * ROWS], got[MODELS * ROWS], want[MODELS * ROWS];

__global__ void project(float *to, const float *from, float weight)
{
    to[blockIdx.x * COLUMNS + threadIdx.x] = weight * from[blockIdx.x * COLUMNS + threadIdx.x];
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

    float *inputs, *outputs[MODELS] = {}, *pools[MODELS];
    CHECK(cudaMalloc(&inputs, sizeof host_inputs));
    for (float *&pool : pools)
        CHECK(cudaMalloc(&pool, sizeof(float[MODELS + 1][SIZE])));
    cudaStream_t stream;
    CHECK(cudaStreamCreate(&stream));
    cudaGraph_t graph;
    cudaGraphExec_t execs[MODELS];
    int wrong_calls = 0, wrong_replays = 0;
    for (int trial = 0; trial < DIRECT + replays; trial++) {
        for (int row = 0; row < MODELS * ROWS; row++)
            for (int column = 0; column < COLUMNS; column++) {
                host_inputs[row][column] = rand() % 1024;
                want[row][column] = UP * DOWN * host_inputs[row][column];
            }
        CHECK(cudaMemcpy(inputs, host_inputs, sizeof host_inputs, cudaMemcpyHostToDevice));
        float *first_free[MODELS] = {pools[0], pools[1]}; // each step starts with empty pools
        for (int turn = 0; turn < MODELS; turn++) {
            const size_t model = (trial + turn) % MODELS;
#ifdef FIXED // FIX: graphs that may run in any order get a pool each.
            float *&pool = first_free[model];
#else // BUG: a block that was freed in one capture is still written by that graph's every replay.
            float *&pool = first_free[0];
#endif
            auto forward = [&] {
                outputs[model] = pool;
                pool += SIZE;
                float *activations = pool; // free again once these are queued
                project<<<ROWS, COLUMNS, 0, stream>>>(activations, inputs + model * SIZE, UP);
                project<<<ROWS, COLUMNS, 0, stream>>>(outputs[model], activations, DOWN);
            };
            if (trial == DIRECT) {
                CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
                forward();
                CHECK(cudaStreamEndCapture(stream, &graph));
                CHECK(cudaGraphInstantiate(&execs[model], graph, 0));
            }
            if (trial < DIRECT)
                forward();
            else
                CHECK(cudaGraphLaunch(execs[model], stream));
            CHECK(cudaGetLastError());
        }
        for (size_t i = 0; i < MODELS; i++)
            CHECK(cudaMemcpy(&got[i * ROWS], outputs[i], sizeof(float[SIZE]),
                             cudaMemcpyDeviceToHost));
        const long before = wrong_rows;
        for (int row = 0; row < MODELS * ROWS; row++)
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
