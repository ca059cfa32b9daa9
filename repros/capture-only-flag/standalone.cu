// Capture-only flag: a frozen layer's graph may skip quantising its weights, by way of a global
// that stays set. A trained layer that is captured next obeys it too, and keeps its old weights.
// Public report: https://github.com/NVIDIA/TransformerEngine/pull/3298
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

enum { DIRECT = 3, ROWS = 8, COLUMNS = 64, SIZE = ROWS * COLUMNS, LAYERS = 2, FROZEN = 0 };
enum { ALL_ROWS = LAYERS * ROWS };
using Row = std::array<float, COLUMNS>;
static Row host_weights[ALL_ROWS], got[ALL_ROWS], want[ALL_ROWS];
static const int *capture_skip_flag; // a library's global, which layers read only under capture

__global__ void quantise(float *quantised, const float *weights, const int *skip)
{
    const int i = blockIdx.x * COLUMNS + threadIdx.x;
    if (!skip || !*skip)
        quantised[i] = floorf(weights[i]);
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

    float *weights, *output;
    int *frozen_is_quantised;
    CHECK(cudaMalloc(&weights, sizeof host_weights));
    CHECK(cudaMalloc(&output, sizeof got));
    CHECK(cudaMalloc(&frozen_is_quantised, sizeof(int)));
    cudaStream_t stream;
    CHECK(cudaStreamCreate(&stream));
    auto linear = [&](int layer) {
        cudaStreamCaptureStatus status;
        CHECK(cudaStreamIsCapturing(stream, &status));
        const int *skip = status == cudaStreamCaptureStatusActive ? capture_skip_flag : nullptr;
        const int first = layer * SIZE;
        quantise<<<ROWS, COLUMNS, 0, stream>>>(output + first, weights + first, skip);
        if (layer == FROZEN)
            CHECK(cudaMemsetAsync(frozen_is_quantised, 1, sizeof(int), stream));
    };
    cudaGraph_t graph;
    cudaGraphExec_t execs[LAYERS];
    for (int layer = 0; layer < LAYERS; layer++) {
        if (layer == FROZEN)
            capture_skip_flag = frozen_is_quantised; // BUG: it stays set for the next capture.
        CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
        linear(layer);
        CHECK(cudaStreamEndCapture(stream, &graph));
        CHECK(cudaGraphInstantiate(&execs[layer], graph, 0));
#ifdef FIXED // FIX: the global is set only for the capture that asked for it.
        capture_skip_flag = nullptr;
#endif
    }

    int wrong_calls = 0, wrong_replays = 0;
    for (int trial = 0; trial < DIRECT + replays; trial++) {
        const int first_changed = trial == 0 ? 0 : ROWS; // the frozen weights are set only once
        for (int row = first_changed; row < ALL_ROWS; row++)
            for (int column = 0; column < COLUMNS; column++) {
                host_weights[row][column] = rand() % 4096 / 16.0f;
                want[row][column] = floorf(host_weights[row][column]);
            }
        CHECK(cudaMemcpy(weights, host_weights, sizeof host_weights, cudaMemcpyHostToDevice));
        for (int layer = 0; layer < LAYERS; layer++) {
            if (trial < DIRECT)
                linear(layer);
            else
                CHECK(cudaGraphLaunch(execs[layer], stream));
        }
        CHECK(cudaGetLastError());
        CHECK(cudaMemcpy(got, output, sizeof got, cudaMemcpyDeviceToHost));
        const long before = wrong_rows;
        for (int row = 0; row < ALL_ROWS; row++)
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
