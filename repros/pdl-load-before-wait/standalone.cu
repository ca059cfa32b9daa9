// Programmatic dependent launch: the consumer may start while its producer runs, and it loads
// before its wait. It gets a key's old content. With a short producer, only replays go wrong.
// Public report: https://github.com/lightseekorg/tokenspeed/pull/327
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

enum { DIRECT = 3, BATCH = 8, COLUMNS = 128, TERMS = 32 };
using Row = std::array<float, COLUMNS>;
static Row host_terms[TERMS], got[BATCH];

__global__ void store_keys(float *cache, const float *terms, int count)
{
    cudaTriggerProgrammaticLaunchCompletion(); // early, which is legal
    float sum = 0;
    for (int term = 0; term < count; term++)
        sum += terms[term * COLUMNS + threadIdx.x];
    cache[blockIdx.x * COLUMNS + threadIdx.x] = sum;
}

__global__ void load_keys(float *output, const float *cache)
{
#ifdef FIXED // FIX: wait, then load.
    cudaGridDependencySynchronize();
    const float element = cache[blockIdx.x * COLUMNS + threadIdx.x];
#else // BUG: loads the producer's result ahead of the wait.
    const float element = cache[blockIdx.x * COLUMNS + threadIdx.x];
    cudaGridDependencySynchronize();
#endif
    output[blockIdx.x * COLUMNS + threadIdx.x] = element;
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
    CHECK(cudaFuncGetAttributes(&built, load_keys));
    if (built.ptxVersion < 90 || CUDART_VERSION < 12030 || driver < 12030)
        errx(77, "skipped: needs a GPU and a build for sm_90, and CUDA 12.3");

    float *terms, *cache, *output;
    CHECK(cudaMalloc(&terms, sizeof host_terms));
    CHECK(cudaMalloc(&cache, sizeof got));
    CHECK(cudaMalloc(&output, sizeof got));
    cudaStream_t stream;
    CHECK(cudaStreamCreate(&stream));
    cudaLaunchAttribute overlap = {};
    overlap.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    overlap.val.programmaticStreamSerializationAllowed = 1;
    const cudaLaunchConfig_t dependent = {BATCH, COLUMNS, 0, stream, &overlap, 1};
    auto store_and_load = [&] {
        store_keys<<<BATCH, COLUMNS, 0, stream>>>(cache, terms, TERMS);
        CHECK(cudaLaunchKernelEx(&dependent, load_keys, output, cache));
    };
    cudaGraph_t graph;
    cudaGraphExec_t exec;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    store_and_load();
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphInstantiate(&exec, graph, 0));

    int wrong_calls = 0, wrong_replays = 0;
    for (int trial = 0; trial < DIRECT + replays; trial++) {
        Row want = {};
        for (int term = 0; term < TERMS; term++)
            for (int column = 0; column < COLUMNS; column++) {
                host_terms[term][column] = rand() % 1024;
                want[column] += host_terms[term][column];
            }
        CHECK(cudaMemcpy(terms, host_terms, sizeof host_terms, cudaMemcpyHostToDevice));
        CHECK(cudaDeviceSynchronize());
        if (trial < DIRECT)
            store_and_load();
        else
            CHECK(cudaGraphLaunch(exec, stream));
        CHECK(cudaGetLastError());
        CHECK(cudaMemcpy(got, output, sizeof got, cudaMemcpyDeviceToHost));
        const long before = wrong_rows;
        for (int row = 0; row < BATCH; row++)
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
