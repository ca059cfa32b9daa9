/*
 * The survey's kernels. A probe stands in the node that is changed, and notes how it was launched.
 * It takes no pointer and indexes by no argument, so it is in bounds whichever parameters it gets.
 */
#ifndef WRONGROWS_SURVEY_KERNELS_H
#define WRONGROWS_SURVEY_KERNELS_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The words that the probes write, and then those of their neighbours. */
enum note {
    FUNCTION,
    GRID_X,
    GRID_Y,
    GRID_Z,
    BLOCK_X,
    BLOCK_Y,
    BLOCK_Z,
    CLUSTER_BLOCKS,
    DYNAMIC_SHARED,
    ALL_SHARED,
    ARGUMENT,
    TABLE_HASH,
    THREADS,
    INPUT,
    BEFORE,
    BESIDE,
    AFTER,
    NOTES
};

enum { SMALL_WORDS = 64, LARGE_WORDS = 2048, STATIC_WORDS = 8192 };

enum kernel {
    /* The probes. Each takes (uint32_t argument), and some then a struct of so many words. */
    PLAIN,
    SMALL_TABLE,
    LARGE_TABLE,
    STATIC_SHARED,
    CLUSTER_OF_2,
    CLUSTER_OF_4,

    ADVANCE, /* (to, from, uint32_t value, int rounds): *to = scrambled(*from + value, rounds) */
    HOLD,    /* (struct gate *): waits while the gate is closed, for a few milliseconds at most */
    COLLECT, /* (to, from, int words): moves the words, and leaves zeros */
};

/* In pinned memory. */
struct gate {
    volatile uint32_t closed, reached;
};

/* NULL for a kernel that this toolkit cannot compile. */
const void *kernel_address(enum kernel kernel);

/* Gives the probes their NOTES words of device memory. */
void probes_write_to(uint32_t *words);

/* What ADVANCE computes. It takes time in proportion to `rounds`. */
uint32_t scrambled(uint32_t word, int rounds);

#ifdef __cplusplus
}
#endif

#endif
