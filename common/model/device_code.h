/* What a kernel may call on the CPU model (C++). Only one thread runs at any moment. */
#ifndef WRONGROWS_MODEL_DEVICE_CODE_H
#define WRONGROWS_MODEL_DEVICE_CODE_H

#include "device_maths.h"
#include "device_warps.h"
#include "launch_kernel.h"

#ifdef MODEL_REWRITTEN
/* The assembler sends this file's calls to hooks.c, those that the compiler adds too. */
__asm__("memcpy = __tsan_memmove\n"
        "memmove = __tsan_memmove\n"
        "memset = __tsan_memset\n"
        "__assert_fail = model_assert_fail");
/* And its calls of the maths functions that write through a pointer. */
#define MODEL_HOOKED_MATHS(name)                                                                   \
    __asm__(#name " = __tsan_" #name "\n" #name "f = __tsan_" #name "f");
MODEL_HOOKED_MATHS(frexp)
MODEL_HOOKED_MATHS(modf)
MODEL_HOOKED_MATHS(remquo)
MODEL_HOOKED_MATHS(sincos)
#endif

/* Picks between the two bodies of a __host__ __device__ function that tests __CUDA_ARCH__. */
constexpr bool model_in_host_code()
{
    return __builtin_is_constant_evaluated() || model_on_host;
}

/* What an `extern __shared__` array inside a function is bound to. */
struct model_dynamic_array {
    template <class Array> operator Array &() const
    {
        return *(Array *)model_dynamic_shared;
    }
};

/* A poll is told from its neighbours by its operand. */
template <class T> MODEL_UNWATCHED uint64_t model_operand(T value)
{
    uint64_t bits = 0;

    __builtin_memcpy(&bits, &value, sizeof value < sizeof bits ? sizeof value : sizeof bits);
    return bits;
}

#define MODEL_ATOMIC(name, result)                                                                 \
    template <class T> MODEL_UNWATCHED T name(T *address, std::common_type_t<T> value)             \
    {                                                                                              \
        model_atomic(address, sizeof(T), model_operand(value));                                    \
        const T old = *address;                                                                    \
        *address = (result);                                                                       \
        return old;                                                                                \
    }                                                                                              \
    MODEL_ATOMIC_SCOPES(name)
#define MODEL_ATOMIC_SCOPES(name)                                                                  \
    template <class... Operands> auto name##_block(Operands... operands)                           \
    {                                                                                              \
        return name(operands...);                                                                  \
    }                                                                                              \
    template <class... Operands> auto name##_system(Operands... operands)                          \
    {                                                                                              \
        return name(operands...);                                                                  \
    }

template <class T> T model_wrapping_add(T a, T b)
{
    if constexpr (std::is_integral_v<T>)
        __builtin_add_overflow(a, b, &a);
    else if constexpr (std::is_same_v<T, float2>)
        a = {a.x + b.x, a.y + b.y};
    else if constexpr (std::is_same_v<T, float4>)
        a = {a.x + b.x, a.y + b.y, a.z + b.z, a.w + b.w};
    else
        a = a + b;
    return a;
}

MODEL_ATOMIC(atomicAdd, model_wrapping_add(old, value))
MODEL_ATOMIC(atomicSub, T(std::make_unsigned_t<T>(old) - value))
MODEL_ATOMIC(atomicMin, value < old ? value : old)
MODEL_ATOMIC(atomicMax, value > old ? value : old)
MODEL_ATOMIC(atomicAnd, (old & value))
MODEL_ATOMIC(atomicOr, old | value)
MODEL_ATOMIC(atomicXor, old ^ value)
MODEL_ATOMIC(atomicInc, old >= value ? 0 : old + 1)
MODEL_ATOMIC(atomicDec, old == 0 || old > value ? value : old - 1)

template <class T> MODEL_UNWATCHED T atomicExch(T *address, std::common_type_t<T> value)
{
    model_exchange(address, sizeof(T), model_operand(value));
    const T old = *address;
    *address = value;
    return old;
}
MODEL_ATOMIC_SCOPES(atomicExch)

template <class T>
MODEL_UNWATCHED T atomicCAS(T *address, std::common_type_t<T> expected, std::common_type_t<T> value)
{
    model_swap(address, sizeof(T), model_operand(value));
    const T old = *address;
    *address = old == expected ? value : old;
    return old;
}
MODEL_ATOMIC_SCOPES(atomicCAS)

/* There is no cache to give a hint to. */
#define MODEL_LOAD(name, qualifier)                                                                \
    template <class T> T name(const T *address)                                                    \
    {                                                                                              \
        if constexpr (std::is_scalar_v<T>)                                                         \
            return *(const qualifier T *)address;                                                  \
        else                                                                                       \
            return *address;                                                                       \
    }
#define MODEL_STORE(name)                                                                          \
    template <class T> void name(T *address, std::common_type_t<T> value)                          \
    {                                                                                              \
        *address = value;                                                                          \
    }
MODEL_LOAD(__ldg, )
MODEL_LOAD(__ldca, )
MODEL_LOAD(__ldcs, )
MODEL_LOAD(__ldlu, )
MODEL_LOAD(__ldcg, volatile) /* these two can poll */
MODEL_LOAD(__ldcv, volatile)
MODEL_STORE(__stwb)
MODEL_STORE(__stcg)
MODEL_STORE(__stcs)
MODEL_STORE(__stwt)

/* Every store is visible at once, and a delay takes no time. Both can be part of a spin. */
#define __threadfence() model_fence(true)
#define __threadfence_system() model_fence(true)
#define __threadfence_block() model_fence(false)
#define __nanosleep(nanoseconds) ((void)(nanoseconds), model_fence(false))
#define clock64() model_clock()
/* A macro for this one would also rename the program's members and variables of that name. */
#ifdef MODEL_REWRITTEN
extern "C" decltype(clock) clock __asm__("model_either_clock");
#endif

#define __trap() model_trap(cudaErrorLaunchFailure)
#define __builtin_assume(condition) ((void)0)
#define cudaGridDependencySynchronize() model_wait_for_producer()
/* The trigger lets the dependent start, and promises nothing about memory. */
#define cudaTriggerProgrammaticLaunchCompletion() ((void)0)

#endif
