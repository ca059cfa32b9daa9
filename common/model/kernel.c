/*
 * Runs a kernel's grid. CUDA promises no order among blocks, nor among a block's threads between
 * barriers. So each thread runs until it ends or has to wait, and each block until none of its
 * threads can go on. A kernel that never waits runs on one fibre, as a loop of plain calls.
 */
#include "grid.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

uint3 threadIdx, blockIdx, blockDim, gridDim;
bool model_on_host = true;
_Thread_local struct fibre *model_running;

static struct grid *innermost;
static unsigned waiting_threads;

static unsigned number_of(uint3 thread)
{
    return (thread.z * blockDim.y + thread.y) * blockDim.x + thread.x;
}

unsigned model_thread_number(void)
{
    return number_of(threadIdx);
}

void model_set_running(struct fibre *fibre)
{
    model_running = fibre;
    model_on_host = !fibre;
}

const char *model_describe_thread(void)
{
    static char text[256];

    snprintf(text, sizeof text, "kernel %.120s, in block (%u,%u,%u) thread (%u,%u,%u),",
             innermost->work->name, blockIdx.x, blockIdx.y, blockIdx.z, threadIdx.x, threadIdx.y,
             threadIdx.z);
    return text;
}

/* Makes `block` the grid's next one. False if all have started. */
static bool start_block(struct thread_block *block)
{
    static uint64_t serial;
    struct grid *grid = block->grid;

    grid->stalls = grid->polls = 0;
    if (grid->unstarted == 0)
        return false;
    grid->unstarted--;
    blockIdx = block->index = model_take_index(&grid->block_order, gridDim);
    block->serial = ++serial;
    block->order = grid->thread_order + model_choose_first(grid->threads);
    block->cursor = (struct model_cursor){block->order, block->order + grid->threads};
    model_reset_shared(block);
    return true;
}

static void run_fibre(void)
{
    for (struct fibre *const self = model_running;;) {
        struct thread_block *block = self->block;
        const struct work *work = block->grid->work;

        do
            work->kernel->threads(work->kernel->function, work->from, &block->cursor, &threadIdx);
        while (block->waiting_count == 0 && start_block(block));
        model_return_fibre(self);
        model_switch(self->context, block->grid->scheduler);
    }
}

void model_park(enum thread_state state)
{
    struct fibre *const self = model_running;
    struct thread_block *block = self->block;
    const uint3 thread = threadIdx;

    self->state = state;
    block->waiting[number_of(thread)] = self;
    block->waiting_count++;
    waiting_threads++;
    model_switch(self->context, block->grid->scheduler);
    waiting_threads--;
    block->waiting_count--;
    block->waiting[number_of(thread)] = NULL;
    threadIdx = thread;
}

static void resume(struct thread_block *block, struct fibre *fibre)
{
    fibre->block = block;
    model_set_running(fibre);
    model_switch(block->grid->scheduler, fibre->context);
    model_set_running(NULL);
}

static unsigned count_in(const struct thread_block *block, enum thread_state state)
{
    unsigned count = 0;

    for (unsigned i = 0; i < block->grid->threads; i++)
        count += block->waiting[i] && block->waiting[i]->state == state;
    return count;
}

/* Runs each thread that can go on. False if there was none. */
static bool run_threads(struct thread_block *block)
{
    bool ran = false;

    for (; block->cursor.next < block->cursor.end && !model_trapped; ran = true)
        resume(block, model_take_fibre(run_fibre));
    for (unsigned i = 0; i < block->grid->threads && block->waiting_count && !model_trapped; i++) {
        struct fibre *fibre = block->waiting[number_of(block->order[i])];

        if (fibre && fibre->state == READY) {
            resume(block, fibre);
            ran = true;
        }
    }
    return ran;
}

static bool run_block(struct thread_block *block)
{
    bool ran = false;

    blockIdx = block->index;
    model_load_shared(block);
    while (!model_trapped &&
           (run_threads(block) || model_release_barriers(block) || model_wake_spinners(block)))
        ran = true;
    if (!model_trapped && count_in(block, SPINNING) == 0 &&
        count_in(block, AT_GRID) < block->waiting_count)
        model_report_divergence(block);
    return ran;
}

/* Gives each block a turn, and frees those that have finished. False if none could go on. */
static bool run_blocks(struct grid *grid)
{
    bool ran = false;

    for (struct thread_block **link = &grid->blocks; *link;) {
        struct thread_block *block = *link;

        ran |= run_block(block);
        if (block->waiting_count > 0 && !model_trapped) {
            link = &block->next;
            continue;
        }
        *link = block->next;
        model_free_shared(block);
        free(block);
    }
    return ran;
}

