/* One launch of a graph whose memory is of the kind that the argument names. */
#include <cuda_runtime.h>
#include <string.h>

enum { THREADS = 32, SIZE = 4096 };

__constant__ int scale;
__device__ int offsets[THREADS];

static __global__ void by_constant(int *output)
{
    output[threadIdx.x] = scale;
}

static __global__ void by_variable(int *output)
{
    output[threadIdx.x] = offsets[threadIdx.x];
}

static __global__ void by_pointer(int *output, int *const *pointer)
{
    output[threadIdx.x] += (*pointer)[threadIdx.x];
}

int main(int argc, char **argv)
{
    const char *kind = argc > 1 ? argv[1] : "";
    int *output, *input, **pointer, *pinned, *pooled;
    cudaStream_t stream;
    cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    cudaMalloc(&output, SIZE);
    cudaMalloc(&input, SIZE);
    cudaMalloc(&pointer, sizeof input);
    cudaMallocAsync(&pooled, SIZE, stream);
    if (cudaMallocHost(&pinned, SIZE) != cudaSuccess)
        return 2;
    memset(pinned, 3, SIZE);
    cudaMemcpy(input, pinned, SIZE, cudaMemcpyDefault);
    cudaMemcpy(pointer, &input, sizeof input, cudaMemcpyDefault);
    if (strcmp(kind, "constant") == 0)
        cudaMemcpyToSymbol(scale, pinned, sizeof scale);
    cudaDeviceSynchronize();

    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    if (strcmp(kind, "constant") == 0) {
        by_constant<<<1, THREADS, 0, stream>>>(output);
    } else if (strcmp(kind, "variable") == 0) {
        by_variable<<<1, THREADS, 0, stream>>>(output);
    } else if (strcmp(kind, "pointer") == 0) {
        by_pointer<<<1, THREADS, 0, stream>>>(output, pointer);
    } else if (strcmp(kind, "temporary") == 0) {
        cudaMallocAsync(&pooled, SIZE, stream);
        by_pointer<<<1, THREADS, 0, stream>>>(pooled, pointer);
        cudaFreeAsync(pooled, stream);
    } else {
        cudaMemcpyAsync(output, pinned, SIZE, cudaMemcpyDefault, stream);
        cudaMemsetAsync(pooled, 9, 1001, stream);
        cudaMemset2DAsync(input, 512, 7, 100, 3, stream);
        cudaMemcpy2DAsync(output, 300, input, 512, 120, 3, cudaMemcpyDefault, stream);
        cudaMemcpyAsync(pinned, output, SIZE / 2, cudaMemcpyDefault, stream);
    }
    cudaGraph_t graph;
    cudaGraphExec_t exec;
    cudaStreamEndCapture(stream, &graph);
    cudaGraphInstantiate(&exec, graph, 0);
    cudaGraphDestroy(graph);
    cudaGraphLaunch(exec, stream);
    return cudaStreamSynchronize(stream) == cudaSuccess ? 0 : 2;
}
