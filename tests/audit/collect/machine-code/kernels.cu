/* Kernels whose machine code test_machine_code.c reads, as nvcc compiles them for each GPU. */
#include <cuda.h>
#include <cuda_fp16.h>

__constant__ int table[64];
__constant__ float scales[8];
__constant__ double weights[4];
__constant__ unsigned char codes[16];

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

__global__ void adds_halves(__half *total, __half value)
{
    atomicAdd(&total[threadIdx.x], value);
}

__global__ void takes_a_number(int *counter, int *numbers)
{
    numbers[threadIdx.x] = atomicXor(counter, numbers[0]);
}

__global__ void exchanges(float *to, unsigned long long *const *table)
{
    atomicExch(&to[threadIdx.x], 1.0F);
    atomicExch(table[threadIdx.x], 2);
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

__global__ void fences_its_block(int *data)
{
    data[0] = 1;
    __threadfence_block();
    data[1] = __ldca(&data[2]);
}

__global__ void loads_past_the_cache(int *to, const int *from)
{
    to[threadIdx.x] = __ldcg(&from[threadIdx.x]);
}

__global__ void loads_past_the_cache_in_a_loop(int *to, const int *from, int count)
{
    for (int i = threadIdx.x; i < count; i += 32)
        to[i] = __ldcg(&from[i]);
}

__global__ void stores_past_the_cache(int *to, const int *from)
{
    __stcg(&to[threadIdx.x], from[threadIdx.x]);
}

#define LOAD(how, to, from) asm volatile(how ".u32 %0, [%1];" : "=r"(to) : "l"(from) : "memory")

__global__ void acquires(int *flag)
{
    LOAD("ld.acquire.gpu", flag[1], flag);
}

__global__ void spins_relaxed(int *flag)
{
    for (int set = 0; !set;) /* NOLINT(bugprone-infinite-loop): the load sets it */
        LOAD("ld.relaxed.gpu", set, flag);
}

__global__ void raises_relaxed(int *highest, int value)
{
    int seen;
    LOAD("ld.relaxed.gpu", seen, highest);
    if (seen < value)
        atomicMax(highest, value);
}

__global__ void spins_on_a_device(int *flag)
{
    for (int set = 0; !set;) /* NOLINT(bugprone-infinite-loop): the load sets it */
        LOAD("ld.mmio.relaxed.sys.global", set, flag);
}

__global__ void spins_on_a_float(float *total)
{
    while (atomicAdd(total, 1.0F) < 0)
        continue;
}

static __device__ __noinline__ void fence(void)
{
    __threadfence();
}

__global__ void fences_in_a_function(int *data)
{
    data[0] = 1;
    fence();
    data[1] = 1;
}

__device__ __noinline__ int peek(volatile int *flag)
{
    return *flag;
}

__global__ void spins_round_a_function(int *flag)
{
    while (!peek(flag))
        continue;
}

static __device__ __noinline__ void spin(volatile int *flag)
{
    while (!*flag)
        continue;
}

__global__ void spins_in_a_function(int *flag)
{
    spin(flag);
}

__device__ void (*chosen)(volatile int *) = spin;

__global__ void spins_through_a_pointer(int *flag)
{
    chosen(flag);
}

__global__ void reads_a_texture(float *to, cudaTextureObject_t texture)
{
    *to = tex1Dfetch<float>(texture, 3);
}

static __device__ __noinline__ void paint(cudaSurfaceObject_t surface)
{
    surf1Dwrite(1, surface, 0);
}

__global__ void writes_a_surface_in_a_function(cudaSurfaceObject_t surface)
{
    paint(surface);
}

#ifdef __CUDACC_RDC__
__global__ void launches_a_kernel(int *data)
{
    fences<<<1, 1>>>(data);
}
#endif

#if __CUDA_ARCH__ >= 900
__global__ void fences_a_proxy(void)
{
    asm volatile("fence.proxy.async;");
}

__global__ void meets_its_cluster(void)
{
    asm volatile("barrier.cluster.arrive; barrier.cluster.wait;");
}

__global__ void meets_its_cluster_relaxed(void)
{
    asm volatile("barrier.cluster.arrive.relaxed; barrier.cluster.wait;");
}

__global__ void spins_on_many_gpus(int *flag)
{
    for (int set = 0; !set;) /* NOLINT(bugprone-infinite-loop): the load sets it */
        LOAD("multimem.ld_reduce.relaxed.sys.global.add", set, flag);
}

__global__ void stores_in_bulk(int *to, int from)
{
    asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], 16;" ::"l"(to),
                 "r"(from));
}

__global__ void copies_within_its_cluster(int at)
{
    asm volatile("cp.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes"
                 " [%0], [%0], 16, [%0];" ::"r"(at));
}
#endif

