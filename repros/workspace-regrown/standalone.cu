// Workspace regrown: a long prompt makes a library replace the workspace that decode's graph was
// captured with. The old block goes to a request's keys, and each later replay overwrites them.
// Public report: https://github.com/flashinfer-ai/flashinfer/issues/4398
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

enum { DIRECT = 3, ROWS = 8, COLUMNS = 64, WEIGHT = 3, LONG_PROMPT = 4 * ROWS };
using Row = std::array<float, COLUMNS>;
static Row got[ROWS], want[ROWS];
static float *workspace;
static int workspace_rows;

__global__ void scale(float *to, const float *from)
{
    const int i = blockIdx.x * COLUMNS + threadIdx.x;
    to[i] = WEIGHT * from[i];
}

static void reserve_workspace(int rows, cudaStream_t stream)
{
    if (rows <= workspace_rows)
        return;
    float *old = workspace;
    CHECK(cudaMallocAsync(&workspace, rows * sizeof got[0], stream));
    workspace_rows = rows;
    if (old)
        CHECK(cudaFreeAsync(old, stream));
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

    cudaMemPool_t pool; // like a framework's, it keeps freed memory mapped, so nothing faults
    unsigned long long keep_all = ~0ull;
    CHECK(cudaDeviceGetDefaultMemPool(&pool, 0));
    CHECK(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep_all));
    float *hidden, *keys;
    CHECK(cudaMalloc(&hidden, sizeof got));
    cudaStream_t stream;
    CHECK(cudaStreamCreate(&stream));
#ifdef FIXED // FIX: reserve for the longest prompt at the start, so the workspace never moves.
    reserve_workspace(LONG_PROMPT, stream);
#else // BUG: this is enough for decode, but a long prompt will replace it.
    reserve_workspace(ROWS, stream);
#endif
    auto decode = [&] {
        scale<<<ROWS, COLUMNS, 0, stream>>>(workspace, hidden);
        scale<<<ROWS, COLUMNS, 0, stream>>>(hidden, workspace);
    };
    cudaGraph_t graph;
    cudaGraphExec_t exec;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    decode();
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphInstantiate(&exec, graph, 0));

    int wrong_calls = 0, wrong_replays = 0;
    for (int trial = 0; trial < DIRECT + replays; trial++) {
        if (trial == DIRECT + 1) // a long prompt arrives
            reserve_workspace(LONG_PROMPT, stream);
        for (auto &row : want)
            row.fill(1 + rand() % 1024);
        CHECK(cudaMallocAsync(&keys, sizeof want, stream)); // decode must leave these alone
        CHECK(cudaMemcpyAsync(keys, want, sizeof want, cudaMemcpyHostToDevice, stream));
        CHECK(cudaMemsetAsync(hidden, 0, sizeof got, stream));
        if (trial < DIRECT)
            decode();
        else
            CHECK(cudaGraphLaunch(exec, stream));
        CHECK(cudaGetLastError());
        CHECK(cudaMemcpy(got, keys, sizeof got, cudaMemcpyDeviceToHost));
        CHECK(cudaFreeAsync(keys, stream));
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
