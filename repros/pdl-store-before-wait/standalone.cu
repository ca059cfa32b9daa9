// Programmatic dependent launch: a kernel may start while its producer runs. This one uses that
// time to clear the partial sums, which the producer is still reading, so the sums come out short.
// Public report: https://github.com/pytorch/pytorch/pull/166741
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

enum { DIRECT = 3, ROWS = 4, COLUMNS = 32, TERMS = 256 };
using Row = std::array<float, COLUMNS>;
static Row host_partials[ROWS][TERMS], got[ROWS], want[ROWS];

__global__ void add_up(float *sums, const float *partials)
{
    cudaTriggerProgrammaticLaunchCompletion(); // early, which is legal
    float sum = 0;
#pragma unroll 1
    for (int term = 0; term < TERMS; term++)
        sum += partials[(blockIdx.x * TERMS + term) * COLUMNS + threadIdx.x];
    sums[blockIdx.x * COLUMNS + threadIdx.x] = sum;
}

__device__ void clear(float *partials)
{
    for (int term = 0; term < TERMS; term++)
        partials[(blockIdx.x * TERMS + term) * COLUMNS + threadIdx.x] = 0;
}

__global__ void finish(float *sums, float *partials)
{
#ifdef FIXED // FIX: wait, then store.
    cudaGridDependencySynchronize();
    clear(partials);
#else // BUG: these stores can come before the producer's loads.
    clear(partials);
    cudaGridDependencySynchronize();
#endif
    sums[blockIdx.x * COLUMNS + threadIdx.x] /= TERMS;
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
    CHECK(cudaFuncGetAttributes(&built, finish));
    if (built.ptxVersion < 90 || CUDART_VERSION < 12030 || driver < 12030)
        errx(77, "skipped: needs a GPU and a build for sm_90, and CUDA 12.3");

    float *partials, *output;
    CHECK(cudaMalloc(&partials, sizeof host_partials));
    CHECK(cudaMalloc(&output, sizeof got));
    cudaStream_t stream;
    CHECK(cudaStreamCreate(&stream));
    cudaLaunchAttribute overlap = {};
    overlap.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    overlap.val.programmaticStreamSerializationAllowed = 1;
    const cudaLaunchConfig_t dependent = {ROWS, COLUMNS, 0, stream, &overlap, 1};
    auto average = [&] {
        add_up<<<ROWS, COLUMNS, 0, stream>>>(output, partials);
        CHECK(cudaLaunchKernelEx(&dependent, finish, output, partials));
    };
    cudaGraph_t graph;
    cudaGraphExec_t exec;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    average();
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphInstantiate(&exec, graph, 0));

    int wrong_calls = 0, wrong_replays = 0;
    for (int trial = 0; trial < DIRECT + replays; trial++) {
        for (int row = 0; row < ROWS; row++) {
            want[row].fill(1 + rand() % 1024);
            for (auto &partial : host_partials[row])
                partial = want[row];
        }
        CHECK(cudaMemcpy(partials, host_partials, sizeof host_partials, cudaMemcpyHostToDevice));
        CHECK(cudaDeviceSynchronize());
        if (trial < DIRECT)
            average();
        else
            CHECK(cudaGraphLaunch(exec, stream));
        CHECK(cudaGetLastError());
        CHECK(cudaMemcpy(got, output, sizeof got, cudaMemcpyDeviceToHost));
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
