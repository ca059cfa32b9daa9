// Frozen grid: an adapter's kernel gets one block for each token, and a launch's shape is fixed at
// capture. In replays of a larger batch, the extra rows are left as they were.
// Public report: https://github.com/sgl-project/sglang/pull/28371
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

enum { DIRECT = 3, MAX_TOKENS = 32, COLUMNS = 64, WEIGHT = 3 };
using Row = std::array<float, COLUMNS>;
static Row host_hidden[MAX_TOKENS], got[MAX_TOKENS], want[MAX_TOKENS];

__global__ void adapt(float *hidden, const int *tokens)
{
    if ((int)blockIdx.x < *tokens)
        hidden[blockIdx.x * COLUMNS + threadIdx.x] *= WEIGHT;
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

    float *hidden;
    int *device_tokens;
    CHECK(cudaMalloc(&hidden, sizeof got));
    CHECK(cudaMalloc(&device_tokens, sizeof(int)));
    cudaStream_t stream;
    CHECK(cudaStreamCreate(&stream));
    cudaGraph_t graph;
    cudaGraphExec_t exec = nullptr;
    int wrong_calls = 0, wrong_replays = 0;
    for (int trial = 0; trial < DIRECT + replays; trial++) {
        const int tokens = 1 + trial % MAX_TOKENS;
        for (int row = 0; row < MAX_TOKENS; row++)
            for (int column = 0; column < COLUMNS; column++) {
                host_hidden[row][column] = 1 + rand() % 1024;
                want[row][column] = host_hidden[row][column] * (row < tokens ? WEIGHT : 1);
            }
        CHECK(cudaMemcpy(hidden, host_hidden, sizeof host_hidden, cudaMemcpyHostToDevice));
        CHECK(cudaMemcpy(device_tokens, &tokens, sizeof tokens, cudaMemcpyHostToDevice));
#ifdef FIXED // FIX: launch for the largest batch. The blocks that have no token exit at once.
        const int blocks = MAX_TOKENS;
#else // BUG: the graph has as many blocks as there were tokens at capture.
        const int blocks = tokens;
#endif
        if (trial == DIRECT) {
            CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
            adapt<<<blocks, COLUMNS, 0, stream>>>(hidden, device_tokens);
            CHECK(cudaStreamEndCapture(stream, &graph));
            CHECK(cudaGraphInstantiate(&exec, graph, 0));
        }
        if (trial < DIRECT)
            adapt<<<blocks, COLUMNS, 0, stream>>>(hidden, device_tokens);
        else
            CHECK(cudaGraphLaunch(exec, stream));
        CHECK(cudaGetLastError());
        CHECK(cudaMemcpy(got, hidden, sizeof got, cudaMemcpyDeviceToHost));
        const long before = wrong_rows;
        for (int row = 0; row < MAX_TOKENS; row++)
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
