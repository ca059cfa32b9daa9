/*
 * A capture or a graph tree calls beginAllocateToPool(device, pool, filter). From then on, each
 * allocation asks the filter about its stream, and goes to that pool if the answer is yes. We wrap
 * the filter, and so learn the pool of the allocation that this thread is making. If it takes a
 * new segment, that segment belongs to the pool until it goes back to the driver.
 */
#include "torch_pools.h"

#include "std_function.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

static _Thread_local struct torch_pool chosen_pool;

/* ---- The filter */

struct wrapped_filter {
    struct std_function filter;
    struct torch_pool pool;
    atomic_int users; /* copies of our function share it */
};

static bool ask_filter(const struct std_function *self, const void *stream)
{
    const struct wrapped_filter *wrapped = self->data[0];
    const bool accepted = wrapped->filter.invoke(&wrapped->filter, stream);
    chosen_pool = accepted ? wrapped->pool : (struct torch_pool){0};
    return accepted;
}

static bool manage_filter(struct std_function *to, const struct std_function *from,
                          enum function_operation operation)
{
    struct wrapped_filter *wrapped = from->data[0];
    if (operation == FUNCTION_COPY) {
        wrapped->users++;
        to->data[0] = wrapped;
    } else if (operation != FUNCTION_DESTROY) {
        wrapped->filter.manage(to, &wrapped->filter, operation);
    } else if (--wrapped->users == 0) {
        wrapped->filter.manage(&wrapped->filter, &wrapped->filter, FUNCTION_DESTROY);
        free(wrapped);
    }
    return false;
}

typedef void begin_function(void *allocator, int8_t device, struct torch_pool pool,
                            struct std_function *filter);
static begin_function *torch_begin;

/* The caller destroys `filter`, even if PyTorch throws. */
static void begin_allocate_to_pool(void *allocator, int8_t device, struct torch_pool pool,
                                   struct std_function *filter)
{
    struct wrapped_filter *wrapped = filter->manage ? malloc(sizeof *wrapped) : NULL;
    if (wrapped) {
        *wrapped = (struct wrapped_filter){*filter, pool, 1};
        *filter = (struct std_function){{wrapped}, manage_filter, ask_filter};
    }
    torch_begin(allocator, device, pool, filter);
}

/* The allocator's table of virtual functions is read-only, so we give it a changed copy. */
bool watch_torch_pools(const struct loaded_library *library, void *allocator)
{
    const struct elf_symbol table =
        elf_symbol_named(&library->symbols, "_ZTVN3c104cuda*6Native22NativeCachingAllocatorE");
    const struct elf_symbol begin = elf_symbol_named(
        &library->symbols, "_ZN3c104cuda*22NativeCachingAllocator19beginAllocateToPool"
                           "EaSt4pairIyyESt8functionIFbP11CUstream_stEE");
    if (!table.name || !begin.name)
        return false;
    char *_Atomic *table_in_use = allocator;
    const uintptr_t first_slot =
        (uintptr_t)*table_in_use - (uintptr_t)library->base - table.address;
    begin_function **copy = first_slot < table.size ? malloc(table.size) : NULL;
    if (!copy)
        return false;

    memcpy(copy, library->base + table.address, table.size);
    for (size_t i = 0; i < table.size / sizeof *copy; i++) {
        if ((uintptr_t)copy[i] == (uintptr_t)library->base + begin.address) {
            torch_begin = copy[i];
            copy[i] = begin_allocate_to_pool;
            *table_in_use = (char *)copy + first_slot;
            return true;
        }
    }
    free(copy);
    return false;
}

/* ---- The segments */

/*
 * The newest segment that holds an address decides its pool, so frees need no notice. A segment
 * of the ordinary pool is listed only where it hides an older one.
 */
static struct pool_segment {
    uint64_t start, end;
    struct torch_pool pool;
} * segments;
static size_t segment_count;
static pthread_mutex_t segments_lock = PTHREAD_MUTEX_INITIALIZER;

bool note_torch_segment(uint64_t address, uint64_t size)
{
    const struct pool_segment fresh = {address, address + size, chosen_pool};
    bool needed = fresh.pool.id[0] || fresh.pool.id[1];
    pthread_mutex_lock(&segments_lock);
    size_t kept = 0;
    for (size_t i = 0; i < segment_count; i++) {
        const struct pool_segment old = segments[i];
        if (fresh.start <= old.start && old.end <= fresh.end)
            continue;
        needed |= old.start < fresh.end && fresh.start < old.end;
        segments[kept++] = old;
    }
    segment_count = kept;
    struct pool_segment *grown = needed ? realloc(segments, (kept + 1) * sizeof *segments) : NULL;
    if (grown) {
        segments = grown;
        segments[segment_count++] = fresh;
    }
    pthread_mutex_unlock(&segments_lock);
    return grown || !needed;
}

void end_torch_allocation(void)
{
    chosen_pool = (struct torch_pool){0};
}

struct torch_pool torch_pool_at(uint64_t address)
{
    struct torch_pool pool = {0};
    pthread_mutex_lock(&segments_lock);
    for (size_t i = segment_count; i-- > 0;) {
        if (segments[i].start <= address && address < segments[i].end) {
            pool = segments[i].pool;
            break;
        }
    }
    pthread_mutex_unlock(&segments_lock);
    return pool;
}
