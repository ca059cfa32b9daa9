// Padded scatter: a graph that was captured for 32 tokens is replayed for 24. The padding's slot is
// 0, which is in use, so each replay overwrites another request's key.
// Public report: https://github.com/vllm-project/vllm/issues/43810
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

enum { DIRECT = 3, BUCKET = 32, PAGE = 8, SLOTS = BUCKET * PAGE, COLUMNS = 128 };
using Row = std::array<float, COLUMNS>;
static Row host_keys[BUCKET], got[SLOTS], want[SLOTS];

__global__ void store_keys(float *cache, const float *keys, const int *slots,
                           [[maybe_unused]] const int *live)
{
    const int token = blockIdx.x, column = threadIdx.x;
#ifdef FIXED // FIX: skip the padding, by a count that each replay reads from device memory.
    if (token >= *live)
        return;
#endif // BUG: without it, a padding token stores too, through whatever slot it finds.
    cache[slots[token] * COLUMNS + column] = keys[token * COLUMNS + column];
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

    float *cache, *keys;
    int *slots, *live, host_slots[BUCKET];
    CHECK(cudaMalloc(&cache, sizeof got));
    CHECK(cudaMalloc(&keys, sizeof host_keys));
    CHECK(cudaMalloc(&slots, sizeof host_slots));
    CHECK(cudaMalloc(&live, sizeof(int)));
    cudaStream_t stream;
    CHECK(cudaStreamCreate(&stream));
    cudaGraph_t graph;
    cudaGraphExec_t exec;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    store_keys<<<BUCKET, COLUMNS, 0, stream>>>(cache, keys, slots, live);
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphInstantiate(&exec, graph, 0));

    int wrong_calls = 0, wrong_replays = 0;
    for (int trial = 0; trial < DIRECT + replays; trial++) {
        const int batch = 24 - trial % 2;
        CHECK(cudaMemcpy(cache, want, sizeof want, cudaMemcpyHostToDevice));
        for (int token = 0; token < BUCKET; token++) {
            host_keys[token].fill(1 + rand() % 1000000);
            host_slots[token] = 0;
            if (token < batch) {
                host_slots[token] = token * PAGE + 1 + trial % (PAGE - 1); // in its own page
                want[host_slots[token]] = host_keys[token];
            }
        }
        CHECK(cudaMemcpy(keys, host_keys, sizeof host_keys, cudaMemcpyHostToDevice));
        CHECK(cudaMemcpy(slots, host_slots, sizeof host_slots, cudaMemcpyHostToDevice));
        CHECK(cudaMemcpy(live, &batch, sizeof batch, cudaMemcpyHostToDevice));
        if (trial < DIRECT)
            store_keys<<<batch, COLUMNS, 0, stream>>>(cache, keys, slots, live);
        else
            CHECK(cudaGraphLaunch(exec, stream));
        CHECK(cudaGetLastError());
        CHECK(cudaMemcpy(got, cache, sizeof got, cudaMemcpyDeviceToHost));
        const long before = wrong_rows;
        for (int row = 0; row < SLOTS; row++)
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
