/* The kernels of delays.cu and their board, once for each of the program's contexts. */
#ifndef WRONGROWS_AUDIT_DELAY_KERNELS_H
#define WRONGROWS_AUDIT_DELAY_KERNELS_H

#include "audit/collect/gpu/call.h"
#include "board.h"

struct delay_kernels {
    CUfunction open_gate, wait_at_gate, hold;
    volatile struct board *board; /* it outlasts the context */
    CUdeviceptr board_on_device;
    struct delay_kernels *next;
};

/* A list of all that have been loaded. */
extern struct delay_kernels *loaded_delay_kernels;

/*
 * Those of the current context, or NULL if they cannot be loaded. Loading waits for the GPU, so ask
 * before the context's first kernel, which might never end.
 */
struct delay_kernels *delay_kernels(void);

#endif
