/*
 * The least that a CUDA process can do, to measure the kit against. It launches one empty kernel.
 * With a number as its argument, it then replays that kernel and synchronises so many times.
 */
#include <cuda_runtime.h>
#include <stdlib.h>

static __global__ void nothing(int)
{
}

static void must(cudaError_t error)
{
    if (error != cudaSuccess)
        exit(2);
}

int main(int argc, char **argv)
{
    cudaLaunchConfig_t launch = {dim3(1), dim3(1), 0, 0, NULL, 0};
    must(cudaLaunchKernelEx(&launch, nothing, 0));
    must(cudaDeviceSynchronize());
    if (argc < 2)
        return 0;

    cudaGraph_t graph;
    cudaGraphExec_t replay;
    must(cudaStreamCreateWithFlags(&launch.stream, cudaStreamNonBlocking));
    must(cudaStreamBeginCapture(launch.stream, cudaStreamCaptureModeGlobal));
    must(cudaLaunchKernelEx(&launch, nothing, 0));
    must(cudaStreamEndCapture(launch.stream, &graph));
    must(cudaGraphInstantiateWithFlags(&replay, graph, 0));
    for (long left = strtol(argv[1], NULL, 10); left > 0; left--) {
        must(cudaGraphLaunch(replay, launch.stream));
        must(cudaStreamSynchronize(launch.stream));
    }
    return 0;
}
