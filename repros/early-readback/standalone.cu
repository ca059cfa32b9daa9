// Early read-back: the host queues a copy of the tokens into pinned memory, and reads them at once.
// Each request gets the last step's tokens, with or without a graph.
// Public report: https://github.com/pytorch/pytorch/issues/86264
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

enum { DIRECT = 3, ROWS = 8, COLUMNS = 32, TERMS = 8192 };
using Row = std::array<float, COLUMNS>;
static Row got[ROWS], want[ROWS];

// It keeps the GPU busy for longer than the host takes to come back from the launch.
__global__ void sample(float *tokens, const float *biases)
{
    float sum = 0;
    for (int term = 0; term < TERMS; term++)
        sum += biases[term * COLUMNS + threadIdx.x];
    tokens[blockIdx.x * COLUMNS + threadIdx.x] += sum;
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

    float *tokens, *biases, *pinned;
    CHECK(cudaMalloc(&tokens, sizeof got));
    CHECK(cudaMalloc(&biases, TERMS * sizeof got[0]));
    CHECK(cudaMemset(biases, 0, TERMS * sizeof got[0]));
    CHECK(cudaMallocHost(&pinned, sizeof got));
    memset(pinned, 0, sizeof got);
    cudaStream_t stream;
    CHECK(cudaStreamCreate(&stream));
    auto decode = [&] {
        sample<<<ROWS, COLUMNS, 0, stream>>>(tokens, biases);
        CHECK(cudaMemcpyAsync(pinned, tokens, sizeof got, cudaMemcpyDeviceToHost, stream));
    };
    cudaGraph_t graph;
    cudaGraphExec_t exec;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    decode();
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphInstantiate(&exec, graph, 0));

    int wrong_calls = 0, wrong_replays = 0;
    for (int trial = 0; trial < DIRECT + replays; trial++) {
        for (auto &row : want)
            row.fill(1 + rand() % 1000000);
        CHECK(cudaMemcpy(tokens, want, sizeof want, cudaMemcpyHostToDevice));
        if (trial < DIRECT)
            decode();
        else
            CHECK(cudaGraphLaunch(exec, stream));
        CHECK(cudaGetLastError());
#ifdef FIXED // FIX: wait for the copy, then read.
        CHECK(cudaStreamSynchronize(stream));
#endif // BUG: without it, the copy is still queued behind the kernel.
        memcpy(got, pinned, sizeof got);
        CHECK(cudaStreamSynchronize(stream)); // the step ends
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
