// Dead host source: an operator uploads its bias through a short-lived host block, which a captured
// copy reads again in every replay. Once an input has had that block, it is the bias.
// Public report: https://github.com/microsoft/onnxruntime/pull/32121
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

enum { DIRECT = 3, ROWS = 8, COLUMNS = 64 };
using Row = std::array<float, COLUMNS>;
static Row host_input[ROWS], host_bias[ROWS], got[ROWS], want[ROWS];

__global__ void add_bias(float *rows, const float *bias)
{
    rows[blockIdx.x * COLUMNS + threadIdx.x] += bias[blockIdx.x * COLUMNS + threadIdx.x];
}

static void upload(float *to, const void *from, cudaStream_t stream)
{
    static char blocks[2][sizeof got]; // a host allocator, which reuses a block once it is released
    static int taken;
    char *block = blocks[taken];
    taken++;
    memcpy(block, from, sizeof got);
    CHECK(cudaMemcpyAsync(to, block, sizeof got, cudaMemcpyHostToDevice, stream));
    cudaStreamCaptureStatus capture;
    CHECK(cudaStreamIsCapturing(stream, &capture));
    if (capture == cudaStreamCaptureStatusNone) // a capturing stream cannot be waited for
        CHECK(cudaStreamSynchronize(stream));
#ifdef FIXED // FIX: a captured copy keeps its block for as long as the graph lives.
    if (capture == cudaStreamCaptureStatusNone)
        taken--;
#else // BUG: a direct copy has finished by now. A captured one has read nothing.
    taken--;
#endif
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

    float *rows, *bias;
    CHECK(cudaMalloc(&rows, sizeof got));
    CHECK(cudaMalloc(&bias, sizeof got));
    cudaStream_t stream;
    CHECK(cudaStreamCreate(&stream));
    auto layer = [&] {
        upload(bias, host_bias, stream);
        add_bias<<<ROWS, COLUMNS, 0, stream>>>(rows, bias);
    };
    cudaGraph_t graph;
    cudaGraphExec_t exec = nullptr;
    int wrong_calls = 0, wrong_replays = 0;
    for (int trial = 0; trial < DIRECT + replays; trial++) {
        for (int row = 0; row < ROWS; row++)
            for (int column = 0; column < COLUMNS; column++) {
                host_input[row][column] = rand() % 1024;
                host_bias[row][column] = column;
                want[row][column] = host_input[row][column] + host_bias[row][column];
            }
        upload(rows, host_input, stream);
        if (trial == DIRECT) {
            CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
            layer();
            CHECK(cudaStreamEndCapture(stream, &graph));
            CHECK(cudaGraphInstantiate(&exec, graph, 0));
        }
        if (trial < DIRECT)
            layer();
        else
            CHECK(cudaGraphLaunch(exec, stream));
        CHECK(cudaGetLastError());
        CHECK(cudaMemcpy(got, rows, sizeof got, cudaMemcpyDeviceToHost));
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
