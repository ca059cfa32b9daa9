// Side-stream pool alias: a temporary is freed while a side stream has yet to read it, and the next
// allocation gets its memory. A graph runs both branches at once, so its scores are wrong.
// Public report: https://github.com/sgl-project/sglang/pull/36547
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

enum { DIRECT = 3, BATCH = 24, COLUMNS = 128, SIZE = BATCH * COLUMNS, QUERY = 3, KEY = 2, UP = 5 };
using Row = std::array<float, COLUMNS>;
static Row host_hidden[BATCH], got[2 * BATCH], want[2 * BATCH];

__global__ void project(float *to, const float *from, float weight)
{
    to[blockIdx.x * COLUMNS + threadIdx.x] = weight * from[blockIdx.x * COLUMNS + threadIdx.x];
}

__global__ void score(float *keys, const float *query)
{
    keys[blockIdx.x * COLUMNS + threadIdx.x] *= query[blockIdx.x * COLUMNS + threadIdx.x];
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

    float *hidden, *results, *query, *activations; // results: the scores, then the MLP's rows
    CHECK(cudaMalloc(&hidden, sizeof host_hidden));
    CHECK(cudaMalloc(&results, sizeof got));
    cudaStream_t stream, side;
    CHECK(cudaStreamCreate(&stream));
    CHECK(cudaStreamCreate(&side));
    cudaEvent_t event;
    CHECK(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    auto decode = [&] {
        CHECK(cudaMallocAsync(&query, sizeof host_hidden, stream));
        project<<<BATCH, COLUMNS, 0, stream>>>(query, hidden, QUERY);
        CHECK(cudaEventRecord(event, stream));
        CHECK(cudaStreamWaitEvent(side, event, 0));
        project<<<BATCH, COLUMNS, 0, side>>>(results, hidden, KEY);
        score<<<BATCH, COLUMNS, 0, side>>>(results, query);
#ifndef FIXED // BUG: score() is only queued, and the next allocation gets the block that it reads.
        CHECK(cudaFreeAsync(query, stream));
#endif
        CHECK(cudaMallocAsync(&activations, sizeof host_hidden, stream));
        project<<<BATCH, COLUMNS, 0, stream>>>(activations, hidden, UP);
        project<<<BATCH, COLUMNS, 0, stream>>>(results + SIZE, activations, UP);
        CHECK(cudaFreeAsync(activations, stream));
        CHECK(cudaEventRecord(event, side));
        CHECK(cudaStreamWaitEvent(stream, event, 0));
#ifdef FIXED // FIX: hold the block until its reader has joined. The two streams still overlap.
        CHECK(cudaFreeAsync(query, stream));
#endif
    };
    cudaGraph_t graph;
    cudaGraphExec_t exec;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    decode();
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphInstantiate(&exec, graph, 0));

    int wrong_calls = 0, wrong_replays = 0;
    for (int trial = 0; trial < DIRECT + replays; trial++) {
        for (int row = 0; row < BATCH; row++) {
            const float value = 1 + rand() % 1024;
            host_hidden[row].fill(value);
            want[row].fill(KEY * value * QUERY * value);
            want[BATCH + row].fill(UP * UP * value);
        }
        CHECK(cudaMemcpy(hidden, host_hidden, sizeof host_hidden, cudaMemcpyHostToDevice));
        if (trial < DIRECT)
            decode();
        else
            CHECK(cudaGraphLaunch(exec, stream));
        CHECK(cudaGetLastError());
        CHECK(cudaMemcpy(got, results, sizeof got, cudaMemcpyDeviceToHost));
        const long before = wrong_rows;
        for (int row = 0; row < 2 * BATCH; row++)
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
