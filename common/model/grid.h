/*
 * What the files that run kernels share. kernel.c runs a grid's threads on the stacks of fibre.c.
 * A thread gives way only in barrier.c, or when spin.c finds it waiting on memory.
 */
#ifndef WRONGROWS_MODEL_GRID_H
#define WRONGROWS_MODEL_GRID_H

#include "internal.h"
#include "model_stop.h"
#include "observe_kernel.h"
#include "regions.h"

enum { WARP = 32, DEFAULT_SHARED = 48 << 10, MAX_SHARED = 227 << 10 };
/* The threads that can be waiting at once. Each has a stack. */
enum { MAX_WAITING = 65536 };
/* CUDA gives a thread at most 512 KiB. The rest is for libc, and staggers the stacks in the cache.
 */
enum { STACK_SIZE = (512 + 68) << 10 };

static inline void *model_pointer(uintptr_t address)
{
    return (void *)address; /* NOLINT(performance-no-int-to-ptr) */
}

/* A word of memory, and what it held. */
struct word {
    uintptr_t address;
    size_t size;
    uint64_t value;
};

enum thread_state { READY, AT_BLOCK, AT_WARP, CONVERGING, AT_GRID, SPINNING };

/* A stack that runs one thread after another, and stays with a thread that has to wait. */
struct fibre {
    struct context *context;
    uintptr_t stack;
    struct fibre *next_idle;
    struct thread_block *block;
    enum thread_state state;
    struct arrival {
        enum model_collective how;
        unsigned mask;
        int64_t value;
        int source;
        const void *file;
        int line;
    } arrival;
    int64_t result;
    struct word awaited; /* what it spins on */
    bool idle;           /* it does nothing else between its polls */
    uint64_t trace;      /* the sum of a hash of each address that it touched while traced */
    struct word traced;  /* its latest plain read */
};

struct thread_block {
    struct thread_block *next;
    struct grid *grid;
    uint3 index;
    uint64_t serial;
    const uint3 *order; /* of its threads */
    struct model_cursor cursor;
    struct shared_variable {
        uintptr_t address;
        size_t size;
        const char *name;
        void *saved; /* its content, while another block runs */
    } * shared;
    size_t shared_count, shared_capacity;
    unsigned waiting_count;
    struct fibre *waiting[]; /* by thread */
};

/* Visits each number below `count` once, with no table: the stride shares no factor with it. */
struct order {
    uint64_t count, stride, at;
};

struct grid {
    const struct work *work;
    struct grid *outer;        /* the kernel in whose wait this one runs */
    struct context *scheduler; /* where a fibre goes when its thread has to wait */
    unsigned threads;          /* in a block */
    uint3 *thread_order;       /* twice over, so that a block can start anywhere in it */
    struct order block_order;
    uint64_t unstarted;
    struct thread_block *blocks; /* those that have started and not finished */
    uint64_t stalls, polls;      /* since anything last moved */
    bool has_waited;             /* for its programmatic producer */
};

/* kernel.c */

/* The fibre whose thread is running, or NULL in host code and in the model's own. */
extern _Thread_local struct fibre *model_running;

void model_set_running(struct fibre *fibre);
/* The running thread's number in its block. */
unsigned model_thread_number(void);
/* Lets other threads run, until something makes this one READY. */
void model_park(enum thread_state state);
/* Names the running thread and its kernel, for a message. */
const char *model_describe_thread(void);

/* thread_order.c */

uint64_t model_choose_first(uint64_t count);
struct order model_choose_order(uint64_t count);
/* The next number, as an index into `size`. */
uint3 model_take_index(struct order *order, uint3 size);

/* fibre.c */

/* A place to come back to on the caller's stack. Release it with free(). */
struct context *model_new_context(void);
/* An idle fibre, or a new one that will start in `run`. */
struct fibre *model_take_fibre(void (*run)(void));
void model_return_fibre(struct fibre *fibre);
/* Leaves `from`, and returns when something switches back to it. */
void model_switch(struct context *from, struct context *to);

/* barrier.c */

/* Releases each barrier that all its threads have reached. False if there was none. */
bool model_release_barriers(struct thread_block *block);
/* Ends the program, since the block's threads all wait for each other. */
__attribute__((noreturn)) void model_report_divergence(const struct thread_block *block);

/* shared.c */

/* Starts a block with fresh shared memory. */
void model_reset_shared(struct thread_block *block);
/* Puts a block's content, or with NULL no block's, into the shared variables. */
void model_load_shared(struct thread_block *block);
void model_free_shared(struct thread_block *block);

/* spin.c */

/* Notes a look at memory that another thread could change. It may let others run. */
void model_poll_word(uintptr_t address, size_t size, uint64_t what);
/* Notes a fence or a sleep, which makes the plain read before it such a look. */
void model_poll_pause(void);
/* The host can wait for the device by watching a flag. This runs the queue, so that it ends. */
void model_poll_from_host(uintptr_t address, size_t size, unsigned how);
/* Notes any other access. While it returns true, it has to be told of every one. */
bool model_trace_access(uintptr_t address, size_t size, unsigned how);
/* Wakes each thread whose word has changed. False if there was none. */
bool model_wake_spinners(struct thread_block *block);
/* Lets the spinning threads poll again, since nothing else can run. It may end the program. */
void model_stall(struct grid *grid);
/* Ends the program if a word has changed after its waiter was left to give up. `ended` is a grid
 * that has just ended, or NULL. */
void model_check_abandoned_waits(const struct grid *ended);

/* access.c */

/* For each code address, the memory in which its last access was found to be sound. */
enum { WINDOWS = 512 };
extern struct window {
    uintptr_t low, high;
} model_windows[WINDOWS];

static inline bool window_holds(struct window window, uintptr_t address, size_t size)
{
    return address >= window.low && address + size <= window.high;
}

/* The full check of a plain access. It may fill in the window. */
void model_check_access(uintptr_t address, size_t size, unsigned how, struct window *remembered);
/* The same for a volatile or atomic one. `what` tells it from the thread's other ones. */
void model_check_signal(const volatile void *pointer, size_t size, unsigned how, uint64_t what);
/* Makes the next access from each code address take the full check. */
void model_forget_accesses(void);

#endif
