/* Barriers, shuffles, votes, matches and reductions (C++). barrier.c does the work. */
#ifndef WRONGROWS_MODEL_DEVICE_WARPS_H
#define WRONGROWS_MODEL_DEVICE_WARPS_H

#include "kernel.h"

#include <type_traits>

inline constexpr int warpSize = 32;

/* The caller's source location, which tells barriers apart and goes into a message. */
#define MODEL_HERE const char *file = __builtin_FILE(), int line = __builtin_LINE()

inline void __syncthreads(MODEL_HERE)
{
    model_block_barrier(MODEL_OR, 0, file, line);
}

inline void __syncwarp(unsigned mask = ~0U, MODEL_HERE)
{
    model_warp_barrier(MODEL_OR, mask, 0, 0, file, line);
}

inline unsigned __activemask(MODEL_HERE)
{
    return model_converge(file, line);
}

#define MODEL_BLOCK_VOTE(name, how)                                                                \
    inline int name(int predicate, MODEL_HERE)                                                     \
    {                                                                                              \
        return (int)model_block_barrier(how, predicate != 0, file, line);                          \
    }
MODEL_BLOCK_VOTE(__syncthreads_and, MODEL_AND)
MODEL_BLOCK_VOTE(__syncthreads_or, MODEL_OR)
MODEL_BLOCK_VOTE(__syncthreads_count, MODEL_ADD)

#define MODEL_WARP(name, Result, Value, how, operand)                                              \
    inline Result name(unsigned mask, Value value, MODEL_HERE)                                     \
    {                                                                                              \
        return (Result)model_warp_barrier(how, mask, operand, 0, file, line);                      \
    }
MODEL_WARP(__all_sync, int, int, MODEL_AND, value != 0)
MODEL_WARP(__any_sync, int, int, MODEL_OR, value != 0)
MODEL_WARP(__ballot_sync, unsigned, int, MODEL_BALLOT, value)
MODEL_WARP(__reduce_add_sync, int, int, MODEL_ADD, value)
MODEL_WARP(__reduce_min_sync, int, int, MODEL_MIN, value)
MODEL_WARP(__reduce_max_sync, int, int, MODEL_MAX, value)
MODEL_WARP(__reduce_add_sync, unsigned, unsigned, MODEL_ADD, value)
MODEL_WARP(__reduce_min_sync, unsigned, unsigned, MODEL_MIN, value)
MODEL_WARP(__reduce_max_sync, unsigned, unsigned, MODEL_MAX, value)
MODEL_WARP(__reduce_and_sync, unsigned, unsigned, MODEL_AND, value)
MODEL_WARP(__reduce_or_sync, unsigned, unsigned, MODEL_OR, value)
MODEL_WARP(__reduce_xor_sync, unsigned, unsigned, MODEL_XOR, value)

template <class T> int64_t model_bits(T value)
{
    static_assert(sizeof value <= sizeof(int64_t), "a warp exchanges at most 8 bytes");
    int64_t bits = 0;

    __builtin_memcpy(&bits, &value, sizeof value);
    return bits;
}

template <class T> unsigned __match_any_sync(unsigned mask, T value, MODEL_HERE)
{
    return (unsigned)model_warp_barrier(MODEL_MATCH, mask, model_bits(value), 0, file, line);
}

template <class T> unsigned __match_all_sync(unsigned mask, T value, int *same, MODEL_HERE)
{
    const unsigned equal = __match_any_sync(mask, value, file, line);

    *same = equal == __ballot_sync(mask, 1, file, line);
    return *same ? mask : 0;
}

inline unsigned model_thread_rank()
{
    return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
}

/* The warp is split into segments of `width` lanes, from `first` to `last`. */
#define MODEL_SHUFFLE_FROM(name, source)                                                           \
    template <class T> T name(unsigned mask, T value, int by, int width = warpSize, MODEL_HERE)    \
    {                                                                                              \
        const int lane = model_thread_rank() % warpSize, step = by & (warpSize - 1);               \
        [[maybe_unused]] const int first = lane & -width, last = first + width - 1;                \
        const int64_t bits = model_warp_barrier(MODEL_SHUFFLE, mask, model_bits(value),            \
                                                (source) & (warpSize - 1), file, line);            \
        __builtin_memcpy((void *)&value, &bits, sizeof value);                                     \
        return value;                                                                              \
    }
MODEL_SHUFFLE_FROM(__shfl_sync, first + (step & (width - 1)))
MODEL_SHUFFLE_FROM(__shfl_up_sync, lane - step >= first ? lane - step : lane)
MODEL_SHUFFLE_FROM(__shfl_down_sync, lane + step <= last ? lane + step : lane)
MODEL_SHUFFLE_FROM(__shfl_xor_sync, (lane ^ step) <= last ? lane ^ step : lane)

#endif