/* Starts blocks beside those that wait, while there is room. False if there was none. */
static bool add_blocks(struct grid *grid)
{
    const size_t size = sizeof(struct thread_block) + grid->threads * sizeof(struct fibre *);
    bool added = false;

    for (; grid->unstarted > 0 && !model_trapped; added = true) {
        if (grid->blocks && waiting_threads + grid->threads > MAX_WAITING)
            break;

        struct thread_block *block = memset(model_resize(NULL, size), 0, size);

        block->grid = grid;
        block->next = grid->blocks;
        grid->blocks = block;
        model_load_shared(block);
        start_block(block);
        run_block(block);
    }
    return added;
}

static bool release_grid_barrier(struct grid *grid)
{
    for (const struct thread_block *block = grid->blocks; block; block = block->next)
        if (count_in(block, AT_GRID) < block->waiting_count)
            return false;
    if (grid->blocks && grid->unstarted > 0)
        model_stop(MODEL_LIMIT,
                   "kernel %s synchronises its grid, and the CPU model holds only %d "
                   "threads at once",
                   grid->work->name, MAX_WAITING);
    for (struct thread_block *block = grid->blocks; block; block = block->next)
        for (unsigned i = 0; i < grid->threads; i++)
            if (block->waiting[i])
                block->waiting[i]->state = READY;
    return true;
}

static void enter(struct grid *grid)
{
    innermost = grid;
    model_forget_accesses();
    if (!grid)
        return;
    /* A host function that ran in between has closed it. */
    model_open_device();
    gridDim = (uint3){grid->work->grid.x, grid->work->grid.y, grid->work->grid.z};
    blockDim = (uint3){grid->work->block.x, grid->work->block.y, grid->work->block.z};
}

/* Runs other work on the device from inside this grid. */
static bool run_inside(struct grid *grid, bool (*run)(void))
{
    model_load_shared(NULL);
    model_forget_accesses();

    const bool ran = run();

    enter(grid);
    return ran;
}

void model_run_grid(const struct work *kernel)
{
    struct grid grid = {.work = kernel, .outer = innermost, .scheduler = model_new_context()};

    enter(&grid);
    model_check_abandoned_waits(NULL);
    grid.threads = blockDim.x * blockDim.y * blockDim.z;
    grid.unstarted = (uint64_t)gridDim.x * gridDim.y * gridDim.z;
    grid.block_order = model_choose_order(grid.unstarted);
    grid.thread_order = model_resize(NULL, 2 * sizeof(uint3) * grid.threads);

    struct order threads = model_choose_order(grid.threads);

    for (unsigned i = 0; i < grid.threads; i++)
        grid.thread_order[i] = grid.thread_order[grid.threads + i] =
            model_take_index(&threads, blockDim);

    add_blocks(&grid);
    while (grid.blocks || (grid.unstarted > 0 && !model_trapped))
        if (!run_blocks(&grid) && !add_blocks(&grid) && !release_grid_barrier(&grid) &&
            !run_inside(&grid, model_run_other))
            model_stall(&grid);
    model_check_abandoned_waits(&grid);
    free(grid.thread_order);
    free(grid.scheduler);
    enter(grid.outer);
}

static bool run_producer(void)
{
    model_run_producer();
    return true;
}

void model_wait_for_producer(void)
{
    struct fibre *const self = model_running;
    const uint3 thread = threadIdx;

    if (!self)
        return;
    if (model_kernel_observer && model_kernel_observer->wait)
        model_kernel_observer->wait();
    if (self->block->grid->has_waited)
        return;
    self->block->grid->has_waited = true;
    model_set_running(NULL);
    run_inside(self->block->grid, run_producer);
    model_load_shared(self->block);
    model_set_running(self);
    blockIdx = self->block->index;
    threadIdx = thread;
    if (model_trapped)
        model_trap(model_trapped);
}

void model_trap(cudaError_t error)
{
    if (!model_running)
        abort();
    model_trapped = error;
    model_switch(model_running->context, model_running->block->grid->scheduler);
    abort();
}

long long model_clock(void)
{
    static long long cycles;

    return cycles += 1000;
}

clock_t model_either_clock(void)
{
    return model_on_host ? clock() : (clock_t)model_clock();
}