#if __CUDA_ARCH__ >= 1000
#if CUDA_VERSION >= 12090
__global__ void spins_on_32_bytes(long *flags)
{
    for (long a = 0, b = 0, c = 0, d = 0; !(a & b & c & d);)
        asm volatile("ld.volatile.global.v4.u64 {%0, %1, %2, %3}, [%4];"
                     : "=l"(a), "=l"(b), "=l"(c), "=l"(d)
                     : "l"(flags));
}

__global__ void signals_with_32_bytes(long *flags)
{
    asm volatile("st.volatile.global.v4.u64 [%0], {%0, %0, %0, %0};" ::"l"(flags));
}
#else /* this nvcc has no such accesses */
__global__ void spins_on_32_bytes(int *flag)
{
    spin(flag);
}

__global__ void signals_with_32_bytes(volatile int *flag)
{
    *flag = 1;
}
#endif
#endif

__global__ void loads_two_constants(float *data)
{
    *data = *data * scales[3] + table[5];
}

__global__ void loads_wide_and_narrow(double *data)
{
    *data = *data * weights[1] + codes[3];
}

__global__ void indexes_by_thread(double *to)
{
    to[threadIdx.x] = weights[threadIdx.x + 1] + codes[threadIdx.x];
}

__global__ void indexes_the_first(int *to)
{
    to[threadIdx.x] = table[threadIdx.x];
}

__global__ void indexes_one_back(float *to, int index)
{
    *to = scales[index - 1];
}

__global__ void walks_a_constant(float *to, int count)
{
    const float *from = scales;
#pragma unroll 1
    for (int i = 0; i < count; i++)
        to[i] = *from++;
}

static __device__ __noinline__ float third_scale(void)
{
    return scales[2];
}

__global__ void loads_a_constant_in_a_function(float *to)
{
    *to = third_scale();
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

/* The kernels below are never run, so one number serves for every address and coordinate. */
static __device__ void load_box(const CUtensorMap *map, int at)
{
    asm volatile("cp.async.bulk.tensor.1d.shared::cta.global.mbarrier::complete_tx::bytes"
                 " [%0], [%1, {%0}], [%0];" ::"r"(at),
                 "l"(map));
}

static __device__ void store_box(const CUtensorMap *map, int at)
{
    asm volatile(
        "cp.async.bulk.tensor.1d.global.shared::cta.bulk_group [%1, {%0}], [%0];" ::"r"(at),
        "l"(map));
}

static __device__ void add_box(const CUtensorMap *map, int at)
{
    asm volatile("cp.reduce.async.bulk.tensor.1d.global.shared::cta.add.bulk_group"
                 " [%1, {%0}], [%0];" ::"r"(at),
                 "l"(map));
}

struct alignas(128) four_maps {
    CUtensorMap at[4];
};
#define MAPS const __grid_constant__ four_maps maps

__global__ void uses_three_maps(MAPS)
{
    load_box(&maps.at[2], 0);
    store_box(&maps.at[0], 0);
    add_box(&maps.at[3], 0);
}

__global__ void selects_a_map(MAPS, int which)
{
    load_box(which ? &maps.at[0] : &maps.at[2], 0);
    store_box(threadIdx.x ? &maps.at[1] : &maps.at[3], 0);
}

__global__ void uses_maps_in_a_loop(MAPS, int count)
{
    for (int i = 0; i < count; i++) {
        if (threadIdx.x == 0)
            load_box(&maps.at[1], i);
        __syncthreads();
        if (threadIdx.x == 32)
            store_box(&maps.at[2], i);
    }
}

__global__ void divides_between_maps(MAPS, long long *numbers)
{
    load_box(&maps.at[1], 0);
    store_box(&maps.at[2], (int)(numbers[0] / numbers[1])); /* the division is a call */
}

__global__ void indexes_the_maps(MAPS, int index)
{
    load_box(&maps.at[index], 0);
    store_box(&maps.at[1], 0);
}

__global__ void walks_the_maps(MAPS, int count)
{
#pragma unroll 1
    for (int i = 0; i < count; i++)
        store_box(&maps.at[i], 0);
}

__global__ void stores_through_a_pointer(MAPS, const CUtensorMap *const *in_memory)
{
    load_box(&maps.at[1], 0);
    store_box(*in_memory, 0);
}

__global__ void selects_a_pointer(MAPS, const CUtensorMap *in_memory)
{
    load_box(in_memory ? in_memory : &maps.at[1], 0);
}

static __device__ __noinline__ void store_first_box(const CUtensorMap *map)
{
    store_box(map, 0);
}

__global__ void stores_in_a_function(MAPS)
{
    store_first_box(&maps.at[1]);
}
#endif
}
