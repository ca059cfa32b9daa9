// Stale ready flag: senders stamp a flag with the grid id, and receivers wait for that id. Replays
// repeat it, so from the second on the receivers do not wait, and hand on the last step's rows.
// Public report: https://github.com/deepseek-ai/DeepGEMM/pull/451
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

enum { DIRECT = 3, BATCH = 8, TERMS = 256, COLUMNS = 64 };
using Row = std::array<float, COLUMNS>;
static Row host_input[BATCH][TERMS], got[BATCH];

// Even blocks receive and odd ones send. The grid is small enough to be resident all at once.
__global__ void exchange(float *output, volatile float *mailbox, volatile size_t *flags,
                         const float *input)
{
    size_t id;
    asm volatile("mov.u64 %0, %%gridid;" : "=l"(id));
    const int row = blockIdx.x / 2, column = threadIdx.x;
    if (blockIdx.x % 2 == 0) {
        while (flags[row] != id + 1) // BUG: the last replay has left this very stamp.
            continue;
        __threadfence();
        output[row * COLUMNS + column] = mailbox[row * COLUMNS + column];
        return;
    }
    float sum = 0;
    for (int term = 0; term < TERMS; term++)
        sum += input[(row * TERMS + term) * COLUMNS + column];
    mailbox[row * COLUMNS + column] = sum;
    __threadfence();
    __syncthreads();
    if (column == 0)
        flags[row] = id + 1;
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

    float *input, *mailbox, *output;
    size_t *flags;
    CHECK(cudaMalloc(&input, sizeof host_input));
    CHECK(cudaMalloc(&mailbox, sizeof got));
    CHECK(cudaMalloc(&output, sizeof got));
    CHECK(cudaMalloc(&flags, BATCH * sizeof *flags));
    CHECK(cudaMemset(flags, 0, BATCH * sizeof *flags));
    cudaStream_t stream;
    CHECK(cudaStreamCreate(&stream));
    auto combine = [&] {
#ifdef FIXED // FIX: clear the flags, inside the graph.
        CHECK(cudaMemsetAsync(flags, 0, BATCH * sizeof *flags, stream));
#endif
        exchange<<<2 * BATCH, COLUMNS, 0, stream>>>(output, mailbox, flags, input);
    };
    cudaGraph_t graph;
    cudaGraphExec_t exec;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    combine();
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphInstantiate(&exec, graph, 0));

    int wrong_calls = 0, wrong_replays = 0;
    for (int trial = 0; trial < DIRECT + replays; trial++) {
        Row want[BATCH] = {};
        for (int row = 0; row < BATCH; row++)
            for (int term = 0; term < TERMS; term++)
                for (int column = 0; column < COLUMNS; column++) {
                    host_input[row][term][column] = rand() % 1024;
                    want[row][column] += host_input[row][term][column];
                }
        CHECK(cudaMemcpy(input, host_input, sizeof host_input, cudaMemcpyHostToDevice));
        if (trial < DIRECT)
            combine();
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
