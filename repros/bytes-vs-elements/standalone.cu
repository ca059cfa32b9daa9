// Bytes against elements: a cache is laid out by a key's count of elements, not its bytes. That is
// right for FP8. With BF16, half of a key is its neighbour's, with or without a graph.
// No public report is known.
//   nvcc -O2 -arch=native standalone.cu -o repro && ./repro 30   # replays; -DFIXED has the fix
#include <array>
#include <err.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(call) check(call, __LINE__)
static void check(cudaError_t error, int line)
{
    if (error != cudaSuccess)
        errx(2, "line %d: %s", line, cudaGetErrorString(error));
}

enum { DIRECT = 3, KEYS = 8, COLUMNS = 128 };
using Row = std::array<uint16_t, COLUMNS>;
static Row want[KEYS], got[KEYS]; // the bits of BF16 keys

#ifdef FIXED // FIX: scale by the element's size.
constexpr size_t BYTES_PER_KEY = COLUMNS * sizeof(uint16_t);
#else // BUG: this counts elements.
constexpr size_t BYTES_PER_KEY = COLUMNS;
#endif

__global__ void append(char *cache, const uint16_t *keys, int slot)
{
    uint16_t *key = (uint16_t *)(cache + slot * BYTES_PER_KEY);
    key[threadIdx.x] = keys[slot * COLUMNS + threadIdx.x];
}

__global__ void load(uint16_t *output, const char *cache)
{
    const uint16_t *key = (const uint16_t *)(cache + blockIdx.x * BYTES_PER_KEY);
    output[blockIdx.x * COLUMNS + threadIdx.x] = key[threadIdx.x];
}

static long wrong_rows;

// Counts the row if it is wrong, and prints the first wrong value of the run.
static void compare(int trial, int row, const Row &actual, const Row &expected)
{
    for (int column = 0; column < COLUMNS; column++)
        if (actual[column] != expected[column]) {
            if (wrong_rows == 0)
                printf("trial %d: row %d, column %d is %#x, not %#x\n", trial + 1, row, column,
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

    uint16_t *keys, *output;
    char *cache;
    CHECK(cudaMalloc(&keys, sizeof want));
    CHECK(cudaMalloc(&cache, sizeof want));
    CHECK(cudaMalloc(&output, sizeof got));
    cudaStream_t stream;
    CHECK(cudaStreamCreate(&stream));
    auto append_and_load = [&] {
        for (int slot = 0; slot < KEYS; slot++)
            append<<<1, COLUMNS, 0, stream>>>(cache, keys, slot);
        load<<<KEYS, COLUMNS, 0, stream>>>(output, cache);
    };
    cudaGraph_t graph;
    cudaGraphExec_t exec;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    append_and_load();
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphInstantiate(&exec, graph, 0));

    int wrong_calls = 0, wrong_replays = 0;
    for (int trial = 0; trial < DIRECT + replays; trial++) {
        for (int row = 0; row < KEYS; row++)
            for (int column = 0; column < COLUMNS; column++)
                want[row][column] = rand() % 0x7f80; // finite
        CHECK(cudaMemcpy(keys, want, sizeof want, cudaMemcpyHostToDevice));
        if (trial < DIRECT)
            append_and_load();
        else
            CHECK(cudaGraphLaunch(exec, stream));
        CHECK(cudaGetLastError());
        CHECK(cudaMemcpy(got, output, sizeof got, cudaMemcpyDeviceToHost));
        const long before = wrong_rows;
        for (int row = 0; row < KEYS; row++)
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
