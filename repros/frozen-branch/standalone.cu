// Frozen branch: the host picks a sampler's kernel by looking at the batch, and a graph holds only
// the launch. Replays are right for the kind of batch seen at capture, and wrong for the other.
// Public report: https://github.com/vllm-project/vllm/pull/40961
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

enum { DIRECT = 3, ROWS = 8, COLUMNS = 64, TEMPERATURE = 2 };
using Row = std::array<float, COLUMNS>;
static Row host_logits[ROWS], got[ROWS], want[ROWS];

template <bool GREEDY> __global__ void scale_logits(float *logits)
{
    logits[blockIdx.x * COLUMNS + threadIdx.x] /= GREEDY ? 1 : TEMPERATURE;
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

    float *logits;
    CHECK(cudaMalloc(&logits, sizeof got));
    cudaStream_t stream;
    CHECK(cudaStreamCreate(&stream));
    cudaGraph_t graph;
    cudaGraphExec_t execs[2] = {};
    int wrong_calls = 0, wrong_replays = 0;
    for (int trial = 0; trial < DIRECT + replays; trial++) {
        const bool greedy = trial % 2;
        for (int row = 0; row < ROWS; row++)
            for (int column = 0; column < COLUMNS; column++) {
                host_logits[row][column] = rand() % 1024;
                want[row][column] = host_logits[row][column] / (greedy ? 1 : TEMPERATURE);
            }
        CHECK(cudaMemcpy(logits, host_logits, sizeof host_logits, cudaMemcpyHostToDevice));
        auto sample = [&] {
            if (greedy)
                scale_logits<true><<<ROWS, COLUMNS, 0, stream>>>(logits);
            else
                scale_logits<false><<<ROWS, COLUMNS, 0, stream>>>(logits);
        };
#ifdef FIXED // FIX: whatever the host branches on is part of the graph's key.
        cudaGraphExec_t &exec = execs[greedy];
#else // BUG: one graph serves both kinds of batch.
        cudaGraphExec_t &exec = execs[0];
#endif
        if (trial >= DIRECT && !exec) {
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
        CHECK(cudaMemcpy(got, logits, sizeof got, cudaMemcpyDeviceToHost));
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
