// PDL and __restrict__: a dependent kernel promises that the bias is constant while its producer
// writes it. The promise is false, and lets the compiler load the old bias ahead of the wait.
// Public report: https://github.com/ggml-org/llama.cpp/pull/24030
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

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 900 // main() skips such a build
#define cudaGridDependencySynchronize() __trap()
#define cudaTriggerProgrammaticLaunchCompletion() __trap()
#endif

enum { DIRECT = 3, ROWS = 8, COLUMNS = 64, TERMS = 2048 };
using Row = std::array<float, COLUMNS>;
static Row host_terms[TERMS], got[ROWS], want;

__global__ void make_bias(float *bias, const float *terms)
{
    cudaTriggerProgrammaticLaunchCompletion();
    float sum = 0;
    for (int term = 0; term < TERMS; term++)
        sum += terms[term * COLUMNS + threadIdx.x];
    bias[threadIdx.x] = sum;
}

#ifdef FIXED // FIX: no __restrict__ on what the producer writes.
__global__ void spread_bias(float *__restrict__ output, const float *bias, int rows)
#else // BUG: promises that nothing writes the bias during this kernel.
__global__ void spread_bias(float *__restrict__ output, const float *__restrict__ bias, int rows)
#endif
{
    for (int row = 0; row < rows; row++) {
        cudaGridDependencySynchronize();
        output[row * COLUMNS + threadIdx.x] = bias[threadIdx.x];
    }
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
    cudaFuncAttributes built;
    CHECK(cudaFuncGetAttributes(&built, spread_bias));
    if (built.ptxVersion < 90 || CUDART_VERSION < 12030 || driver < 12030)
        errx(77, "skipped: needs a GPU and a build for sm_90, and CUDA 12.3");
#ifdef CUDA_MODEL
    errx(77, "skipped: the CPU model never moves a load, so it would prove nothing");
#endif

    float *terms, *bias, *output;
    CHECK(cudaMalloc(&terms, sizeof host_terms));
    CHECK(cudaMalloc(&bias, sizeof got[0]));
    CHECK(cudaMalloc(&output, sizeof got));
    cudaStream_t stream;
    CHECK(cudaStreamCreate(&stream));
    cudaLaunchAttribute overlap = {};
    overlap.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    overlap.val.programmaticStreamSerializationAllowed = 1;
    const cudaLaunchConfig_t dependent = {1, COLUMNS, 0, stream, &overlap, 1};
    auto layer = [&] {
        make_bias<<<1, COLUMNS, 0, stream>>>(bias, terms);
        CHECK(cudaLaunchKernelEx(&dependent, spread_bias, output, bias, (int)ROWS));
    };
    cudaGraph_t graph;
    cudaGraphExec_t exec;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    layer();
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphInstantiate(&exec, graph, 0));
    int wrong_calls = 0, wrong_replays = 0;
    for (int trial = 0; trial < DIRECT + replays; trial++) {
        for (auto &term : host_terms)
            term.fill(1 + trial % 1000);
        want.fill(TERMS * host_terms[0][0]);
        CHECK(cudaMemcpy(terms, host_terms, sizeof host_terms, cudaMemcpyHostToDevice));
        if (trial < DIRECT)
            layer();
        else
            CHECK(cudaGraphLaunch(exec, stream));
        CHECK(cudaGetLastError());
        CHECK(cudaMemcpy(got, output, sizeof got, cudaMemcpyDeviceToHost));
        const long before = wrong_rows;
        for (int row = 0; row < ROWS; row++)
            compare(trial, row, got[row], want);
        if (wrong_rows > before && trial < DIRECT)
            wrong_calls++;
        else if (wrong_rows > before)
            wrong_replays++;
    }
    printf("%ld wrong rows, in %d/%d direct calls and %d/%ld replays\n", wrong_rows, wrong_calls,
           DIRECT, wrong_replays, replays);
    return wrong_rows > 0;
}
