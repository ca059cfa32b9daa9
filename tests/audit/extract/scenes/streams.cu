/*
 * Two streams that race, by the kind of operation that the argument names. Every index is inside
 * its table, in either order.
 */
#include <cuda_runtime.h>
#include <string.h>

enum { THREADS = 32, SIZE = THREADS * sizeof(int), FAR = 3 << 20 };

__constant__ int scale;

static __global__ void count_from(int *output, int first)
{
    output[threadIdx.x] = first + threadIdx.x;
}

static __global__ void multiply(int *output, const int *input)
{
    output[threadIdx.x] = scale * input[threadIdx.x];
}

static __global__ void gather(int *output, const int *table, const int *index)
{
    output[threadIdx.x] = table[index[threadIdx.x]];
}

/* It writes `output` from `input`, by way of `between`. */
static cudaGraphExec_t two_steps(int *output, int *between, const int *input, cudaStream_t stream)
{
    cudaGraph_t graph;
    cudaGraphExec_t exec;
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    multiply<<<1, THREADS, 0, stream>>>(between, input);
    multiply<<<1, THREADS, 0, stream>>>(output, between);
    cudaStreamEndCapture(stream, &graph);
    cudaGraphInstantiate(&exec, graph, 0);
    return exec;
}

int main(int argc, char **argv)
{
    const char *kind = argc > 1 ? argv[1] : "";
    const int two = 2, three = 3;
    int *table, *a, *b, *c, *d, pageable[THREADS];
    cudaStream_t first, second;
    cudaStreamCreateWithFlags(&first, cudaStreamNonBlocking);
    cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking);
    if (cudaMalloc(&table, FAR * sizeof(int) + SIZE) != cudaSuccess)
        return 2;
    cudaMalloc(&a, SIZE);
    cudaMalloc(&b, SIZE);
    cudaMalloc(&c, SIZE);
    cudaMalloc(&d, SIZE);
    cudaMemcpyToSymbol(scale, &two, sizeof two);
    count_from<<<1, THREADS>>>(table, 0x100);
    count_from<<<1, THREADS>>>(table + FAR, 0x200);
    count_from<<<1, THREADS>>>(a, FAR);
    count_from<<<1, THREADS>>>(b, 0);
    count_from<<<1, THREADS>>>(c, 5);
    cudaDeviceSynchronize();

    if (strcmp(kind, "index") == 0) {
        cudaMemcpyAsync(a, b, SIZE, cudaMemcpyDeviceToDevice, first);
        gather<<<1, THREADS, 0, second>>>(c, table, a);
    } else if (strcmp(kind, "constant") == 0) {
        multiply<<<1, THREADS, 0, first>>>(d, c);
        cudaMemcpyToSymbolAsync(scale, &three, sizeof three, 0, cudaMemcpyHostToDevice, second);
    } else if (strcmp(kind, "download") == 0) {
        cudaMemset2DAsync(c, 64, 1, 16, 2, first);
        cudaMemcpyAsync(pageable, c, SIZE, cudaMemcpyDefault, second);
    } else {
        cudaGraphExec_t writes = two_steps(b, d, c, first), reads = two_steps(table, a, b, second);
        cudaGraphLaunch(writes, first);
        cudaGraphLaunch(reads, second);
    }
    return cudaDeviceSynchronize() == cudaSuccess ? 0 : 2;
}
