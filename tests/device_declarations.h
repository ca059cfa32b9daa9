/* What nvcc builds in, declared for clang-tidy. It reads a .cu file as CUDA for the sake of <<<>>>.
 */
#include <exception>
#include <new>
#define __CLANG_CUDA_WRAPPERS_NEW /* the device needs no operator new of its own */

/* So any function may call any other, as on the CPU model. */
#pragma clang force_cuda_host_device begin

#include <cuda_runtime.h>
#include <device_launch_parameters.h>

#undef __global__
#undef __shared__
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))

/* Which of these <<<>>> calls depends on the toolkit that clang finds. */
extern "C" int cudaConfigureCall(dim3, dim3, size_t = 0, cudaStream_t = nullptr);
extern "C" unsigned __cudaPushCallConfiguration(dim3, dim3, size_t = 0, cudaStream_t = nullptr);

#ifndef CUDA_MODEL
#define __noinline__
void cudaGridDependencySynchronize();
void cudaTriggerProgrammaticLaunchCompletion();
int __ffs(int);
int __ffsll(long long);
int __popc(unsigned);
unsigned __activemask();
unsigned __ballot_sync(unsigned, int);
unsigned __match_any_sync(unsigned, unsigned);
template <class T> T __shfl_sync(unsigned, T, int);
template <class T> T __shfl_up_sync(unsigned, T, unsigned);
void __nanosleep(unsigned);
void __threadfence();
void __threadfence_block();
template <class T> T min(T, T);
template <class T> T atomicAdd(T *, T);
template <class T> T atomicMax(T *, T);
template <class T> T atomicXor(T *, T);
template <class T, class U> T atomicExch(T *, U);
template <class T> T atomicCAS(T *, T, T);
template <class T> T __ldca(const T *);
template <class T> T __ldcg(const T *);
template <class T> void __stcg(T *, T);
template <class T> T tex1Dfetch(cudaTextureObject_t, int);
template <class T> void surf1Dwrite(T, cudaSurfaceObject_t, int);

template <class T> cudaError_t cudaFuncGetAttributes(cudaFuncAttributes *attributes, T *kernel);
#endif
