/* Notes what the kernels that are traced read and write. */
#include "observer.h"

#include "audit/collect/containers.h"
#include "audit/collect/harvest.h"
#include "model/observe_kernel.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_HELD = 64, STRETCHES = 8 };

/* Only the part that is used takes memory. */
static const struct shadow_room room = {
    .slots = 1 << 16, .chunks = 1 << 15, .bitmaps = 1 << 18, .ring_pages = 1 << 17};

/* Bytes that one block has accessed in one way, and that are not yet in the shadow. */
struct stretch {
    uintptr_t begin, end;
    uint64_t block;
    enum access access;
};

/* A kernel that is running. Its producer, or one that it spins on, may run inside it. */
struct run {
    struct run *outer;
    bool traced;
    uint32_t launch;
    struct stretch stretches[STRETCHES];
    unsigned oldest;
    /* For a programmatic dependent: whether each block has waited, and then each of its threads. */
    bool *waited;
    /* The latest thread's accesses, if it has not waited and another in its block has. */
    const bool *holder;
    size_t held_count;
    struct held_access {
        enum access access;
        uintptr_t address;
        size_t size;
    } held[MAX_HELD];
};

static struct run *run;
static struct shadow_home home;
static struct traced_kernel *kernels; /* by launch */
static size_t kernel_count;

