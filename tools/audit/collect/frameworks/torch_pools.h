/* Which private pool an address belongs to, for PyTorch before 2.8, whose events do not say. */
#ifndef WRONGROWS_TORCH_POOLS_H
#define WRONGROWS_TORCH_POOLS_H

#include "loaded_library.h"

struct torch_pool {
    uint64_t id[2]; /* 0, 0 for the ordinary pool */
};

/* Call it once. `allocator` is libc10_cuda.so's NativeCachingAllocator. False if it cannot. */
bool watch_torch_pools(const struct loaded_library *library, void *allocator);

/* The allocator took memory from the driver, on this thread. False if there is no room to note it.
 */
bool note_torch_segment(uint64_t address, uint64_t size);

/* This thread's allocation has succeeded or failed. */
void end_torch_allocation(void);

struct torch_pool torch_pool_at(uint64_t address);

#endif
