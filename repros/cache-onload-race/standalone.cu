// Cache on-load race: pages come back from the host on a stream of their own, and nothing orders it
// with the step. Requests read what a page held before its load.
// Public report: https://github.com/vllm-project/vllm/issues/29608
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

enum { DIRECT = 3, BATCH = 32, PAGE = 64, KEYS = BATCH * PAGE, COLUMNS = 128, BYTES = 1 << 20 };
using Row = std::array<float, COLUMNS>;
static Row got[BATCH], *host_cache;

__global__ void attend(float *output, const float *cache)
{
    const int request = blockIdx.x, key = (request + 1) * PAGE - 1; // the last in its own page
    output[request * COLUMNS + threadIdx.x] = cache[key * COLUMNS + threadIdx.x];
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
    CHECK(cudaMallocHost(&host_cache, BYTES));
    CHECK(cudaMalloc(&cache, BYTES));
    CHECK(cudaMalloc(&output, sizeof got));
    cudaStream_t stream, loader;
    CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    CHECK(cudaStreamCreateWithFlags(&loader, cudaStreamNonBlocking));
    cudaEvent_t consumed, loaded;
    CHECK(cudaEventCreateWithFlags(&consumed, cudaEventDisableTiming));
    CHECK(cudaEventCreateWithFlags(&loaded, cudaEventDisableTiming));
    cudaGraph_t graph;
    cudaGraphExec_t exec;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    attend<<<BATCH, COLUMNS, 0, stream>>>(output, cache);
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphInstantiate(&exec, graph, 0));

    int wrong_calls = 0, wrong_replays = 0;
    for (int trial = 0; trial < DIRECT + replays; trial++) {
        for (int key = 0; key < KEYS; key++)
            host_cache[key].fill(rand() % 1000000);
        CHECK(cudaDeviceSynchronize());
#ifdef FIXED // FIX: the load waits for the pages' last reader, and the step waits for the load.
        CHECK(cudaEventRecord(consumed, stream));
        CHECK(cudaStreamWaitEvent(loader, consumed, 0));
        CHECK(cudaMemcpyAsync(cache, host_cache, BYTES, cudaMemcpyHostToDevice, loader));
        CHECK(cudaEventRecord(loaded, loader));
        CHECK(cudaStreamWaitEvent(stream, loaded, 0));
#else // BUG: the load has been queued, but nothing makes the step's stream wait for it.
        CHECK(cudaMemcpyAsync(cache, host_cache, BYTES, cudaMemcpyHostToDevice, loader));
#endif
        if (trial < DIRECT)
            attend<<<BATCH, COLUMNS, 0, stream>>>(output, cache);
        else
            CHECK(cudaGraphLaunch(exec, stream));
        CHECK(cudaGetLastError());
        CHECK(cudaMemcpyAsync(got, output, sizeof got, cudaMemcpyDeviceToHost, stream));
        CHECK(cudaDeviceSynchronize());
        const long before = wrong_rows;
        for (int row = 0; row < BATCH; row++)
            compare(trial, row, got[row], host_cache[(row + 1) * PAGE - 1]);
        if (wrong_rows > before && trial < DIRECT)
            wrong_calls++;
        else if (wrong_rows > before)
            wrong_replays++;
    }
    printf("%ld wrong rows, in %d/%d direct calls and %d/%ld replays\n", wrong_rows, wrong_calls,
           DIRECT, wrong_replays, replays);
    return wrong_rows > 0;
}
