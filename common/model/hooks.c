/*
 * A .cu file is compiled with -fsanitize=thread, which puts a call before every load and store.
 * These functions take the place of that sanitizer's library.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE /* for sincos */
#endif

#include "grid.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CALLER ((uintptr_t)__builtin_return_address(0))

/* It is model_windows[caller / 4 % WINDOWS], in a form that compiles to one mask. */
static inline struct window *window_of(uintptr_t caller)
{
    const size_t offset = (caller & (4 * WINDOWS - 4)) * (sizeof *model_windows / 4);

    return (void *)((char *)model_windows + offset);
}

/* Apart, so that the usual path keeps nothing for it. */
__attribute__((noinline, cold)) static void check(const void *pointer, size_t size, unsigned how,
                                                  uintptr_t caller)
{
    model_check_access((uintptr_t)pointer, size, how, window_of(caller));
}

static inline void plain(const void *pointer, size_t size, unsigned how, uintptr_t caller)
{
    if (!window_holds(*window_of(caller), (uintptr_t)pointer, size))
        check(pointer, size, how, caller);
}

/* Only the compiler's code calls these, so each is its own prototype. */
#define HOOK(declaration)                                                                          \
    declaration;                                                                                   \
    declaration

#define ACCESS_HOOKS(prefix, size)                                                                 \
    HOOK(void __tsan_##prefix##read##size(void *address))                                          \
    {                                                                                              \
        plain(address, size, MODEL_READ, CALLER);                                                  \
    }                                                                                              \
    HOOK(void __tsan_##prefix##write##size(void *address))                                         \
    {                                                                                              \
        plain(address, size, MODEL_WRITE, CALLER);                                                 \
    }                                                                                              \
    HOOK(void __tsan_##prefix##volatile_read##size(void *address))                                 \
    {                                                                                              \
        model_check_signal(address, size, MODEL_READ | MODEL_VOLATILE, CALLER);                    \
    }                                                                                              \
    HOOK(void __tsan_##prefix##volatile_write##size(void *address))                                \
    {                                                                                              \
        model_check_signal(address, size, MODEL_WRITE | MODEL_VOLATILE, CALLER);                   \
    }
#define SIZE_HOOKS(size) ACCESS_HOOKS(, size) ACCESS_HOOKS(unaligned_, size)
SIZE_HOOKS(1)
SIZE_HOOKS(2)
SIZE_HOOKS(4)
SIZE_HOOKS(8)
SIZE_HOOKS(16)

HOOK(void __tsan_read_range(void *address, size_t size))
{
    plain(address, size, MODEL_READ, CALLER);
}

HOOK(void __tsan_write_range(void *address, size_t size))
{
    plain(address, size, MODEL_WRITE, CALLER);
}

/* device_code.h points libc's names at these. */
HOOK(void *__tsan_memmove(void *to, const void *from, size_t size))
{
    plain(from, size, MODEL_READ, CALLER - 4);
    plain(to, size, MODEL_WRITE, CALLER);
    return memmove(to, from, size);
}

__attribute__((alias("__tsan_memmove"))) void *__tsan_memcpy(void *, const void *, size_t);

HOOK(void *__tsan_memset(void *to, int value, size_t size))
{
    plain(to, size, MODEL_WRITE, CALLER);
    return memset(to, value, size);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type */
#define MATHS_HOOKS(T, suffix)                                                                     \
    HOOK(T __tsan_frexp##suffix(T x, int *exponent))                                               \
    {                                                                                              \
        plain(exponent, sizeof *exponent, MODEL_WRITE, CALLER);                                    \
        return frexp##suffix(x, exponent);                                                         \
    }                                                                                              \
    HOOK(T __tsan_modf##suffix(T x, T *whole))                                                     \
    {                                                                                              \
        plain(whole, sizeof *whole, MODEL_WRITE, CALLER);                                          \
        return modf##suffix(x, whole);                                                             \
    }                                                                                              \
    HOOK(T __tsan_remquo##suffix(T x, T y, int *quotient))                                         \
    {                                                                                              \
        plain(quotient, sizeof *quotient, MODEL_WRITE, CALLER);                                    \
        return remquo##suffix(x, y, quotient);                                                     \
    }                                                                                              \
    HOOK(void __tsan_sincos##suffix(T x, T *sine, T *cosine))                                      \
    {                                                                                              \
        plain(sine, sizeof *sine, MODEL_WRITE, CALLER - 4);                                        \
        plain(cosine, sizeof *cosine, MODEL_WRITE, CALLER);                                        \
        sincos##suffix(x, sine, cosine);                                                           \
    }
/* NOLINTEND(bugprone-macro-parentheses) */
MATHS_HOOKS(double, )
MATHS_HOOKS(float, f)

HOOK(void model_assert_fail(const char *condition, const char *file, unsigned line,
                            const char *function))
{
    if (!model_running) {
        fprintf(stderr, "%s:%u: %s: Assertion `%s' failed.\n", file, line, function, condition);
        abort();
    }
    fprintf(stderr, "%s:%u: %s: block: [%u,%u,%u], thread: [%u,%u,%u] Assertion `%s` failed.\n",
            file, line, function, blockIdx.x, blockIdx.y, blockIdx.z, threadIdx.x, threadIdx.y,
            threadIdx.z, condition);
    model_trap(cudaErrorAssert);
}

/* The compiler also hands over its atomics: std::atomic's, and a static variable's guard. */
static unsigned atomic_access(unsigned how, int order)
{
    return how | MODEL_ATOMIC | (order == __ATOMIC_RELAXED ? 0 : MODEL_ORDERS);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type */
#define UPDATE_HOOK(bits, T, name, builtin, how)                                                   \
    HOOK(T __tsan_atomic##bits##_##name(volatile T *address, T value, int order))                  \
    {                                                                                              \
        model_check_signal(address, sizeof(T), atomic_access(MODEL_READ | (how), order), value);   \
        return builtin(address, value, order);                                                     \
    }
#define COMPARE_HOOK(bits, T, strength)                                                            \
    HOOK(bool __tsan_atomic##bits##_compare_exchange_##strength(volatile T *address, T *old,       \
                                                                T value, int order))               \
    {                                                                                              \
        model_check_signal(address, sizeof(T),                                                     \
                           atomic_access(MODEL_READ | MODEL_WRITE | MODEL_SWAPS, order), value);   \
        return __atomic_compare_exchange_n(address, old, value, false, __ATOMIC_SEQ_CST,           \
                                           __ATOMIC_SEQ_CST);                                      \
    }
#define ATOMIC_HOOKS(bits, T)                                                                      \
    HOOK(T __tsan_atomic##bits##_load(const volatile T *address, int order))                       \
    {                                                                                              \
        model_check_signal(address, sizeof(T), atomic_access(MODEL_READ, order), CALLER);          \
        return __atomic_load_n(address, order);                                                    \
    }                                                                                              \
    HOOK(void __tsan_atomic##bits##_store(volatile T *address, T value, int order))                \
    {                                                                                              \
        model_check_signal(address, sizeof(T), atomic_access(MODEL_WRITE | MODEL_REPLACES, order), \
                           CALLER);                                                                \
        __atomic_store_n(address, value, order);                                                   \
    }                                                                                              \
    UPDATE_HOOK(bits, T, exchange, __atomic_exchange_n, MODEL_WRITE | MODEL_REPLACES)              \
    UPDATE_HOOK(bits, T, fetch_add, __atomic_fetch_add, MODEL_WRITE)                               \
    UPDATE_HOOK(bits, T, fetch_sub, __atomic_fetch_sub, MODEL_WRITE)                               \
    UPDATE_HOOK(bits, T, fetch_and, __atomic_fetch_and, MODEL_WRITE)                               \
    UPDATE_HOOK(bits, T, fetch_or, __atomic_fetch_or, MODEL_WRITE)                                 \
    UPDATE_HOOK(bits, T, fetch_xor, __atomic_fetch_xor, MODEL_WRITE)                               \
    COMPARE_HOOK(bits, T, strong)                                                                  \
    COMPARE_HOOK(bits, T, weak)
/* NOLINTEND(bugprone-macro-parentheses) */
ATOMIC_HOOKS(8, uint8_t)
ATOMIC_HOOKS(16, uint16_t)
ATOMIC_HOOKS(32, uint32_t)
ATOMIC_HOOKS(64, uint64_t)

HOOK(void __tsan_atomic_thread_fence(int order))
{
    model_fence(true);
    __atomic_thread_fence(order);
}

#define EMPTY_HOOK(name)                                                                           \
    HOOK(void __tsan_##name(void))                                                                 \
    {                                                                                              \
    }
EMPTY_HOOK(init)
EMPTY_HOOK(func_entry)
EMPTY_HOOK(func_exit)
EMPTY_HOOK(vptr_read)
EMPTY_HOOK(vptr_update)
EMPTY_HOOK(atomic_signal_fence)
