/* How a test drives the mock of PyTorch's allocator. Everything is on device 1. */
#ifndef WRONGROWS_MOCK_ALLOCATOR_H
#define WRONGROWS_MOCK_ALLOCATOR_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The program defines this. It stands for the entry of cuMemAlloc. */
void driver_allocates(void);

/* Changes to a pluggable allocator, or else to cudaMallocAsync. */
void mock_use_backend(bool pluggable);

/* The tensor starts a new segment, unless `segment_size` is 0. */
void mock_allocate(size_t address, size_t size, size_t stream, size_t segment_size);
void mock_free_last(void);

void mock_begin_pool(size_t first, size_t second, size_t stream);
/* Returns how many of the pools' filters were never destroyed. */
long mock_end_pools(void);
/* Makes the last tensor again. */
void mock_rewind(void);

void mock_process_events(void (*query)(void));

#ifdef __cplusplus
}
#endif

#endif
