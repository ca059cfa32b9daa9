/* Kernels whose machine code test_machine_code.c reads, as nvcc compiles them for each GPU. */
#include <cuda.h>

extern "C" {

__global__ void plain(int *to, const int *__restrict__ from, int count)
{
    for (int i = threadIdx.x; i < count; i += 32)
        to[i] += from[i];
    __syncthreads();
}

__global__ void adds(int *total, const int *from, int count)
{
    for (int i = threadIdx.x; i < count; i += 32)
        atomicAdd(&total[from[i]], 1);
}

__global__ void fences(int *data)
{
    data[0] = 1;
    __threadfence();
    data[1] = 1;
}

__global__ void signals(volatile int *flag)
{
    *flag = 1;
}

__global__ void spins(volatile int *flag)
{
    while (!*flag)
        continue;
}

__global__ void locks(int *lock)
{
    while (atomicCAS(lock, 0, 1))
        continue;
}

#if __CUDA_ARCH__ >= 900
__global__ void waits_first(int *to, const int *from)
{
    cudaGridDependencySynchronize();
    *to = *from;
}

__global__ void loads_first(int *to, const int *from)
{
    const int value = *from;
    cudaGridDependencySynchronize();
    *to = value;
}

__global__ void loads_first_in_a_loop(int *to, const int *from, int count)
{
#pragma unroll 1
    for (int i = 0; i < count; i++) {
        const int value = from[i];
        cudaGridDependencySynchronize();
        to[i] = value;
    }
}

__global__ void waits_in_one_round(int *to, const int *from, int count, int round)
{
#pragma unroll 1
    for (int i = 0; i < count; i++) {
        const int value = from[i];
        if (i == round)
            cudaGridDependencySynchronize();
        to[i] = value;
    }
}

static __device__ __noinline__ void wait_for_producer(void)
{
    cudaGridDependencySynchronize();
}

__global__ void waits_in_a_function(int *to, const int *from)
{
    wait_for_producer();
    *to = *from;
}

__global__ void loads_before_a_function(int *to, const int *from)
{
    const int value = *from;
    wait_for_producer();
    *to = value;
}

__global__ void maps(const __grid_constant__ CUtensorMap map)
{
    asm volatile("cp.async.bulk.tensor.1d.global.shared::cta.bulk_group [%1, {%0}], [%0];" ::"r"(0),
                 "l"(&map));
}
#endif
}