static uint64_t block_number(void)
{
    return ((uint64_t)blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
}

static bool *block_waited(void)
{
    return run->waited + block_number() * (1 + blockDim.x * blockDim.y * blockDim.z);
}

static bool *thread_waited(void)
{
    return block_waited() + 1 + (size_t)(threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x +
           threadIdx.x;
}

static void note(struct stretch bytes)
{
    shadow_touch(home.shadow, run->launch, bytes.block, bytes.access, false, bytes.begin,
                 bytes.end - bytes.begin);
}

static void note_stretches(void)
{
    for (unsigned i = 0; i < STRETCHES; i++) {
        struct stretch *oldest = &run->stretches[(run->oldest + i) % STRETCHES];

        if (oldest->begin)
            note(*oldest);
        *oldest = (struct stretch){0};
    }
}

/* It may be half of a hand-over, so all that came before it must be in the shadow first. */
static void touch_strongly(enum access access, uintptr_t address, size_t size)
{
    note_stretches();
    shadow_touch(home.shadow, run->launch, block_number(), access, access != ACCESS_ATOMIC, address,
                 size);
}

/* Neighbouring threads touch the same or the next bytes, which are cheaper to note together. */
static void touch(enum access access, uintptr_t address, size_t size)
{
    const uint64_t block = block_number();

    for (struct stretch *open = run->stretches; open < run->stretches + STRETCHES; open++) {
        if (address - open->begin <= open->end - open->begin && open->access == access &&
            open->block == block) {
            open->end = address + size > open->end ? address + size : open->end;
            return;
        }
    }

    struct stretch *oldest = &run->stretches[run->oldest++ % STRETCHES];

    note(*oldest);
    *oldest = (struct stretch){address, address + size, block, access};
}

/*
 * One thread may wait for its whole block, with a barrier after it. So once any has, an access
 * counts as early only if its own thread goes on to wait.
 */
static void note_if_early(enum access access, uintptr_t address, size_t size)
{
    if (!*block_waited()) {
        touch(access, address, size);
        return;
    }
    if (*thread_waited())
        return;
    if (run->holder != thread_waited())
        run->held_count = 0;
    run->holder = thread_waited();
    if (run->held_count < MAX_HELD)
        run->held[run->held_count++] = (struct held_access){access, address, size};
}

static void on_wait(void)
{
    if (!run->waited)
        return;
    for (size_t i = 0; run->holder == thread_waited() && i < run->held_count; i++)
        touch(run->held[i].access, run->held[i].address, run->held[i].size);
    run->held_count = 0;
    *block_waited() = *thread_waited() = true;
}

static void on_fence(void)
{
    kernels[run->launch].fenced = true;
}

static void on_grid_barrier(void)
{
    note_stretches();
    shadow_barrier(home.shadow, run->launch, block_number());
}

static void on_access(const void *pointer, size_t size, unsigned how)
{
    const uintptr_t address = (uintptr_t)pointer;
    void (*const note_access)(enum access, uintptr_t, size_t) =
        how & MODEL_VOLATILE ? touch_strongly : touch;

    if (how & (MODEL_VOLATILE | MODEL_ORDERS))
        on_fence();
    if (how & MODEL_SWAPS)
        kernels[run->launch].swaps = true;
    if (how & MODEL_ATOMIC && how & MODEL_WRITE)
        kernels[run->launch].atomics |= how & MODEL_SWAPS      ? ATOMICS_COMBINE | ATOMICS_REPLACE
                                        : how & MODEL_REPLACES ? ATOMICS_REPLACE
                                                               : ATOMICS_COMBINE;
    if (how & (MODEL_WRITE | MODEL_ATOMIC) && run->waited)
        note_if_early(ACCESS_EARLY_WRITE, address, size);
    if (how & MODEL_ATOMIC) {
        touch_strongly(ACCESS_ATOMIC, address, size);
        return;
    }
    if (how & MODEL_WRITE)
        note_access(ACCESS_WRITE, address, size);
    if (how & MODEL_READ)
        note_access(ACCESS_READ, address, size);
    if (how & MODEL_READ && run->waited)
        note_if_early(ACCESS_EARLY_READ, address, size);
}

/* A kernel that is skipped still has an observer, so that it may run on freed memory too. */
static void set_observer(void)
{
    static const struct model_kernel_observer every_access = {.access = on_access,
                                                              .fence = on_fence,
                                                              .grid_barrier = on_grid_barrier,
                                                              .wait = on_wait},
                                              nothing = {0};

    model_kernel_observer = run && run->traced ? &every_access : &nothing;
}

static bool have_room(void)
{
    if (!home.shadow)
        home = audit_host_shadow(room);
    if (!home.shadow)
        audit_stop("there is no memory in which to note what kernels touch");
    return audit_recording() && kernel_count < SHADOW_LAUNCHES && AUDIT_ROOM(kernels, kernel_count);
}

void collector_kernel_starts(const struct work *kernel)
{
    const dim3 grid = kernel->grid, block = kernel->block;
    struct run *outer = run;

    run = model_resize(NULL, sizeof *run);
    *run = (struct run){.outer = outer, .launch = (uint32_t)kernel_count};
    run->traced = kernel->notes.flags & NOTE_TRACED && !model_trapped && have_room();
    set_observer();
    if (!run->traced)
        return;
    if (kernel->notes.flags & NOTE_DEPENDENT)
        run->waited = calloc((size_t)grid.x * grid.y * grid.z, 1 + block.x * block.y * block.z);
    kernels[kernel_count++] = (struct traced_kernel){
        .launch = run->launch,
        .op = kernel->notes.operation,
        .node = kernel->notes.node,
        .partly_traced = kernel->notes.flags & NOTE_DEPENDENT && !run->waited};
}

/* The observer is not given the values that are stored, so a flag is read as its kernel ends. */
static void read_flag(void)
{
    const struct shadow_launch *launch = &home.shadow->launches[run->launch];

    for (int handed_over = 0; handed_over < 2; handed_over++) {
        const uintptr_t address = launch->clashes[handed_over][false][CLASH_FLAG] / 4 * 4;
        uint32_t value;

        if (!address)
            continue;
        memcpy(&value, (const void *)address, sizeof value); /* NOLINT(performance-no-int-to-ptr) */
        shadow_flag_holds(home.shadow, run->launch,
                          value ? value : UINT32_MAX); /* nothing set it */
    }
}

static void leave(bool cut_short)
{
    struct run *outer = run->outer;

    note_stretches();
    if (run->traced && !cut_short)
        read_flag();
    if (run->traced && cut_short)
        kernels[run->launch].partly_traced = true;
    free(run->waited);
    free(run);
    run = outer;
    set_observer();
}

void collector_kernel_ends(void)
{
    leave(model_trapped);
    /* A harvest clears the whole table, so it waits for several kernels, but leaves each room. */
    const struct shadow_use *use = home.layout.use;
    if (kernel_count >= HISTORIES / 4 ||
        (use && (use->word_pages > room.ring_pages / 64 || use->regions > room.slots / 16)))
        collector_harvest();
}

void collector_harvest(void)
{
    if (run || kernel_count == 0)
        return;
    audit_harvest(&home, kernels, kernel_count);
    kernel_count = 0;
}

void collector_last_harvest(void)
{
    while (run)
        leave(true);
    collector_harvest();
}
