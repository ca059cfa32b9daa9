/* What the Sanitizer API makes every kernel call at each access to global memory. */
#include <sanitizer_patching.h>

#include "audit/collect/shadow.h"

#define PATCH extern "C" __device__ __noinline__ SanitizerPatchResult

/* A graph's nodes share their data, and only the grid's id tells them apart. */
static __device__ __forceinline__ uint32_t this_launch(void)
{
    uint64_t grid_id;
    asm("mov.u64 %0, %%gridid;" : "=l"(grid_id));
    return grid_id % SHADOW_LAUNCHES;
}

static __device__ __forceinline__ bool is_early(const struct shadow *shadow, uint64_t pc)
{
    const struct shadow_launch *launch = &shadow->launches[this_launch()];
    return pc < launch->early_end && pc >= launch->early_begin;
}

/* The API says this itself only from 13.5 on, so the machine code is asked for every release. */
static __device__ __forceinline__ bool is_volatile(const struct shadow *shadow, uint64_t pc)
{
    const struct shadow_launch *launch = &shadow->launches[this_launch()];
    const uint64_t offset = pc - launch->volatile_code.begin;
    const uint32_t *bits = launch->volatile_code.bits;
    return offset < launch->volatile_code.size && bits &&
           bits[offset / 16 / 32] >> offset / 16 % 32 & 1;
}

/* The 4 bytes that the program is about to touch. No flag is wider. */
static __device__ __forceinline__ uint32_t flag_at(uint64_t address, uint32_t size)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    return size > 4 ? UINT32_MAX : *reinterpret_cast<const volatile uint32_t *>(address / 4 * 4);
}

/*
 * Neighbouring lanes of a warp mostly touch neighbouring bytes. The first lane of each such run
 * gets the run's end, and the others get their own `begin`. Whole granules then need no bitmap.
 */
static __device__ __forceinline__ uint64_t end_of_run(uint64_t pc, uint64_t begin, uint64_t end)
{
    uint32_t lane;
    asm("mov.u32 %0, %%laneid;" : "=r"(lane));
    const uint32_t active = __activemask();
    const bool same_instruction = __shfl_up_sync(active, (uint32_t)pc, 1) == (uint32_t)pc;
    const bool adjoins = __shfl_up_sync(active, end, 1) == begin;
    const bool continues = active << 1 >> lane & 1 && same_instruction && adjoins;
    const uint32_t followers = __ballot_sync(active, continues) >> lane >> 1;
    const uint64_t last_end = __shfl_sync(active, end, (int)lane + __ffs((int)~followers) - 1);
    return continues ? begin : last_end;
}

/*
 * A patch has 24 registers, and all that it saves goes through memory, for every thread at every
 * access. So the two long ways are functions of their own, which only some threads call.
 */
#define OUT_OF_LINE static __device__ __noinline__

OUT_OF_LINE void note_run(const struct shadow *shadow, enum access access, uint64_t begin,
                          uint64_t end)
{
    shadow_note(shadow, this_launch(), access, begin, end);
}

OUT_OF_LINE void note_and_compare(const struct shadow *shadow, uint64_t pc, enum access access,
                                  uint64_t address, uint32_t size)
{
    const struct shadow_span span = {address, address + size,
                                     end_of_run(pc, address, address + size)};
    const uint32_t block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    const struct shadow_access ours = {this_launch(), shadow_tag(block), access,
                                       is_volatile(shadow, pc)};
    if (shadow_touch_span(shadow, ours, is_early(shadow, pc), span))
        shadow_flag_holds(shadow, ours.launch, flag_at(address, size));
}

/* `data` is the shadow, or NULL in a launch that is skipped. */
static __device__ __forceinline__ SanitizerPatchResult note(void *data, uint64_t pc,
                                                            enum access access, uint64_t address,
                                                            uint32_t size)
{
    const struct shadow *shadow = static_cast<const struct shadow *>(data);
    if (!shadow || !address || !size)
        return SANITIZER_PATCH_SUCCESS;
    if (!shadow->launches[this_launch()].footprint_only) {
        note_and_compare(shadow, pc, access, address, size);
        return SANITIZER_PATCH_SUCCESS;
    }
    const uint64_t end = end_of_run(pc, address, address + size);
    if (end > address)
        note_run(shadow, access, address, end);
    return SANITIZER_PATCH_SUCCESS;
}

