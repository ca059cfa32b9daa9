/*
 * The program with which `wrongrows doctor` proves the audit. It needs no harness.
 *
 *   tiny-race racy      replays a graph whose two kernels share a buffer, in no order
 *   tiny-race ordered   the same, but the reader waits for the writer
 *   tiny-race name      prints the GPU's name
 */
#include <cuda_runtime.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { THREADS = 32 };

static void check(cudaError_t error)
{
    if (error == cudaSuccess)
        return;
    fprintf(stderr, "%s\n", cudaGetErrorString(error));
    exit(2);
}

__global__ void write_row(int *row)
{
    row[threadIdx.x] = (int)threadIdx.x;
}

__global__ void read_row(const int *row, int *copy)
{
    copy[threadIdx.x] = row[threadIdx.x];
}

static void replay(bool ordered)
{
    int *row, *copy;
    cudaStream_t stream, side;
    cudaEvent_t forked, joined;
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    check(cudaMalloc(&row, THREADS * sizeof *row));
    check(cudaMalloc(&copy, THREADS * sizeof *copy));
    check(cudaStreamCreate(&stream));
    check(cudaStreamCreate(&side));
    check(cudaEventCreateWithFlags(&forked, cudaEventDisableTiming));
    check(cudaEventCreateWithFlags(&joined, cudaEventDisableTiming));
    check(cudaMemsetAsync(row, 0, THREADS * sizeof *row, stream));

    check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    check(cudaEventRecord(forked, stream));
    check(cudaStreamWaitEvent(side, forked, 0));
    write_row<<<1, THREADS, 0, side>>>(row);
    check(cudaEventRecord(joined, side));
    if (ordered)
        check(cudaStreamWaitEvent(stream, joined, 0));
    read_row<<<1, THREADS, 0, stream>>>(row, copy);
    check(cudaStreamWaitEvent(stream, joined, 0));
    check(cudaStreamEndCapture(stream, &graph));

    check(cudaGraphInstantiate(&executable, graph, 0));
    check(cudaGraphLaunch(executable, stream));
    check(cudaStreamSynchronize(stream));
    check(cudaGraphExecDestroy(executable));
    check(cudaGraphDestroy(graph));
    check(cudaFree(copy));
    check(cudaFree(row));
}

static void print_name(void)
{
    cudaDeviceProp properties;
    check(cudaGetDeviceProperties(&properties, 0));
    printf("%s (SM%d%d)\n", properties.name, properties.major, properties.minor);
}

int main(int argc, char **argv)
{
    const char *mode = argc == 2 ? argv[1] : "";
    if (strcmp(mode, "name") == 0) {
        print_name();
    } else if (strcmp(mode, "racy") == 0 || strcmp(mode, "ordered") == 0) {
        replay(strcmp(mode, "ordered") == 0);
    } else {
        fputs("usage: tiny-race racy|ordered|name\n", stderr);
        return 2;
    }
    return 0;
}
