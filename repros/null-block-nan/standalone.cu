// NaN in the null block: masked entries read slot 0, and count on a zero weight to drop it. The
// dummy batch before the capture leaves NaN there, and then every request's row is NaN.
// Public report: https://github.com/vllm-project/vllm/issues/57156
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

enum { DIRECT = 3, BATCH = 4, PICKS = 2, COLUMNS = 64, MASKED = -1 };
using Row = std::array<float, COLUMNS>;
static Row host_values[BATCH], got[BATCH], want[BATCH];

__global__ void store(float *cache, const float *values, int first_slot)
{
    const int token = blockIdx.x;
    float largest = 0;
    for (int column = 0; column < COLUMNS; column++)
        largest = fmaxf(largest, values[token * COLUMNS + column]);
    const int i = token * COLUMNS + threadIdx.x;
    cache[first_slot * COLUMNS + i] = values[i] / largest;
}

__global__ void attend(float *output, const float *cache)
{
    const int picks[PICKS] = {1 + (int)blockIdx.x, MASKED};
    float sum = 0;
    for (const int slot : picks)
        sum += (slot == MASKED ? 0.0f : 1.0f) * cache[max(slot, 0) * COLUMNS + threadIdx.x];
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

    float *values, *cache, *output;
    CHECK(cudaMalloc(&values, sizeof host_values));
    CHECK(cudaMalloc(&cache, (1 + BATCH) * sizeof got[0]));
    CHECK(cudaMalloc(&output, sizeof got));
    CHECK(cudaMemset(cache, 0, sizeof got[0]));
    cudaStream_t stream;
    CHECK(cudaStreamCreate(&stream));
    auto layer = [&] {
        store<<<BATCH, COLUMNS, 0, stream>>>(cache, values, 1);
        attend<<<BATCH, COLUMNS, 0, stream>>>(output, cache);
    };
    cudaGraph_t graph;
    cudaGraphExec_t exec = nullptr;
    int wrong_calls = 0, wrong_replays = 0;
    for (int trial = 0; trial < DIRECT + replays; trial++) {
        if (trial == DIRECT) {
            CHECK(cudaMemsetAsync(values, 0, sizeof host_values, stream));
            store<<<1, COLUMNS, 0, stream>>>(cache, values, 0); // BUG: leaves 0 / 0 in slot 0.
#ifdef FIXED // FIX: clear what the dummy batch has left.
            CHECK(cudaMemsetAsync(cache, 0, sizeof got[0], stream));
#endif
            CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
            layer();
            CHECK(cudaStreamEndCapture(stream, &graph));
            CHECK(cudaGraphInstantiate(&exec, graph, 0));
        }
        for (int row = 0; row < BATCH; row++)
            for (int column = 0; column < COLUMNS; column++) {
                host_values[row][column] = column == row ? 1024 : rand() % 1024;
                want[row][column] = host_values[row][column] / 1024;
            }
        CHECK(cudaMemcpy(values, host_values, sizeof host_values, cudaMemcpyHostToDevice));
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
