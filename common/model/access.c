/* Checks each access that a kernel makes, and tells the observer and spin.c of it. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE /* for dl_iterate_phdr */
#endif

#include "grid.h"

#include <link.h>
#include <string.h>

const struct model_kernel_observer *model_kernel_observer;

struct window model_windows[WINDOWS];

/* The same, for accesses that are sound and that the observer has to be told of. */
static struct window observed_windows[WINDOWS];

void model_forget_accesses(void)
{
    memset(model_windows, 0, sizeof model_windows);
    memset(observed_windows, 0, sizeof observed_windows);
}

static struct window span(const void *start, size_t size)
{
    return (struct window){(uintptr_t)start, (uintptr_t)start + size};
}

/* Widens a window of one address to the read-only segment that holds it. */
static int find_constants(struct dl_phdr_info *object, size_t size, void *data)
{
    struct window *window = data;

    (void)size;
    for (int i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        const uintptr_t low = object->dlpi_addr + segment->p_vaddr;

        if ((segment->p_type == PT_GNU_RELRO ||
             (segment->p_type == PT_LOAD && !(segment->p_flags & PF_W))) &&
            window->low - low < segment->p_memsz) {
            *window = (struct window){low, low + segment->p_memsz};
            return 1;
        }
    }
    return 0;
}

/* What every thread may read: its arguments, the built-in variables, literals and constants. */
static struct window find_readable(uintptr_t address)
{
    const struct work *work = model_running->block->grid->work;
    const struct window known[] = {
        span(work->from, work->size),    span(&model_on_host, sizeof model_on_host),
        span(&threadIdx, sizeof(uint3)), span(&blockIdx, sizeof(uint3)),
        span(&blockDim, sizeof(uint3)),  span(&gridDim, sizeof(uint3))};
    struct window window = {address, address};

    for (size_t i = 0; i < sizeof known / sizeof *known; i++)
        if (window_holds(known[i], address, 1))
            return known[i];
    dl_iterate_phdr(find_constants, &window);
    return window;
}

__attribute__((noreturn)) static void refuse(uintptr_t address, size_t size, unsigned how)
{
    const struct thread_block *block = model_running->block;
    const char *verb = how & MODEL_WRITE ? "wrote" : "read";
    const struct shared_variable *near = NULL;
    const bool dynamic = window_holds(span(model_dynamic_shared, MAX_SHARED), address, 1);

    for (const struct shared_variable *v = block->shared;
         v && v < block->shared + block->shared_count; v++)
        if (address - v->address < 2 * v->size && (!near || v->address > near->address))
            near = v;
    if (dynamic)
        model_stop(MODEL_FAULT,
                   "%s %s %zu bytes at offset %zu of dynamic shared memory, and its launch gave it "
                   "%zu bytes",
                   model_describe_thread(), verb, size,
                   (size_t)(address - (uintptr_t)model_dynamic_shared),
                   block->grid->work->shared_bytes);
    if (near)
        model_stop(MODEL_FAULT,
                   "%s %s %zu bytes at offset %zu of the shared variable %s (%zu bytes)",
                   model_describe_thread(), verb, size, (size_t)(address - near->address),
                   near->name, near->size);
    model_stop(MODEL_FAULT, "%s %s %zu bytes at %s", model_describe_thread(), verb, size,
               model_describe_address(address));
}

enum space { PRIVATE, SHARED, GLOBAL };

/* Finds the memory that a thread's access is in, or ends the program. */
static enum space locate(uintptr_t address, size_t size, unsigned how, struct window *window)
{
    const struct thread_block *block = model_running->block;

    /* A negative length must not wrap round. */
    if (size > UINTPTR_MAX - address)
        refuse(address, size, how);
    *window = (struct window){model_running->stack, model_running->stack + STACK_SIZE};
    if (window_holds(*window, address, size))
        return PRIVATE;
    for (size_t i = 0; i < block->shared_count; i++) {
        *window = span(model_pointer(block->shared[i].address), block->shared[i].size);
        if (window_holds(*window, address, size))
            return SHARED;
    }

    const struct region *region = model_region(address);

    if (region) {
        const bool observed = model_kernel_observer && region->usable == 0;

        *window = span(model_pointer(region->base), observed ? region->size : region->usable);
    } else if (!(how & MODEL_WRITE)) {
        *window = find_readable(address);
    } else {
        *window = (struct window){0};
    }
    if (window_holds(*window, address, size))
        return region ? GLOBAL : PRIVATE;
    if (block->grid->work->kernel->rewritten)
        refuse(address, size, how);
    return GLOBAL;
}

/* The processor guards allocations, so this has only the variables to guard. */
static void check_host(uintptr_t address)
{
    const struct region *region = model_region(address);

    if (region && region->name && region->device)
        model_stop(MODEL_FAULT,
                   "host code touched device memory, at %s; copy it with cudaMemcpyToSymbol or "
                   "cudaMemcpyFromSymbol",
                   model_describe_address(address));
}

static bool observe(enum space space, uintptr_t address, size_t size, unsigned how)
{
    if (space != GLOBAL || !model_kernel_observer || !model_kernel_observer->access)
        return false;
    model_kernel_observer->access(model_pointer(address), size, how);
    return true;
}

void model_check_access(uintptr_t address, size_t size, unsigned how, struct window *remembered)
{
    if (size == 0)
        return;
    if (!model_running) {
        check_host(address);
        *remembered = (struct window){0, UINTPTR_MAX};
        return;
    }

    struct window *const observed = &observed_windows[remembered - model_windows];
    struct window window = *observed;
    const enum space space =
        window_holds(window, address, size) ? GLOBAL : locate(address, size, how, &window);
    const bool traced = space != PRIVATE && model_trace_access(address, size, how);

    if (observe(space, address, size, how))
        *observed = window;
    else if (!traced)
        *remembered = window;
}

void model_check_signal(const volatile void *pointer, size_t size, unsigned how, uint64_t what)
{
    const uintptr_t address = (uintptr_t)pointer;
    struct window window;

    if (!model_running) {
        check_host(address);
        model_poll_from_host(address, size, how);
        return;
    }
    /* The compiler's guard for a shared variable whose type has a constructor. */
    if ((how & ~MODEL_ORDERS) == (MODEL_READ | MODEL_ATOMIC) && size == 1 && !model_region(address))
        return;

    const enum space space = locate(address, size, how, &window);

    /* Older reductions count on a warp's lanes taking each volatile step together. */
    if (space == SHARED && how & MODEL_VOLATILE)
        model_converge(model_pointer(what), 0);
    if (space != PRIVATE && how & MODEL_READ)
        model_poll_word(address, size, what);
    else if (space != PRIVATE)
        model_trace_access(address, size, how);
    observe(space, address, size, how);
}

void model_atomic(const volatile void *address, size_t size, uint64_t operand)
{
    model_check_signal(address, size, MODEL_READ | MODEL_WRITE | MODEL_ATOMIC, operand);
}

void model_exchange(const volatile void *address, size_t size, uint64_t operand)
{
    model_check_signal(address, size, MODEL_READ | MODEL_WRITE | MODEL_ATOMIC | MODEL_REPLACES,
                       operand);
}

void model_swap(const volatile void *address, size_t size, uint64_t operand)
{
    model_check_signal(address, size, MODEL_READ | MODEL_WRITE | MODEL_ATOMIC | MODEL_SWAPS,
                       operand);
}

void model_fence(bool beyond_block)
{
    if (!model_running)
        return;
    if (beyond_block && model_kernel_observer && model_kernel_observer->fence)
        model_kernel_observer->fence();
    model_poll_pause();
}
