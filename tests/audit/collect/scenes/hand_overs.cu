/*
 * Blocks that hand data to each other, and kernels that only look as if they did. Those with a
 * mistake are correct if `fixed` is set.
 */
#include "scenes.h"

enum { MAX_POLLS = 1 << 20 }; /* so that a fault of the audit cannot hang the GPU */

/* COUNT ints that count from 2, so that none looks like a flag. */
static int *new_numbers(void)
{
    int numbers[COUNT], *ints = new_ints();
    for (int i = 0; i < COUNT; i++)
        numbers[i] = i + 2;
    CHECK(cudaMemcpy(ints, numbers, BYTES, cudaMemcpyHostToDevice));
    CHECK(cudaDeviceSynchronize());
    return ints;
}

static void expect(const int *result, int expected)
{
    int value;
    CHECK(cudaDeviceSynchronize());
    CHECK(cudaMemcpy(&value, result, sizeof value, cudaMemcpyDeviceToHost));
    CHECK(value == expected ? cudaSuccess : cudaErrorUnknown);
}

/* ---- Correct */

/* As PyTorch's sum and mean: the block that draws the last ticket adds up, and resets it. */
static __global__ void reduce(int *partials, int *tickets, int *total)
{
    __shared__ bool is_last;
    partials[blockIdx.x * THREADS + threadIdx.x] = 2;
    __threadfence();
    __syncthreads();
    if (threadIdx.x == 0)
        is_last = atomicAdd(tickets, 1) == BLOCKS - 1;
    __syncthreads();
    if (!is_last)
        return;
    __threadfence();
    for (int block = 0; block < BLOCKS; block++)
        atomicAdd(total, partials[block * THREADS + threadIdx.x]);
    if (threadIdx.x == 0)
        *tickets = 0;
}

static void last_ticket(void)
{
    int *total = new_ints();
    reduce<<<BLOCKS, THREADS, 0, first>>>(new_ints(), new_ints(), total);
    expect(total, 2 * COUNT);
}

/* As a sort or a scan: each tile waits for the sum of those before it, in one volatile word. */
static __global__ void look_back(volatile int *sums, int *tickets)
{
    const int tile = atomicAdd(tickets, 1);
    int before = 0;
    for (int polls = 0; tile && !before && polls < MAX_POLLS; polls++)
        before = sums[tile - 1];
    sums[tile] = before + 3;
}

static void decoupled_look_back(void)
{
    int *sums = new_ints();
    look_back<<<BLOCKS, 1, 0, first>>>(sums, new_ints());
    expect(sums + BLOCKS - 1, 3 * BLOCKS);
}

/* As a serial split-K: the blocks add to one tile in the order of their numbers. */
static __global__ void add_in_turn(int *tile, volatile int *turn)
{
    for (int polls = 0; threadIdx.x == 0 && *turn != (int)blockIdx.x && polls < MAX_POLLS;)
        polls++;
    __threadfence();
    __syncthreads();
    tile[threadIdx.x] += 2;
    __threadfence();
    __syncthreads();
    if (threadIdx.x == 0)
        *turn = blockIdx.x + 1;
}

static void semaphore(void)
{
    int *tile = new_ints();
    add_in_turn<<<BLOCKS, THREADS, 0, first>>>(tile, new_ints());
    expect(tile, 2 * BLOCKS);
}

static __global__ void add_under_lock(int *tile, int *lock)
{
    for (int polls = 0; threadIdx.x == 0 && atomicCAS(lock, 0, 1) && polls < MAX_POLLS;)
        polls++;
    __threadfence();
    __syncthreads();
    tile[threadIdx.x] += 2;
    __threadfence();
    __syncthreads();
    if (threadIdx.x == 0)
        atomicExch(lock, 0);
}

static void lock(void)
{
    int *tile = new_ints();
    add_under_lock<<<BLOCKS, THREADS, 0, first>>>(tile, new_ints());
    expect(tile, 2 * BLOCKS);
}

static __global__ void add_by_swapping(int *total)
{
    for (int seen = *total, expected = ~seen; seen != expected;) {
        expected = seen;
        seen = atomicCAS(total, expected, expected + 2);
    }
}

static void swap_loop(void)
{
    int *total = new_ints();
    add_by_swapping<<<BLOCKS, 1, 0, first>>>(total);
    add_by_swapping<<<BLOCKS, 1, 0, second>>>(total);
    expect(total, 4 * BLOCKS);
}

/* A race by the letter, which does no harm. */
static __global__ void set_once(int *found)
{
    if (!*found)
        *found = 1;
}

static void found_flag(void)
{
    set_once<<<BLOCKS, 1, 0, first>>>(new_ints());
}

