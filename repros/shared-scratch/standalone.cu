// Shared scratch: two experts' split-K products keep their partial sums in one buffer. That is
// right on one stream. A graph runs the two streams at once, and one expert gets the other's sums.
// Public report: https://github.com/vllm-project/vllm/pull/56098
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

enum { DIRECT = 3, BATCH = 8, SPLITS = 4, TERMS = 16, COLUMNS = 64, DEPTH = SPLITS * TERMS };
enum { EXPERT_SIZE = BATCH * DEPTH * COLUMNS };
using Row = std::array<float, COLUMNS>;
static Row host_input[2][BATCH][DEPTH], got[BATCH];

__global__ void sum_splits(float *scratch, const float *input)
{
    float sum = 0;
    for (int term = 0; term < TERMS; term++)
        sum += input[(blockIdx.x * TERMS + term) * COLUMNS + threadIdx.x];
    scratch[blockIdx.x * COLUMNS + threadIdx.x] = sum;
}

__global__ void add_splits(float *output, const float *scratch, bool accumulate)
{
    float sum = accumulate ? output[blockIdx.x * COLUMNS + threadIdx.x] : 0;
    for (int split = 0; split < SPLITS; split++)
        sum += scratch[(blockIdx.x * SPLITS + split) * COLUMNS + threadIdx.x];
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

    float *input, *output, *scratch, *side_scratch;
    CHECK(cudaMalloc(&input, sizeof host_input));
    CHECK(cudaMalloc(&output, sizeof got));
    CHECK(cudaMalloc(&scratch, SPLITS * sizeof got));
#ifdef FIXED // FIX: each stream has its own scratch.
    CHECK(cudaMalloc(&side_scratch, SPLITS * sizeof got));
#else // BUG: both streams get the same scratch.
    side_scratch = scratch;
#endif
    cudaStream_t stream, side;
    CHECK(cudaStreamCreate(&stream));
    CHECK(cudaStreamCreate(&side));
    cudaEvent_t event;
    CHECK(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    auto experts = [&] {
        CHECK(cudaEventRecord(event, stream));
        CHECK(cudaStreamWaitEvent(side, event, 0));
        sum_splits<<<BATCH * SPLITS, COLUMNS, 0, side>>>(side_scratch, input);
        add_splits<<<BATCH, COLUMNS, 0, side>>>(output, side_scratch, false);
        CHECK(cudaEventRecord(event, side));
        sum_splits<<<BATCH * SPLITS, COLUMNS, 0, stream>>>(scratch, input + EXPERT_SIZE);
        CHECK(cudaStreamWaitEvent(stream, event, 0));
        add_splits<<<BATCH, COLUMNS, 0, stream>>>(output, scratch, true);
    };
    cudaGraph_t graph;
    cudaGraphExec_t exec;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    experts();
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphInstantiate(&exec, graph, 0));

    int wrong_calls = 0, wrong_replays = 0;
    for (int trial = 0; trial < DIRECT + replays; trial++) {
        Row want[BATCH] = {};
        for (auto &expert : host_input)
            for (int row = 0; row < BATCH; row++)
                for (int term = 0; term < DEPTH; term++)
                    for (int column = 0; column < COLUMNS; column++) {
                        expert[row][term][column] = rand() % 1024;
                        want[row][column] += expert[row][term][column];
                    }
        CHECK(cudaMemcpy(input, host_input, sizeof host_input, cudaMemcpyHostToDevice));
        if (trial < DIRECT)
            experts();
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
