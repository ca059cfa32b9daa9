/* Tells PyTorch's own queries of events from the program's, by the functions on the stack. */
#include "torch_allocator.h"

#include "loaded_library.h"
#include "native_frames.h"

#include <stdatomic.h>
#include <string.h>

enum caller { UNDECIDED = 1, POLLER, PROGRAM };

/* Parts of mangled names. The watchdog has had several names. */
static const char *const pollers[] = {
    "20CUDACachingAllocator6Native",       "CachingHostAllocator",
    "16ProcessGroupNCCL8Watchdog",         "16ProcessGroupNCCL15watchdogHandler",
    "16ProcessGroupNCCL15timeoutWatchdog", "16ProcessGroupNCCL16ncclCommWatchdog",
};

static const struct loaded_library *_Atomic c10_cuda, *_Atomic torch_cuda, *_Atomic torch_python;

static enum caller classify(const void *return_address)
{
    /* The allocator can call hooks that are written in Python. Their queries are the program's. */
    if (library_holds(loaded_library("libtorch_python.so", &torch_python), return_address))
        return PROGRAM;
    const char *name = library_caller(c10_cuda, return_address);
    if (!*name)
        name = library_caller(loaded_library("libtorch_cuda.so", &torch_cuda), return_address);
    for (size_t i = 0; i < sizeof pollers / sizeof *pollers; i++)
        if (strstr(name, pollers[i]))
            return POLLER;
    return UNDECIDED;
}

/* A search of libtorch_cuda.so takes milliseconds. One word holds an address and its answer. */
static enum caller classify_once(const void *return_address)
{
    enum { SLOTS = 4093, TRIES = 8, ANSWER_BITS = 2 };
    static _Atomic uint64_t cache[SLOTS];
    const uint64_t address = (uintptr_t)return_address;
    size_t slot = address % SLOTS;
    for (int i = 0; i < TRIES; i++, slot = (slot + 1) % SLOTS) {
        const uint64_t entry = cache[slot];
        if (!entry)
            break;
        if (entry >> ANSWER_BITS == address)
            return (enum caller)(entry & ((1 << ANSWER_BITS) - 1));
    }
    const enum caller answer = classify(return_address);
    cache[slot] = address << ANSWER_BITS | answer;
    return answer;
}

bool torch_is_polling(void)
{
    if (!loaded_library("libc10_cuda.so", &c10_cuda))
        return false;
    void *stack[48];
    const size_t depth = audit_native_frames(stack, sizeof stack / sizeof *stack);
    enum caller caller = UNDECIDED;
    for (size_t i = 0; i < depth && caller == UNDECIDED; i++)
        caller = classify_once(stack[i]);
    return caller == POLLER;
}