/* The same for the bytes from `address` on whose bits are set in `mask`, of which there are 32. */
OUT_OF_LINE SanitizerPatchResult note_masked(void *data, uint64_t pc, enum access access,
                                             uint64_t address, uint64_t mask)
{
    while (mask) {
        const int first = __ffsll((long long)mask) - 1;
        const uint64_t gaps = ~(mask >> first);
        const int length = __ffsll((long long)gaps) - 1;
        note(data, pc, access, address + first, length);
        mask = mask >> (first + length) << (first + length);
    }
    return SANITIZER_PATCH_SUCCESS;
}

/* The API has this flag from 13.4 on, for an atomic whose result is not returned. */
enum { WRITE_ONLY_ATOMIC = 1 << 8 };

/* For a read, `detail` may point to a mask of the bytes that are used: a wide load can skip some.
 */
PATCH on_access(void *data, uint64_t pc, void *address, uint32_t size, uint32_t flags,
                const void *detail)
{
    const bool reads = flags & (SANITIZER_MEMORY_DEVICE_FLAG_READ | +WRITE_ONLY_ATOMIC);
    const bool writes = flags & (SANITIZER_MEMORY_DEVICE_FLAG_WRITE | +WRITE_ONLY_ATOMIC);
    if (!data || !address || flags & SANITIZER_MEMORY_DEVICE_FLAG_PREFETCH || !(reads || writes))
        return SANITIZER_PATCH_SUCCESS;
    const enum access change = reads ? ACCESS_ATOMIC : ACCESS_WRITE;
    const uint64_t all = (UINT64_C(1) << size) - 1; /* an access has at most 32 bytes */
    const uint64_t used = !writes && detail ? all & *static_cast<const uint32_t *>(detail) : all;
    const enum access access = writes ? change : ACCESS_READ;
    return used && used != all ? note_masked(data, pc, access, (uint64_t)address, used)
                               : note(data, pc, access, (uint64_t)address, size);
}

#if PASSES_ZERO_FILL
/* The last `zeroed` bytes are filled in, and not read. */
PATCH on_async_load(void *data, uint64_t pc, void *from, uint32_t, uint32_t size, uint32_t zeroed)
{
    return note(data, pc, ACCESS_READ, (uint64_t)from, zeroed < size ? size - zeroed : 0);
}
#else
PATCH on_async_load(void *data, uint64_t pc, void *from, uint32_t, uint32_t size)
{
    return note(data, pc, ACCESS_READ, (uint64_t)from, size);
}
#endif

/* Bulk copies count in units of 16 bytes. The upper half of that argument may hold a mask. */
PATCH on_bulk_load(void *data, uint64_t pc, uint64_t from, uint32_t, uint32_t, uint32_t units,
                   uint32_t)
{
    return note(data, pc, ACCESS_READ, from, 16 * (units & 0xffff));
}

#if PASSES_STORE_MASK
/* The mask says which bytes of each unit are stored. */
PATCH on_bulk_store(void *data, uint64_t pc, uint64_t to, uint32_t, uint32_t units, uint32_t masked)
{
    if (!masked)
        return note(data, pc, ACCESS_WRITE, to, 16 * (units & 0xffff));
    for (uint64_t i = 0; i < (units & 0xffff); i++)
        note_masked(data, pc, ACCESS_WRITE, to + 16 * i, units >> 16);
    return SANITIZER_PATCH_SUCCESS;
}
#else
PATCH on_bulk_store(void *data, uint64_t pc, uint64_t to, uint32_t, uint32_t units)
{
    return note(data, pc, ACCESS_WRITE, to, 16 * (units & 0xffff));
}
#endif

PATCH on_bulk_reduction(void *data, uint64_t pc, uint64_t to, uint32_t, uint32_t units)
{
    return note(data, pc, ACCESS_ATOMIC, to, 16 * units);
}

/* Of the modes, 0 loads a box and 1 does so for a convolution. The rest gather rows. */
PATCH on_map_load(void *data, uint64_t pc, const uint64_t *map, uint32_t, uint32_t, int32_t x0,
                  int32_t x1, int32_t x2, int32_t x3, int32_t x4, uint32_t, uint32_t, uint32_t,
                  uint32_t mode)
{
    const struct shadow *shadow = static_cast<const struct shadow *>(data);
    const int32_t coordinates[MAP_RANK] = {x0, x1, x2, x3, x4};
    if (shadow)
        shadow_load_through_map(shadow, this_launch(), is_early(shadow, pc), map, coordinates,
                                mode > 1);
    return SANITIZER_PATCH_SUCCESS;
}
