/*
 * The allocator tells each of its "trace trackers" of every change. The function that adds a
 * tracker is virtual, and its slot moves between versions, so we find it by its symbol.
 */
#include "torch_allocator.h"

#include "loaded_library.h"
#include "native_frames.h"
#include "std_function.h"
#include "torch_pools.h"

#include <stdatomic.h>
#include <string.h>

#define IN_ALLOCATOR "_ZN3c104cuda20CUDACachingAllocator"
#define IN_NATIVE IN_ALLOCATOR "6Native22NativeCachingAllocator"
#define RECORD_TRACE                                                                               \
    IN_ALLOCATOR                                                                                   \
    "6Native22DeviceCachingAllocator12record_traceE*10TraceEntry6ActionEmmP11CUstream_sta"

static const char unknown_allocator[] = "this version of PyTorch has an allocator that the audit "
                                        "does not know";

enum action {
    ALLOC,
    FREE_REQUESTED,
    FREE_COMPLETED,
    SEGMENT_ALLOC,
    SEGMENT_FREE,
    SEGMENT_MAP,
    SEGMENT_UNMAP,
    SNAPSHOT,
    OUT_OF_MEMORY
};

/* The start of PyTorch's TraceEntry, which is the same from 2.4 to 2.16. */
struct trace_entry {
    int32_t action;
    int8_t device;
    uint64_t address;
    void *context[2];
    void *stream;
    uint64_t size;
};

/* From 2.8. */
struct trace_entry_with_pool {
    struct trace_entry entry;
    struct torch_pool pool;
};

static atomic_bool claimed; /* one thread has begun to attach */
static const char *_Atomic failure;

/* These are set before the tracker is attached. */
static void (*report)(const struct tensor_event *event);
static bool entries_have_pools;
static uintptr_t rewind_start, rewind_size; /* the code of setCheckpointPoolState() */

/* ---- Events */

/*
 * A later version could move the fields and keep the signatures. So the thread that attaches
 * checks its first two entries: a segment, and then a tensor in that segment.
 */
static _Thread_local bool checking_layout;

static bool fits_layout(const struct trace_entry *entry)
{
    static struct trace_entry segment;
    if (entry->action == SEGMENT_ALLOC || entry->action == SEGMENT_MAP) {
        if (!segment.action)
            segment = *entry;
        return true;
    }
    checking_layout = false;
    if (entry->action != ALLOC || !segment.action) /* the driver had no memory to give */
        return true;
    return entry->address == segment.address && entry->size && entry->size <= segment.size &&
           entry->stream == segment.stream && entry->device == segment.device;
}

static bool is_rewinding(void)
{
    void *stack[16];
    const size_t depth = audit_native_frames(stack, sizeof stack / sizeof *stack);
    for (size_t i = 0; i < depth; i++)
        if ((uintptr_t)stack[i] - rewind_start < rewind_size)
            return true;
    return false;
}

static void report_tensor(enum tensor_change change, const struct trace_entry *entry)
{
    const struct torch_pool pool = entries_have_pools
                                       ? ((const struct trace_entry_with_pool *)entry)->pool
                                       : torch_pool_at(entry->address);
    report(&(struct tensor_event){.change = change,
                                  .device = entry->device,
                                  .address = entry->address,
                                  .size = entry->size,
                                  .stream = entry->stream,
                                  .pool = {pool.id[0], pool.id[1]},
                                  .rewinding = (pool.id[0] || pool.id[1]) && is_rewinding()});
}

static bool track(const struct std_function *self, const void *argument)
{
    (void)self;
    const struct trace_entry *entry = argument;
    if (checking_layout && !fits_layout(entry))
        failure = unknown_allocator;
    if (failure)
        return false;

    switch (entry->action) {
    case ALLOC:
        end_torch_allocation();
        report_tensor(TENSOR_MADE, entry);
        break;
    case FREE_REQUESTED:
        report_tensor(TENSOR_RELEASED, entry);
        break;
    case FREE_COMPLETED:
        report_tensor(TENSOR_REUSABLE, entry);
        break;
    case SEGMENT_ALLOC:
    case SEGMENT_MAP:
        if (!entries_have_pools && !note_torch_segment(entry->address, entry->size))
            failure = "the host ran out of memory";
        break;
    case OUT_OF_MEMORY:
        end_torch_allocation();
        break;
    default:
        break;
    }
    return false;
}