/* So is this one, in which every block works out the same input for itself. */
static __global__ void prepare_and_sum(int *input, int *total)
{
    input[threadIdx.x] = 7;
    __threadfence();
    __syncthreads();
    atomicAdd(total, input[(threadIdx.x + 1) % THREADS]);
}

static void same_input(void)
{
    prepare_and_sum<<<BLOCKS, THREADS, 0, first>>>(new_ints(), new_ints());
}

/* ---- Mistaken: each block reads a number that the next one overwrites */

static __device__ void shift(int *to, const int *from)
{
    const int i = blockIdx.x * THREADS + threadIdx.x;
    const int next = from[(i + 1) % COUNT];
    __syncthreads();
    to[i] = next;
    __syncthreads();
}

static __global__ void shift_and_count(int *to, const int *from, int *count)
{
    shift(to, from);
    atomicAdd(count, 1);
}

static __global__ void shift_and_fence(int *to, const int *from, int *)
{
    shift(to, from);
    __threadfence();
}

static __global__ void shift_and_signal(int *to, const int *from, int *count)
{
    shift(to, from);
    __threadfence();
    atomicAdd(count, 1);
}

static __global__ void signal_and_shift(int *to, const int *from, int *count)
{
    atomicAdd(count, 1);
    __threadfence();
    __syncthreads();
    shift(to, from);
}

template <void (*kernel)(int *, const int *, int *)> static void shift_in_place(void)
{
    int *numbers = new_numbers();
    kernel<<<BLOCKS, THREADS, 0, first>>>(fixed ? new_ints() : numbers, numbers, new_ints());
}

static __global__ void clear_and_count(int *count, bool clears)
{
    if (clears && blockIdx.x == 0)
        *count = 0;
    atomicAdd(count + (blockIdx.x == 0), 1);
}

static void late_clear(void)
{
    clear_and_count<<<BLOCKS, 1, 0, first>>>(new_ints(), !fixed);
}

/* Each of these has a fence and a ticket, but the two kernels share no word to signal with. */
static void two_reductions(void)
{
    int *partials = new_ints(), *others = fixed ? new_ints() : partials;
    int *tickets = new_ints(), *totals = new_ints();
    reduce<<<BLOCKS, THREADS, 0, first>>>(partials, tickets, totals);
    reduce<<<BLOCKS, THREADS, 0, second>>>(others, tickets + 1, totals + 1);
}

/* Block 0 sends a row to block 1. With `resets`, block 1 clears the flag when it is done. */
static __global__ void send_row(int *to, const int *from, volatile int *mailbox, volatile int *flag,
                                const int *stamp, bool resets)
{
    const int ready = stamp ? *stamp : 1;
    if (blockIdx.x == 0) {
        mailbox[threadIdx.x] = from[threadIdx.x];
        __threadfence();
        __syncthreads();
        if (threadIdx.x == 0)
            *flag = ready;
        return;
    }
    for (int polls = 0; *flag != ready && polls < MAX_POLLS;)
        polls++;
    __threadfence();
    to[threadIdx.x] = mailbox[threadIdx.x];
    __syncthreads();
    if (resets && threadIdx.x == 0)
        *flag = 0;
}

enum renewal { CLEARED_IF_FIXED, RESET_BY_READER, STAMPED };

template <renewal how> static void replay_sender(void)
{
    int *from = new_numbers(), *to = new_ints(), *mailbox = new_ints(), *flag = new_ints();
    int *stamp = how == STAMPED ? new_ints() : NULL;
    begin_capture();
    if (stamp)
        add(stamp, stamp, first);
    if (fixed)
        CHECK(cudaMemsetAsync(flag, 0, sizeof *flag, first));
    send_row<<<2, THREADS, 0, first>>>(to, from, mailbox, flag, stamp, how == RESET_BY_READER);
    replay(instantiate(end_capture()), 3);
    expect(to, 2);
}

const struct scene hand_overs[] = {{"last-ticket", last_ticket},
                                   {"look-back", decoupled_look_back},
                                   {"semaphore", semaphore},
                                   {"lock", lock},
                                   {"swap-loop", swap_loop},
                                   {"stale-flag", replay_sender<CLEARED_IF_FIXED>},
                                   {"reset-flag", replay_sender<RESET_BY_READER>},
                                   {"stamped-flag", replay_sender<STAMPED>},
                                   {"found-flag", found_flag},
                                   {"same-input", same_input},
                                   {"unrelated-atomic", shift_in_place<shift_and_count>},
                                   {"unrelated-fence", shift_in_place<shift_and_fence>},
                                   {"signal-too-late", shift_in_place<shift_and_signal>},
                                   {"signal-too-soon", shift_in_place<signal_and_shift>},
                                   {"late-clear", late_clear},
                                   {"two-reductions", two_reductions},
                                   {NULL, NULL}};
