/* Recordings of a random loop, with graphs and without, in which one chosen value is frozen. */
#ifndef WRONGROWS_TESTS_RANDOM_LOOP_H
#define WRONGROWS_TESTS_RANDOM_LOOP_H

#include <stdbool.h>
#include <stdint.h>

enum { LOOP_MAX_KERNELS = 12 };

/* What changes from step to step in the target kernel, and the fix for freezing it. */
enum loop_value {
    LOOP_SCALAR,  /* an argument; update the node */
    LOOP_MEMBER,  /* a float in a struct; the same */
    LOOP_GRID,    /* the same */
    LOOP_INPUT,   /* the tensor that its input is uploaded to; upload to the captured one */
    LOOP_SKIPPED, /* nothing, but the capture leaves the kernel out; capture it */
    LOOP_SLOT,    /* where it stores, and padding goes to a used slot; send it to a spare one */
    LOOP_VALUES
};

struct random_loop {
    enum loop_value value;
    uint32_t kernels, target; /* "kernel0" and on. Each reads the output of the one before */
    uint32_t steps, warm_ups;
    uint32_t eager_traced;                 /* for how many steps the eager run is traced */
    uint32_t first_change;                 /* the step, from 0, at which the value first changes */
    uint32_t also_reads[LOOP_MAX_KERNELS]; /* a buffer: the upload, or some kernel's output */
    bool padded;                           /* graphs run more rows */
    bool fixed;
    uint32_t rounds_from; /* the step, from 1, from which graphs round otherwise; or 0 */
};

struct random_loop random_loop(uint64_t seed, enum loop_value value);

/* Runs it on hashes that stand for the data, so results differ only if the mistake reaches them. */
const char *random_loop_lines(struct random_loop loop, bool graphed);

#endif
