// In-place gather: storage = storage[row_map] spreads four requests' packed rows out to 8 each.
// Blocks read rows that others overwrite, so later requests get an earlier one's logits.
// Public report: https://github.com/pytorch/pytorch/issues/197829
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

enum { DIRECT = 3, LENGTH = 3, WIDTH = 8, PACKED = 12, ROWS = 32, COLUMNS = 32000, THREADS = 32 };
using Row = std::array<float, COLUMNS>;
static Row packed[PACKED], got[ROWS];

__global__ void gather(float *to, const float *from, const int *row_map)
{
    const int row = blockIdx.y, column = blockIdx.x * THREADS + threadIdx.x;
    to[row * COLUMNS + column] = from[row_map[row] * COLUMNS + column];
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

    float *storage, *scratch;
    int *row_map, map[ROWS]; // a request has LENGTH valid rows, and then padding
    for (int row = 0; row < ROWS; row++)
        map[row] = std::min(row / WIDTH * LENGTH + row % WIDTH, PACKED - 1);
    CHECK(cudaMalloc(&storage, sizeof got));
    CHECK(cudaMalloc(&scratch, sizeof got));
    CHECK(cudaMalloc(&row_map, sizeof map));
    CHECK(cudaMemcpy(row_map, map, sizeof map, cudaMemcpyHostToDevice));
    cudaStream_t stream;
    CHECK(cudaStreamCreate(&stream));
    auto expand = [&] {
        const dim3 grid(COLUMNS / THREADS, ROWS);
        gather<<<grid, THREADS, 0, stream>>>(scratch, storage, row_map);
#ifdef FIXED // FIX: the gathered rows already exist, so copy them back.
        CHECK(cudaMemcpyAsync(storage, scratch, sizeof got, cudaMemcpyDeviceToDevice, stream));
#else // BUG: gathers again, reading rows that this launch is overwriting.
        gather<<<grid, THREADS, 0, stream>>>(storage, storage, row_map);
#endif
    };
    cudaGraph_t graph;
    cudaGraphExec_t exec;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    expand();
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphInstantiate(&exec, graph, 0));

    int wrong_calls = 0, wrong_replays = 0;
    for (int trial = 0; trial < DIRECT + replays; trial++) {
        for (auto &row : packed)
            row.fill(rand() % 1000000);
        CHECK(cudaMemcpy(storage, packed, sizeof packed, cudaMemcpyHostToDevice));
        if (trial < DIRECT)
            expand();
        else
            CHECK(cudaGraphLaunch(exec, stream));
        CHECK(cudaGetLastError());
        CHECK(cudaMemcpy(got, storage, sizeof got, cudaMemcpyDeviceToHost));
        const long before = wrong_rows;
        for (int row = 0; row < ROWS; row++)
            if (row % WIDTH < LENGTH)
                compare(trial, row, got[row], packed[map[row]]);
        if (wrong_rows > before && trial < DIRECT)
            wrong_calls++;
        else if (wrong_rows > before)
            wrong_replays++;
    }
    printf("%ld wrong rows, in %d/%d direct calls and %d/%ld replays\n", wrong_rows, wrong_calls,
           DIRECT, wrong_replays, replays);
    return wrong_rows > 0;
}
