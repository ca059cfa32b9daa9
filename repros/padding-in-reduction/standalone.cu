// Padding in a reduction: a quantiser finds each channel's largest value, in a graph padded to 32
// rows. The padding's leftovers set some scales, so live rows are slightly off in replays.
// Public report: https://github.com/vllm-project/vllm/pull/38436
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

enum { DIRECT = 3, BUCKET = 32, COLUMNS = 64 };
using Row = std::array<float, COLUMNS>;
static Row host_rows[BUCKET], got[BUCKET], want[BUCKET];

__global__ void quantise(float *rows, int tokens, [[maybe_unused]] const int *live)
{
#ifdef FIXED // FIX: stop at the live count, which each replay reads from device memory.
    tokens = *live;
#endif // BUG: without it, a replay's `tokens` includes the padding.
    float largest = 0;
    for (int row = 0; row < tokens; row++)
        largest = fmaxf(largest, rows[row * COLUMNS + threadIdx.x]);
    for (int row = 0; row < tokens; row++)
        rows[row * COLUMNS + threadIdx.x] /= largest;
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

    float *rows;
    int *live;
    CHECK(cudaMalloc(&rows, sizeof got));
    CHECK(cudaMalloc(&live, sizeof(int)));
    cudaStream_t stream;
    CHECK(cudaStreamCreate(&stream));
    cudaGraph_t graph;
    cudaGraphExec_t exec;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    quantise<<<1, COLUMNS, 0, stream>>>(rows, BUCKET, live);
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphInstantiate(&exec, graph, 0));

    int wrong_calls = 0, wrong_replays = 0;
    for (int trial = 0; trial < DIRECT + replays; trial++) {
        const int batch = 24 - trial % 2;
        for (int column = 0; column < COLUMNS; column++) {
            float largest = 0;
            for (int row = 0; row < BUCKET; row++)
                host_rows[row][column] = 1 + rand() % 1024;
            for (int row = 0; row < batch; row++)
                largest = fmaxf(largest, host_rows[row][column]);
            for (int row = 0; row < batch; row++)
                want[row][column] = host_rows[row][column] / largest;
        }
        CHECK(cudaMemcpy(rows, host_rows, sizeof host_rows, cudaMemcpyHostToDevice));
        CHECK(cudaMemcpy(live, &batch, sizeof batch, cudaMemcpyHostToDevice));
        if (trial < DIRECT)
            quantise<<<1, COLUMNS, 0, stream>>>(rows, batch, live);
        else
            CHECK(cudaGraphLaunch(exec, stream));
        CHECK(cudaGetLastError());
        CHECK(cudaMemcpy(got, rows, sizeof got, cudaMemcpyDeviceToHost));
        const long before = wrong_rows;
        for (int row = 0; row < batch; row++)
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
