/* The kernels that `reorder` adds to a program. Each has one thread, and ends within its limit. */
#include "board.h"

/* It leaves out the time in which other processes have the GPU, since ours cannot move then. */
struct stopwatch {
    uint64_t last_look, nanoseconds;
};

static __device__ uint32_t microseconds(struct stopwatch *watch)
{
    const uint64_t longest_step = 100000;
    uint64_t now;
    __nanosleep(1000);
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    if (watch->last_look)
        watch->nanoseconds += min(now - watch->last_look, longest_step);
    watch->last_look = now;
    return (uint32_t)(watch->nanoseconds / 1000);
}

extern "C" __global__ void wrongrows_open_gate(volatile struct board *board, uint32_t number)
{
    board->gates[number].openings = board->gates[number].openings + 1;
}

extern "C" __global__ void wrongrows_wait_at_gate(volatile struct board *board, uint32_t number,
                                                  uint32_t longest)
{
    volatile struct gate *gate = &board->gates[number];
    const uint32_t passes = gate->passes, timeouts = gate->timeouts;
    const uint32_t limit = longest >> 2 * min(timeouts, 15U);
    struct stopwatch watch = {0, 0};
    bool is_open;
    do
        is_open = (int32_t)(gate->openings - passes) > 0;
    while (!is_open && microseconds(&watch) < limit);
    gate->passes = passes + 1;
    gate->timeouts = is_open ? 0 : timeouts + 1;
    if (!is_open)
        board->a_gate_timed_out = 1;
}

/* hold_back.c has the rules. */
extern "C" __global__ void wrongrows_hold(volatile struct board *board, uint32_t number,
                                          uint32_t longest)
{
    volatile struct holds *holds = &board->holds[number];
    const int64_t limit = min((int64_t)longest, (board->budget - holds->spent) / 4);
    struct stopwatch watch = {0, 0};
    uint64_t known = board->host;
    uint32_t now = 0, changed_at = 0;
    while (now < limit && now - changed_at < (uint32_t)known) {
        const uint64_t host = board->host;
        now = microseconds(&watch);
        if (host != known)
            changed_at = now;
        known = host;
    }
    holds->spent = holds->spent + (now < limit ? now - changed_at : now);
    holds->ended = holds->ended + 1;
}
