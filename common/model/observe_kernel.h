/*
 * Watching what kernels do. threadIdx and blockIdx, in kernel.h, name the thread. Blocks can take
 * turns, and one kernel can run inside another's wait.
 */
#ifndef WRONGROWS_MODEL_OBSERVE_KERNEL_H
#define WRONGROWS_MODEL_OBSERVE_KERNEL_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
    MODEL_READ = 1,
    MODEL_WRITE = 2,
    MODEL_ATOMIC = 4,
    MODEL_VOLATILE = 8,
    MODEL_SWAPS = 16,   /* an atomic that is a compare-and-swap */
    MODEL_ORDERS = 32,  /* an atomic that acquires or releases */
    MODEL_REPLACES = 64 /* an atomic exchange or store */
};

/* Any member may be null. */
struct model_kernel_observer {
    /* Comes before each access to device memory, pinned memory or a __device__ variable. */
    void (*access)(const void *address, size_t size, unsigned how);
    /* A fence that other blocks can rely on. */
    void (*fence)(void);
    /* A thread arrives at a barrier for the whole grid. */
    void (*grid_barrier)(void);
    /* cudaGridDependencySynchronize, before the producer runs. */
    void (*wait)(void);
};

/* Set it between kernels. While it is set, a use of freed memory is the observer's to report. */
extern const struct model_kernel_observer *model_kernel_observer;

#ifdef __cplusplus
}
#endif

#endif
