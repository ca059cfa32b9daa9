/* Allocations, copies and memsets. The driver says what these touch, so they need no tracing. */
#ifndef WRONGROWS_AUDIT_DRIVER_MEMORY_H
#define WRONGROWS_AUDIT_DRIVER_MEMORY_H

#include "call.h"

struct driver_allocation {
    uint64_t address, size;
    bool on_host, of_module;
};

/* Calls `found` for each allocation that has not been freed. It must not call the driver. */
void each_allocation(void (*found)(struct driver_allocation allocation));

/* Whether a node's copy has outlived its pinned memory, which the collector must then not read. */
bool lost_pinned_memory(const struct task *task);

/* For a block that a graph's node allocates. */
void note_stream_ordered(uint64_t address);

struct task copy_task(const CUDA_MEMCPY3D *copy);
struct task memset_task(const CUDA_MEMSET_NODE_PARAMS *memset);

#endif
