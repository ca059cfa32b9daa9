/* The kernels that the two mocks know. Each takes (output, input), and handles WORDS words. */
#ifndef WRONGROWS_MOCK_KERNELS_H
#define WRONGROWS_MOCK_KERNELS_H

#include <stdint.h>
#include <string.h>
#include <unistd.h>

enum { WORDS = 256, BYTES = 4 * WORDS };

/* A mock GPU's addresses are the host's. */
static inline uint32_t *words_at(uint64_t address)
{
    return (uint32_t *)(uintptr_t)address; /* NOLINT(performance-no-int-to-ptr) */
}

/* `follow` finds its input through a pointer in memory, and `gather` through an index. */
static inline uint64_t input_of(const char *kernel, uint64_t argument)
{
    if (strcmp(kernel, "follow") == 0)
        memcpy(&argument, words_at(argument), sizeof argument);
    if (strcmp(kernel, "gather") == 0)
        argument += (uint64_t)*words_at(argument) * sizeof(uint32_t);
    return argument;
}

/*
 * `jitter` never gives the same twice, `scale` multiplies by its module's constant, and a kernel of
 * any other name adds one.
 */
static inline void run_kernel(const char *kernel, uint64_t output, uint64_t input, uint32_t factor)
{
    static uint32_t jitters;
    const uint32_t *in = words_at(input_of(kernel, input));
    const uint32_t added =
        strcmp(kernel, "jitter") == 0 ? 1000 * (uint32_t)getpid() + ++jitters : 1;
    for (int i = 0; i < WORDS; i++)
        words_at(output)[i] = strcmp(kernel, "triple") == 0   ? 3 * in[i]
                              : strcmp(kernel, "scale") == 0  ? factor * in[i]
                              : strcmp(kernel, "invert") == 0 ? ~in[i]
                                                              : in[i] + added;
}

#endif
