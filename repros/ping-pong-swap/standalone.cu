// Ping-pong swap: a solver sweeps from one buffer into the other, and the host swaps them. With an
// odd number of sweeps in the graph, every replay after the first starts from the wrong buffer.
// Public report: https://github.com/newton-physics/newton/issues/4098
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

enum { DIRECT = 3, ROWS = 8, COLUMNS = 64, SWEEPS = 3 };
using Row = std::array<float, COLUMNS>;
static Row host_force[ROWS], got[ROWS], want[ROWS];

__global__ void sweep(float *to, const float *from, const float *force)
{
    const int i = blockIdx.x * COLUMNS + threadIdx.x;
    to[i] = from[i] + force[i];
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

    float *current, *next, *force;
    CHECK(cudaMalloc(&current, sizeof got));
    CHECK(cudaMalloc(&next, sizeof got));
    CHECK(cudaMalloc(&force, sizeof got));
    CHECK(cudaMemset(current, 0, sizeof got));
    cudaStream_t stream;
    CHECK(cudaStreamCreate(&stream));
    auto solve = [&] {
        for (int i = 0; i < SWEEPS; i++) {
            sweep<<<ROWS, COLUMNS, 0, stream>>>(next, current, force);
            std::swap(current, next);
        }
#ifdef FIXED // FIX: after an odd number of sweeps, copy the solution back to where it started.
        CHECK(cudaMemcpyAsync(next, current, sizeof got, cudaMemcpyDeviceToDevice, stream));
        std::swap(current, next);
#endif // BUG: without it, the solution ends in one buffer and the next replay reads the other.
    };
    cudaGraph_t graph;
    cudaGraphExec_t exec = nullptr;
    int wrong_calls = 0, wrong_replays = 0;
    for (int trial = 0; trial < DIRECT + replays; trial++) {
        for (int row = 0; row < ROWS; row++)
            for (int column = 0; column < COLUMNS; column++) {
                host_force[row][column] = rand() % 17 - 8;
                want[row][column] += SWEEPS * host_force[row][column];
            }
        CHECK(cudaMemcpy(force, host_force, sizeof host_force, cudaMemcpyHostToDevice));
        if (trial == DIRECT) {
            CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
            solve();
            CHECK(cudaStreamEndCapture(stream, &graph));
            CHECK(cudaGraphInstantiate(&exec, graph, 0));
        }
        if (trial < DIRECT)
            solve();
        else
            CHECK(cudaGraphLaunch(exec, stream));
        CHECK(cudaGetLastError());
        CHECK(cudaMemcpy(got, current, sizeof got, cudaMemcpyDeviceToHost));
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
