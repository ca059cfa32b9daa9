// Cached plan: a step's first layer builds a plan from the lengths. The warm-up leaves it cached,
// so the graph never builds one, and replays after the first take the wrong requests' rows.
// Public report: https://github.com/vllm-project/vllm/pull/42444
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

enum { DIRECT = 3, BATCH = 8, MAX_LENGTH = 8, COLUMNS = 64 };
using Row = std::array<float, COLUMNS>;
static Row host_tokens[BATCH * MAX_LENGTH], got[BATCH], want[BATCH];

__global__ void build_plan(int *last_token, const int *lengths)
{
    int end = 0;
    for (int request = 0; request < BATCH; request++) {
        end += lengths[request];
        last_token[request] = end - 1;
    }
}

__global__ void take_last(float *output, const float *tokens, const int *last_token)
{
    const int request = blockIdx.x, column = threadIdx.x;
    output[request * COLUMNS + column] = tokens[last_token[request] * COLUMNS + column];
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

    float *tokens, *output;
    int *lengths, *plan, host_lengths[BATCH];
    CHECK(cudaMalloc(&tokens, sizeof host_tokens));
    CHECK(cudaMalloc(&output, sizeof got));
    CHECK(cudaMalloc(&lengths, sizeof host_lengths));
    CHECK(cudaMalloc(&plan, sizeof host_lengths));
    cudaStream_t stream;
    CHECK(cudaStreamCreate(&stream));
    cudaGraph_t graph;
    cudaGraphExec_t exec = nullptr;
    int wrong_calls = 0, wrong_replays = 0;
    for (int trial = 0; trial < DIRECT + replays; trial++) {
        for (auto &token : host_tokens)
            token.fill(rand() % 1000000);
        int end = 0;
        for (int request = 0; request < BATCH; request++) {
            host_lengths[request] = 1 + rand() % MAX_LENGTH;
            end += host_lengths[request];
            want[request] = host_tokens[end - 1];
        }
        CHECK(cudaMemcpy(tokens, host_tokens, sizeof host_tokens, cudaMemcpyHostToDevice));
        CHECK(cudaMemcpy(lengths, host_lengths, sizeof host_lengths, cudaMemcpyHostToDevice));
        bool planned = false;
        auto layer = [&] {
            if (!planned)
                build_plan<<<1, 1, 0, stream>>>(plan, lengths);
            planned = true;
            take_last<<<BATCH, COLUMNS, 0, stream>>>(output, tokens, plan);
        };
        if (trial == DIRECT) {
            // The warm-up.
            layer();
#ifdef FIXED // FIX: forget the warm-up's plan.
            planned = false;
#endif // BUG: without it, the capture skips build_plan().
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
