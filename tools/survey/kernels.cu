#include "kernels.h"

#include <cuda_runtime.h>

extern "C" {
#include "checked.h"
}

#if defined(__CUDA_ARCH__) && !defined(CUDA_MODEL)
#define READ_REGISTER(name, word) asm volatile("mov.u32 %0, %%" name ";" : "=r"(word))
#else
#define READ_REGISTER(name, word) (void)(word)
#endif

#if defined(CUDA_MODEL) || (defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 900)
#define CLUSTER_DIMS(blocks)
#define READ_CLUSTER_BLOCKS(word) (void)(word)
#else
#define CLUSTER_DIMS(blocks) __cluster_dims__(blocks, 1, 1)
#define READ_CLUSTER_BLOCKS(word) READ_REGISTER("cluster_nctarank", word)
#endif

/* A copy of a table would need a stack, which the node's last kernel did not have. */
#if defined(CUDA_MODEL) || (defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 700)
#define IN_PLACE
#else
#define IN_PLACE __grid_constant__
#endif

/* More than 4 KiB of arguments need CUDA 12.1, and sm_70 in every target of the build. */
#define FIRST(first, ...) first
#define FIRST_OF(...) FIRST(__VA_ARGS__, 0)
#ifdef __CUDA_ARCH_LIST__
#define HAVE_LARGE_ARGUMENTS (CUDART_VERSION >= 12010 && FIRST_OF(__CUDA_ARCH_LIST__) >= 700)
#else
#define HAVE_LARGE_ARGUMENTS 1 /* the model */
#endif

/* A read of pinned memory takes about a microsecond. */
enum { MOST_LOOKS_AT_GATE = 2000 };

static __constant__ uint32_t *notes;

/* Returns true in the one thread that writes the notes. */
static __device__ bool take_notes(enum kernel function, uint32_t argument)
{
    const uint32_t input = notes[BEFORE];
    atomicAdd(&notes[THREADS], 1u);
    if (threadIdx.x | threadIdx.y | threadIdx.z | blockIdx.x | blockIdx.y | blockIdx.z)
        return false;
    notes[FUNCTION] = function + 1;
    notes[GRID_X] = gridDim.x, notes[GRID_Y] = gridDim.y, notes[GRID_Z] = gridDim.z;
    notes[BLOCK_X] = blockDim.x, notes[BLOCK_Y] = blockDim.y, notes[BLOCK_Z] = blockDim.z;
    READ_CLUSTER_BLOCKS(notes[CLUSTER_BLOCKS]);
    READ_REGISTER("dynamic_smem_size", notes[DYNAMIC_SHARED]);
    READ_REGISTER("total_smem_size", notes[ALL_SHARED]);
    notes[ARGUMENT] = argument;
    notes[INPUT] = input;
    return true;
}

static __global__ void plain(uint32_t argument)
{
    take_notes(PLAIN, argument);
}

static __global__ void CLUSTER_DIMS(2) cluster_of_2(uint32_t argument)
{
    take_notes(CLUSTER_OF_2, argument);
}

static __global__ void CLUSTER_DIMS(4) cluster_of_4(uint32_t argument)
{
    take_notes(CLUSTER_OF_4, argument);
}

template <int WORDS> struct table {
    uint32_t words[WORDS];
};

template <int WORDS>
static __global__ void with_table(uint32_t argument, const IN_PLACE table<WORDS> given)
{
    if (!take_notes(WORDS == SMALL_WORDS ? SMALL_TABLE : LARGE_TABLE, argument))
        return;
    uint32_t hash = 0;
#pragma unroll 4
    for (int i = 0; i < WORDS; i++)
        hash = hash * 31 + given.words[i];
    notes[TABLE_HASH] = hash;
}

static __global__ void static_shared(uint32_t argument)
{
    __shared__ volatile uint32_t tile[STATIC_WORDS];
    uint32_t granted = sizeof tile;
    READ_REGISTER("total_smem_size", granted);
    /* A driver that kept the last kernel's shared memory must show in the notes, and not fault. */
    if (!take_notes(STATIC_SHARED, argument) || granted < sizeof tile)
        return;
    tile[0] = tile[STATIC_WORDS - 1] = argument;
    notes[TABLE_HASH] = tile[0] + tile[STATIC_WORDS - 1];
}

static __host__ __device__ uint32_t scramble(uint32_t word, int rounds)
{
    for (int round = 0; round < rounds; round++)
        word = (word ^ word >> 15) * 2654435761u + 1;
    return word;
}

/* It reads first and writes last, so whatever overtakes it finds the old word. */
static __global__ void advance(uint32_t *to, const uint32_t *from, uint32_t value, int rounds)
{
    *to = scramble(*from + value, rounds);
}

static __global__ void hold(struct gate *gate)
{
    if (!gate->closed)
        return;
    gate->reached = 1;
    __threadfence_system();
    for (int looks = 0; looks < MOST_LOOKS_AT_GATE && gate->closed;)
        looks++;
}

static __global__ void collect(uint32_t *to, uint32_t *from, int words)
{
    for (int i = threadIdx.x; i < words; i += blockDim.x) {
        to[i] = from[i];
        from[i] = 0;
    }
}

const void *kernel_address(enum kernel kernel)
{
    const void *addresses[COLLECT + 1] = {};
    addresses[PLAIN] = (const void *)plain;
    addresses[SMALL_TABLE] = (const void *)with_table<SMALL_WORDS>;
#if HAVE_LARGE_ARGUMENTS
    addresses[LARGE_TABLE] = (const void *)with_table<LARGE_WORDS>;
#endif
    addresses[STATIC_SHARED] = (const void *)static_shared;
    addresses[CLUSTER_OF_2] = (const void *)cluster_of_2;
    addresses[CLUSTER_OF_4] = (const void *)cluster_of_4;
    addresses[ADVANCE] = (const void *)advance;
    addresses[HOLD] = (const void *)hold;
    addresses[COLLECT] = (const void *)collect;
    return addresses[kernel];
}

void probes_write_to(uint32_t *words)
{
    CHECK(cudaMemcpyToSymbol(notes, &words, sizeof words));
}

uint32_t scrambled(uint32_t word, int rounds)
{
    return scramble(word, rounds);
}
