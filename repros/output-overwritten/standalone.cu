// Output overwritten: the caller keeps each micro-batch's gradient. A direct call returns new
// memory, but every replay writes the same, so each result that was kept is the last one.
// Public report: https://github.com/NVIDIA/TransformerEngine/pull/2937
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

enum { DIRECT = 3, MICROBATCHES = 2, ROWS = 8, RESULTS = MICROBATCHES * ROWS, COLUMNS = 64 };
using Row = std::array<float, COLUMNS>;
static Row host_input[ROWS], got[RESULTS], want[RESULTS];

__global__ void differentiate(float *output, const float *input)
{
    output[blockIdx.x * COLUMNS + threadIdx.x] = 3 * input[blockIdx.x * COLUMNS + threadIdx.x];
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

    float *input, *output = nullptr, *tensors[2 * MICROBATCHES], *kept[MICROBATCHES];
    CHECK(cudaMalloc(&input, sizeof host_input));
    for (float *&tensor : tensors)
        CHECK(cudaMalloc(&tensor, sizeof host_input));
    cudaStream_t stream;
    CHECK(cudaStreamCreate(&stream));
    cudaGraph_t graph;
    cudaGraphExec_t exec = nullptr;
    int wrong_calls = 0, wrong_replays = 0;
    for (int trial = 0; trial < DIRECT + replays; trial++) {
        for (int i = 0; i < MICROBATCHES; i++) {
            for (int row = 0; row < ROWS; row++)
                for (int column = 0; column < COLUMNS; column++) {
                    host_input[row][column] = rand() % 1024;
                    want[i * ROWS + row][column] = 3 * host_input[row][column];
                }
            CHECK(cudaMemcpy(input, host_input, sizeof host_input, cudaMemcpyHostToDevice));
            auto backward = [&] {
                output = tensors[i]; // a new tensor for each call, as an allocator would give
                differentiate<<<ROWS, COLUMNS, 0, stream>>>(output, input);
            };
            if (trial == DIRECT && !exec) {
                CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
                backward();
                CHECK(cudaStreamEndCapture(stream, &graph));
                CHECK(cudaGraphInstantiate(&exec, graph, 0));
            }
            if (trial < DIRECT)
                backward();
            else
                CHECK(cudaGraphLaunch(exec, stream));
            CHECK(cudaGetLastError());
#ifdef FIXED // FIX: copy the result out before the next replay.
            kept[i] = tensors[MICROBATCHES + i];
            CHECK(cudaMemcpy(kept[i], output, sizeof host_input, cudaMemcpyDeviceToDevice));
#else // BUG: keeps a pointer to the graph's own output.
            kept[i] = output;
#endif
        }
        for (size_t i = 0; i < MICROBATCHES; i++)
            CHECK(cudaMemcpy(&got[i * ROWS], kept[i], sizeof host_input, cudaMemcpyDeviceToHost));
        const long before = wrong_rows;
        for (int row = 0; row < RESULTS; row++)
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
