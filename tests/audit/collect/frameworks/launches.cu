/*
 * Each way to reach CUDA's runtime through code that nvcc adds or inlines. A line that does so ends
 * in a comment with its number among those calls. No GPU is needed: the linker wraps the runtime.
 */
#include <cuda_runtime.h>

extern "C" {
bool audit_start(const char *backend);
unsigned audit_caller(void);
}

#define WRAP(function, result)                                                                     \
    extern "C" __attribute__((noinline)) int __wrap_##function(void)                               \
    {                                                                                              \
        return (result) == ~0U;                                                                    \
    }
WRAP(cudaMalloc, audit_caller())
WRAP(cudaMemcpyToSymbolAsync, audit_caller())
WRAP(cudaLaunchKernelExC, audit_caller())
WRAP(cudaLaunchKernel, audit_caller())
WRAP(__cudaLaunchKernel, audit_caller())
WRAP(__cudaPushCallConfiguration, 0U)
WRAP(__cudaPopCallConfiguration, 0U)

__constant__ int taps[3];

namespace ops
{
template <int N> __global__ void scale(int *x)
{
    *x *= N * taps[0];
}
} // namespace ops

static __global__ void hidden(int *x)
{
    *x = 1;
}

namespace
{
__global__ void unnamed(int *x)
{
    *x = 2;
}
} // namespace

extern "C" __global__ void plain(int *x)
{
    *x = 3;
}

static void scale(int *x)
{
    ops::scale<2><<<1, 1>>>(x); /* call 1 */
    hidden<<<1, 1>>>(x);        /* call 2 */
}

int main()
{
    int *x = nullptr;
    const int weights[3] = {};
    const cudaLaunchConfig_t config = {};
    audit_start("gpu");
    scale(x);                                               /* caller */
    ops::scale<3><<<1, 1>>>(x);                             /* call 3 */
    unnamed<<<1, 1>>>(x);                                   /* call 4 */
    plain<<<1, 1>>>(x);                                     /* call 5 */
    cudaMalloc(&x, sizeof *x);                              /* call 6 */
    cudaMemcpyToSymbolAsync(taps, weights, sizeof weights); /* call 7 */
    cudaLaunchKernelEx(&config, plain, x);                  /* call 8 */
    return 0;
}
