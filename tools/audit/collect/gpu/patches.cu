/* What the Sanitizer API makes every kernel call at each access to global memory. */
#include <sanitizer_patching.h>

#include "audit/collect/shadow.h"

#define PATCH extern "C" __device__ __noinline__ SanitizerPatchResult

/* `data` is the shadow, or NULL in a launch that is not being looked at. */
static __device__ __forceinline__ SanitizerPatchResult note(void *data, uint64_t pc,
                                                            enum access access, uint64_t address,
                                                            uint32_t size)
{
    if (!data || !address)
        return SANITIZER_PATCH_SUCCESS;
    struct shadow *shadow = static_cast<struct shadow *>(data);
    /* A graph's nodes share their data, and only the grid's id tells them apart. */
    uint64_t grid_id;
    asm("mov.u64 %0, %%gridid;" : "=l"(grid_id));
    const uint32_t launch = grid_id % SHADOW_LAUNCHES;
    const uint32_t block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    shadow_touch(shadow, launch, block, access, address, size);
    if (access == ACCESS_READ && pc < shadow->launches[launch].early_end &&
        pc >= shadow->launches[launch].early_begin)
        shadow_touch(shadow, launch, block, ACCESS_EARLY_READ, address, size);
    return SANITIZER_PATCH_SUCCESS;
}

PATCH on_access(void *data, uint64_t pc, void *address, uint32_t size, uint32_t flags, const void *)
{
    const bool reads = flags & SANITIZER_MEMORY_DEVICE_FLAG_READ;
    const bool writes = flags & SANITIZER_MEMORY_DEVICE_FLAG_WRITE;
    if (flags & SANITIZER_MEMORY_DEVICE_FLAG_PREFETCH || !(reads || writes))
        return SANITIZER_PATCH_SUCCESS;
    const enum access change = reads ? ACCESS_ATOMIC : ACCESS_WRITE;
    return note(data, pc, writes ? change : ACCESS_READ, (uint64_t)address, size);
}

PATCH on_async_load(void *data, uint64_t pc, void *from, uint32_t, uint32_t size)
{
    return note(data, pc, ACCESS_READ, (uint64_t)from, size);
}

/* Bulk copies count in units of 16 bytes. */
PATCH on_bulk_load(void *data, uint64_t pc, uint64_t from, uint32_t, uint32_t, uint32_t units,
                   uint32_t)
{
    return note(data, pc, ACCESS_READ, from, 16 * (units & 0xffff));
}

PATCH on_bulk_store(void *data, uint64_t pc, uint64_t to, uint32_t, uint32_t units)
{
    return note(data, pc, ACCESS_WRITE, to, 16 * units);
}

PATCH on_bulk_reduction(void *data, uint64_t pc, uint64_t to, uint32_t, uint32_t units)
{
    return note(data, pc, ACCESS_ATOMIC, to, 16 * units);
}
