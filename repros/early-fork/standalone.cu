// Early fork: the side stream's event is recorded before the kernel whose result it reads. A graph
// starts both at once, so the router scores the last step's hidden state.
// Public report: https://github.com/sgl-project/sglang/pull/25729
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

enum { DIRECT = 3, BATCH = 8, LENGTH = 64, COLUMNS = 64, ROUTER = 3 };
using Row = std::array<float, COLUMNS>;
static Row host_cache[BATCH][LENGTH], got[BATCH];

__global__ void attend(float *hidden, const float *cache, int length)
{
    float sum = 0;
    for (int token = 0; token < length; token++)
        sum += cache[(blockIdx.x * length + token) * COLUMNS + threadIdx.x];
    hidden[blockIdx.x * COLUMNS + threadIdx.x] = sum;
}

__global__ void route(float *scores, const float *hidden)
{
    const int i = blockIdx.x * COLUMNS + threadIdx.x;
    scores[i] = ROUTER * hidden[i];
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

    float *cache, *hidden, *output;
    CHECK(cudaMalloc(&cache, sizeof host_cache));
    CHECK(cudaMalloc(&hidden, sizeof got));
    CHECK(cudaMalloc(&output, sizeof got));
    cudaStream_t stream, side;
    CHECK(cudaStreamCreate(&stream));
    CHECK(cudaStreamCreate(&side));
    cudaEvent_t event;
    CHECK(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    auto layer = [&] {
#ifdef FIXED // FIX: fork after the last kernel that the side stream depends on.
        attend<<<BATCH, COLUMNS, 0, stream>>>(hidden, cache, LENGTH);
        CHECK(cudaEventRecord(event, stream));
#else // BUG: the fork comes first, so the router does not wait for attend().
        CHECK(cudaEventRecord(event, stream));
        attend<<<BATCH, COLUMNS, 0, stream>>>(hidden, cache, LENGTH);
#endif
        CHECK(cudaStreamWaitEvent(side, event, 0));
        route<<<BATCH, COLUMNS, 0, side>>>(output, hidden);
        CHECK(cudaEventRecord(event, side));
        CHECK(cudaStreamWaitEvent(stream, event, 0));
    };
    cudaGraph_t graph;
    cudaGraphExec_t exec;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    layer();
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphInstantiate(&exec, graph, 0));

    int wrong_calls = 0, wrong_replays = 0;
    for (int trial = 0; trial < DIRECT + replays; trial++) {
        Row want[BATCH] = {};
        for (int row = 0; row < BATCH; row++)
            for (int token = 0; token < LENGTH; token++)
                for (int column = 0; column < COLUMNS; column++) {
                    host_cache[row][token][column] = rand() % 1024;
                    want[row][column] += ROUTER * host_cache[row][token][column];
                }
        CHECK(cudaMemcpy(cache, host_cache, sizeof host_cache, cudaMemcpyHostToDevice));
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
