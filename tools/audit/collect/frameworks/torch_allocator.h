/* Traces PyTorch's caching allocator, which splits the driver's large segments into tensors. */
#ifndef WRONGROWS_TORCH_ALLOCATOR_H
#define WRONGROWS_TORCH_ALLOCATOR_H

#include <stdbool.h>
#include <stdint.h>

enum tensor_change {
    TENSOR_MADE,
    TENSOR_RELEASED, /* the program has let go of it */
    TENSOR_REUSABLE  /* its memory may be given out again; record_stream() delays this */
};

struct tensor_event {
    enum tensor_change change;
    int device;
    uint64_t address, size;
    void *stream;     /* the one that it was made on */
    uint64_t pool[2]; /* 0, 0 for the ordinary pool */
    /*
     * torch.compile's graph trees are setting a private pool back to a checkpoint. That releases
     * every tensor in the pool, makes one for each block of the checkpoint, and then releases the
     * blocks that were free. The sizes are rounded up. No byte changes, so a tensor that stays is
     * an earlier graph's output, and not a new one.
     */
    bool rewinding;
};

/*
 * Call it at the entry of each of the driver's allocations, on the calling thread. It attaches to
 * the allocator once, when that is safe. From then on `on_event` is called on the program's
 * threads, under the allocator's lock. Hold no lock when you call this, for it takes the
 * allocator's.
 *
 * Returns NULL if it is attached, if PyTorch has not allocated yet, or if PyTorch uses
 * cudaMallocAsync, which the driver shows. Otherwise it says why tensors cannot be traced, as a
 * clause.
 */
const char *follow_torch_allocator(void (*on_event)(const struct tensor_event *event));

/*
 * Call it inside a query of an event. Is the caller one of PyTorch's two caching allocators, or
 * its watchdog for NCCL? They poll events for their own ends, and the program learns nothing.
 */
bool torch_is_polling(void);

#endif