/* The tracker has no data to copy or destroy. */
static bool manage_tracker(struct std_function *to, const struct std_function *from,
                           enum function_operation operation)
{
    (void)to, (void)from, (void)operation;
    return false;
}

/* ---- Attaching */

/* The mangled name of a C++ object's class. The word before its first virtual slot leads to it. */
static const char *class_of(const void *object)
{
    const char *const *const *slots = *(const char *const *const *_Atomic const *)object;
    const char *const *type_info = slots[-1];
    return type_info ? type_info[1] : "";
}

/* NULL while the library is still starting. */
static void *current_allocator(const struct loaded_library *library)
{
    static void *_Atomic *_Atomic variable;
    if (!variable) {
        const struct elf_symbol symbol =
            elf_symbol_named(&library->symbols, IN_ALLOCATOR "9allocatorE");
        if (!symbol.name)
            return NULL;
        variable = (void *_Atomic *)(library->base + symbol.address);
    }
    return *variable;
}

/* If so, the allocator has been initialised. Without symbols, any call from its library counts. */
static bool allocator_is_calling(const struct loaded_library *library)
{
    void *stack[64];
    const size_t depth = audit_native_frames(stack, sizeof stack / sizeof *stack);
    const bool has_names = library->readable && !library->symbols.stripped;
    for (size_t i = 0; i < depth; i++)
        if (library_holds(library, stack[i]) &&
            (!has_names || strstr(library_caller(library, stack[i]), "CachingAllocator")))
            return true;
    return false;
}

static const char *attach(const struct loaded_library *library, void *allocator)
{
    const struct elf_symbols *symbols = &library->symbols;
    if (!library->readable)
        return "PyTorch's libc10_cuda.so was replaced or removed after it was loaded";
    if (symbols->stripped)
        return "PyTorch's libc10_cuda.so is stripped of its symbols";

    const struct elf_symbol function =
        elf_symbol_named(symbols, IN_NATIVE "27attachAllocatorTraceTrackerESt8functionIFvRK"
                                            "*10TraceEntryEEE");
    if (!allocator || !function.name)
        return unknown_allocator;
    entries_have_pools = elf_symbol_named(symbols, RECORD_TRACE "St4pairIyyE*").name != NULL;
    if (!entries_have_pools && !(elf_symbol_named(symbols, RECORD_TRACE "St10shared_ptr*").name &&
                                 watch_torch_pools(library, allocator)))
        return unknown_allocator;

    const struct elf_symbol rewind =
        elf_symbol_named(symbols, IN_NATIVE "22setCheckpointPoolStateE*AllocatorStateEE");
    rewind_start = (uintptr_t)library->base + rewind.address;
    rewind_size = rewind.size;

    void (*attach_tracker)(void *allocator, struct std_function *tracker);
    const char *code = library->base + function.address;
    memcpy(&attach_tracker, &code, sizeof code);
    checking_layout = true;
    attach_tracker(allocator, &(struct std_function){.manage = manage_tracker, .invoke = track});
    return NULL;
}

const char *follow_torch_allocator(void (*on_event)(const struct tensor_event *event))
{
    static const struct loaded_library *_Atomic found;
    if (claimed)
        return failure;
    const struct loaded_library *library = loaded_library("libc10_cuda.so", &found);
    if (!library)
        return NULL;

    void *allocator = current_allocator(library);
    if (allocator && strstr(class_of(allocator), "CudaMallocAsyncAllocator"))
        return NULL;
    if (allocator && !strstr(class_of(allocator), "NativeCachingAllocator"))
        return "the program replaced PyTorch's allocator with another";

    /*
     * Attaching takes the lock of each device's allocator. Another thread may hold one of those
     * and be here too, so it must not wait for us.
     */
    if (!allocator_is_calling(library) || atomic_exchange(&claimed, true))
        return failure;
    report = on_event;
    const char *why_not = attach(library, allocator);
    if (why_not)
        failure = why_not;
    return why_not;
}
