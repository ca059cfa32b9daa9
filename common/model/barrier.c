/*
 * Barriers, and the warp's shuffles, votes and reductions. A thread parks with its value. Once no
 * thread of the block can run, any that is not parked has ended, and nothing waits for it.
 */
#include "grid.h"
#include "observe_kernel.h"

static int64_t arrive(enum thread_state state, struct arrival arrival)
{
    if (!model_running)
        model_stop(MODEL_FAULT, "host code called a barrier or a warp intrinsic");
    model_running->arrival = arrival;
    model_park(state);
    return model_running->result;
}

int64_t model_block_barrier(enum model_collective how, int64_t value, const char *file, int line)
{
    return arrive(AT_BLOCK, (struct arrival){how, 0, value, 0, file, line});
}

int64_t model_warp_barrier(enum model_collective how, unsigned mask, int64_t value, int source,
                           const char *file, int line)
{
    if (model_running && !(mask >> model_thread_number() % WARP & 1))
        model_stop(MODEL_FAULT, "%s:%d: %s is not in its own mask, %#x", file, line,
                   model_describe_thread(), mask);
    return arrive(AT_WARP, (struct arrival){how, mask, value, source, file, line});
}

unsigned model_converge(const void *file, int line)
{
    return (unsigned)arrive(CONVERGING, (struct arrival){MODEL_BALLOT, 0, 1, 0, file, line});
}

void model_grid_barrier(void)
{
    model_fence(true);
    if (model_kernel_observer && model_kernel_observer->grid_barrier)
        model_kernel_observer->grid_barrier();
    arrive(AT_GRID, (struct arrival){0});
}

static int64_t combine(enum model_collective how, int64_t total, int64_t value)
{
    switch (how) {
    case MODEL_MIN:
        return value < total ? value : total;
    case MODEL_MAX:
        return value > total ? value : total;
    case MODEL_AND:
        return total & value;
    case MODEL_OR:
    case MODEL_BALLOT:
        return total | value;
    case MODEL_XOR:
        return total ^ value;
    case MODEL_ADD:
        return total + value;
    default:
        return 0;
    }
}

static int64_t exchange(struct fibre *const *lanes, unsigned group, const struct arrival *own)
{
    int64_t equal = 0;

    /* CUDA leaves the value of a lane that takes no part undefined. */
    if (own->how == MODEL_SHUFFLE)
        return group >> own->source & 1 ? lanes[own->source]->arrival.value
                                        : (int64_t)(UINT64_MAX / 0xff * MODEL_FRESH_BYTE);
    for (unsigned rest = group; rest; rest &= rest - 1)
        if (lanes[__builtin_ctz(rest)]->arrival.value == own->value)
            equal |= rest & -rest;
    return equal;
}

static void release_lanes(struct fibre *const *lanes, unsigned group)
{
    const enum model_collective how = lanes[__builtin_ctz(group)]->arrival.how;
    int64_t total = 0;

    for (unsigned rest = group; rest; rest &= rest - 1) {
        int64_t value = lanes[__builtin_ctz(rest)]->arrival.value;

        if (how == MODEL_BALLOT)
            value = value ? rest & -rest : 0;
        total = rest == group ? value : combine(how, total, value);
    }
    for (unsigned rest = group; rest; rest &= rest - 1) {
        struct fibre *lane = lanes[__builtin_ctz(rest)];
        const bool personal = how == MODEL_SHUFFLE || how == MODEL_MATCH;

        lane->result = personal ? exchange(lanes, group, &lane->arrival) : total;
        lane->state = READY;
    }
}

/* Lanes may meet from different lines, as CUDA allows since sm_70. */
static bool meet(const struct fibre *a, const struct fibre *b)
{
    if (a->state != b->state)
        return false;
    if (a->state == CONVERGING)
        return a->arrival.file == b->arrival.file && a->arrival.line == b->arrival.line;
    return a->arrival.how == b->arrival.how && a->arrival.mask == b->arrival.mask;
}

static bool release_warp(struct fibre *const *lanes, unsigned count, enum thread_state state)
{
    unsigned alive = 0, left = 0;
    bool released = false;

    for (unsigned i = 0; i < count; i++) {
        alive |= (unsigned)(lanes[i] != NULL) << i;
        left |= (unsigned)(lanes[i] && lanes[i]->state == state) << i;
    }
    while (left) {
        const struct fibre *first = lanes[__builtin_ctz(left)];
        unsigned group = 0;

        for (unsigned rest = left; rest; rest &= rest - 1)
            if (meet(first, lanes[__builtin_ctz(rest)]))
                group |= rest & -rest;
        left &= ~group;
        if ((first->arrival.mask & alive & ~group) == 0) {
            release_lanes(lanes, group);
            released = true;
        }
    }
    return released;
}

/* One header can have several names, so only the line tells two barriers apart. */
static bool release_block(struct thread_block *block)
{
    const struct arrival *first = NULL;
    int64_t total = 0;

    for (unsigned i = 0; i < block->grid->threads; i++) {
        const struct fibre *thread = block->waiting[i];

        if (!thread)
            continue;
        if (thread->state != AT_BLOCK || (first && thread->arrival.line != first->line))
            return false;
        total = first ? combine(first->how, total, thread->arrival.value) : thread->arrival.value;
        first = &thread->arrival;
    }
    for (unsigned i = 0; i < block->grid->threads; i++)
        if (block->waiting[i]) {
            block->waiting[i]->result = total;
            block->waiting[i]->state = READY;
        }
    return true;
}

bool model_release_barriers(struct thread_block *block)
{
    const unsigned threads = block->grid->threads;
    bool released = false;

    if (block->waiting_count == 0)
        return false;
    if (release_block(block))
        return true;
    for (unsigned first = 0; first < threads; first += WARP) {
        const unsigned count = threads - first < WARP ? threads - first : WARP;

        released |= release_warp(&block->waiting[first], count, AT_WARP) ||
                    release_warp(&block->waiting[first], count, CONVERGING);
    }
    return released;
}

static bool same_wait(const struct fibre *a, const struct fibre *b)
{
    return meet(a, b) && (a->state != AT_BLOCK || a->arrival.line == b->arrival.line);
}

static const char *location(const struct fibre *thread)
{
    return thread->state == AT_GRID ? "a grid barrier" : thread->arrival.file;
}

void model_report_divergence(const struct thread_block *block)
{
    struct fibre *const *waiting = block->waiting;
    const unsigned threads = block->grid->threads;
    unsigned one = 0;

    while (!waiting[one])
        one++;

    unsigned other = one;

    for (unsigned i = one; i < threads && other == one; i++)
        if (waiting[i] && !same_wait(waiting[one], waiting[i]))
            other = i;
    model_stop(MODEL_FAULT,
               "kernel %s has a divergent barrier: in block (%u,%u,%u), thread %u waits at %s:%d "
               "and thread %u at %s:%d",
               block->grid->work->name, blockIdx.x, blockIdx.y, blockIdx.z, one,
               location(waiting[one]), waiting[one]->arrival.line, other, location(waiting[other]),
               waiting[other]->arrival.line);
}
