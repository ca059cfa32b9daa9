// Shared constant: a filter copies its weights, or taps, to __constant__ memory before each launch.
// All streams share that one array, so with two streams, one filter gets the other's taps.
// Public report: https://github.com/opencv/opencv/pull/11483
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

enum { DIRECT = 3, ROWS = 8, COLUMNS = 64, TAPS = 8 };
using Row = std::array<float, COLUMNS>;
static Row host_image[ROWS], got[ROWS], want[ROWS];
__constant__ float taps[TAPS];

__global__ void convolve(float *to, const float *from, [[maybe_unused]] const float *own_taps)
{
#ifdef FIXED // FIX: each launch reads its own taps, through an argument.
    const float *weights = own_taps;
#else
    const float *weights = taps;
#endif
    float sum = 0;
    for (int tap = 0; tap < TAPS; tap++)
        sum += weights[tap] * from[blockIdx.x * COLUMNS + (threadIdx.x + tap) % COLUMNS];
    to[blockIdx.x * COLUMNS + threadIdx.x] = sum;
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

    float *image, *blurred, *output, *blur, *sharpen;
    CHECK(cudaMalloc(&image, sizeof got));
    CHECK(cudaMalloc(&blurred, sizeof got));
    CHECK(cudaMalloc(&output, sizeof got));
    CHECK(cudaMalloc(&blur, sizeof taps));
    CHECK(cudaMalloc(&sharpen, sizeof taps));
    const float blur_taps[TAPS] = {1, 2, 3, 4, 4, 3, 2, 1};          // they add up to 20
    const float sharpen_taps[TAPS] = {-1, -1, -1, 4, 4, -1, -1, -1}; // and these to 2
    CHECK(cudaMemcpy(blur, blur_taps, sizeof taps, cudaMemcpyHostToDevice));
    CHECK(cudaMemcpy(sharpen, sharpen_taps, sizeof taps, cudaMemcpyHostToDevice));
    cudaStream_t stream, side;
    CHECK(cudaStreamCreate(&stream));
    CHECK(cudaStreamCreate(&side));
    cudaEvent_t event;
    CHECK(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    auto both_filters = [&] {
        CHECK(cudaEventRecord(event, stream));
        CHECK(cudaStreamWaitEvent(side, event, 0));
#ifndef FIXED
        CHECK(cudaMemcpyToSymbolAsync(taps, blur, sizeof taps, 0, cudaMemcpyDefault, side));
#endif
        convolve<<<ROWS, COLUMNS, 0, side>>>(blurred, image, blur);
        CHECK(cudaEventRecord(event, side));
#ifndef FIXED // BUG: the second filter's taps go up early, into the array that the first is using.
        CHECK(cudaMemcpyToSymbolAsync(taps, sharpen, sizeof taps, 0, cudaMemcpyDefault, stream));
#endif
        CHECK(cudaStreamWaitEvent(stream, event, 0));
        convolve<<<ROWS, COLUMNS, 0, stream>>>(output, blurred, sharpen);
    };
    cudaGraph_t graph;
    cudaGraphExec_t exec;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    both_filters();
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphInstantiate(&exec, graph, 0));

    int wrong_calls = 0, wrong_replays = 0;
    for (int trial = 0; trial < DIRECT + replays; trial++) {
        for (int row = 0; row < ROWS; row++) {
            host_image[row].fill(1 + rand() % 1024);
            want[row].fill(host_image[row][0] * 20 * 2);
        }
        CHECK(cudaMemcpy(image, host_image, sizeof host_image, cudaMemcpyHostToDevice));
        if (trial < DIRECT)
            both_filters();
        else
            CHECK(cudaGraphLaunch(exec, stream));
        CHECK(cudaGetLastError());
        CHECK(cudaMemcpy(got, output, sizeof got, cudaMemcpyDeviceToHost));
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
