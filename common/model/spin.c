/*
 * Threads that wait on memory. A poll is a volatile read, an atomic, or a plain read before a fence
 * or a sleep. A thread spins if it repeats a poll, finds the same value, and touches the same
 * addresses each time round. It then parks until the word changes, or nothing else can run, so that
 * a bound on its polls is not used up while the thread that it waits for has not had its turn.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE /* for syscall */
#endif

#include "grid.h"
#include "observe.h"

#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { REMEMBERED_POLLS = 1 << 14, TRACED_ACCESSES = 256 };
/* Even a thread that works between its polls gives way this often. */
enum { BUSY_POLLS = 1 << 14 };
/* A wait that has lasted this many turns of every thread is not going to be answered. */
enum { PATIENT_STALLS = 2, MAX_ABANDONED = 1024 };
enum { MAX_POLLS = 1 << 25 };
enum { HOST_WORDS = 251, HOST_POLLS = 64, GUARD_POLLS = 1 << 20 };

static struct poll {
    uint64_t key, repeats;
    uint64_t trace, lap; /* the thread's trace at the last repeat, and what that lap added to it */
} polls[REMEMBERED_POLLS];
static unsigned accesses_to_trace;

/* Words that something might have changed in time on a GPU, and could not here. */
static struct abandoned {
    struct word word;
    const char *kernel;
    const struct grid *had_its_turn; /* a running grid, whose own change would be no such thing */
} abandoned[MAX_ABANDONED];
static size_t abandoned_count;

static uint64_t mix(uint64_t hash, uint64_t value)
{
    hash = (hash ^ value) * 0x9e3779b97f4a7c15;
    return hash ^ hash >> 32;
}

static struct word read_word(uintptr_t address, size_t size)
{
    struct word word = {address, size < sizeof word.value ? size : sizeof word.value, 0};

    if (size == sizeof(uint32_t))
        memcpy(&word.value, model_pointer(address), sizeof(uint32_t));
    else
        memcpy(&word.value, model_pointer(address), word.size);
    return word;
}

static bool has_changed(struct word word)
{
    return read_word(word.address, word.size).value != word.value;
}

__attribute__((noreturn)) static void give_up(const char *kernel, struct word word)
{
    model_stop(MODEL_LIMIT,
               "kernel %s spins on %s, and the CPU model can run nothing that would change it: it "
               "holds %d threads at once, and neither the host nor a waiting kernel runs beside a "
               "kernel",
               kernel, model_describe_address(word.address), MAX_WAITING);
}

/* Whether the thread has now been round the same loop twice. */
static bool spins(struct fibre *self, uint64_t what, bool *idle)
{
    const uint64_t key = mix(mix(mix(self->block->serial, 0), model_thread_number()), what);
    struct poll *poll = &polls[key % REMEMBERED_POLLS];

    if (poll->key != key) {
        *poll = (struct poll){.key = key, .trace = self->trace};
        return false;
    }

    const uint64_t lap = self->trace - poll->trace;

    *idle = ++poll->repeats > 2 && lap == poll->lap;
    poll->trace = self->trace;
    poll->lap = lap;
    if (accesses_to_trace == 0)
        model_forget_accesses();
    accesses_to_trace = TRACED_ACCESSES;
    return *idle || poll->repeats % BUSY_POLLS == 0;
}

static void wait_on(struct fibre *self, struct word word, bool idle)
{
    struct grid *grid = self->block->grid;

    grid->polls += idle ? 1 : BUSY_POLLS / 16;
    if (grid->polls > MAX_POLLS)
        give_up(grid->work->name, word);
    /* Once a wait looks endless, longer turns reach its bound, or the model's, sooner. */
    if (idle && grid->stalls > PATIENT_STALLS && grid->polls % 64 != 0)
        return;
    self->awaited = word;
    self->idle = idle;
    model_park(SPINNING);
}

void model_poll_word(uintptr_t address, size_t size, uint64_t what)
{
    struct fibre *const self = model_running;
    const struct word word = read_word(address, size);
    bool idle;

    self->trace += mix(address, 0);
    self->traced.size = 0;
    if (spins(self, mix(mix(mix(what, 0), address), word.value), &idle))
        wait_on(self, word, idle);
}

void model_poll_pause(void)
{
    struct fibre *const self = model_running;
    const struct word word = self->traced;
    bool idle;

    self->traced.size = 0;
    if (spins(self, 0, &idle) && word.size > 0)
        wait_on(self, word, idle);
}

void model_poll_from_host(uintptr_t address, size_t size, unsigned how)
{
    static _Thread_local struct word seen[HOST_WORDS];
    static _Thread_local unsigned repeats[HOST_WORDS];
    const size_t slot = address / size % HOST_WORDS;
    const struct word word = read_word(address, size);
    /* Every use of a function's static variable reads its guard, which looks like a flag. */
    const bool guard = how & MODEL_ATOMIC && size == 1 && word.value == 1;

    if (!(how & MODEL_READ) || seen[slot].address != address || seen[slot].value != word.value)
        repeats[slot] = 0;
    seen[slot] = word;
    /* Only the main thread may run the queue. */
    if (++repeats[slot] % (guard ? GUARD_POLLS : HOST_POLLS) != 0 || model_in_host_function ||
        syscall(SYS_gettid) != getpid())
        return;
    model_run_all();
    MODEL_TELL(returning, ());
    model_close_device();
}

bool model_trace_access(uintptr_t address, size_t size, unsigned how)
{
    if (accesses_to_trace == 0)
        return false;
    accesses_to_trace--;
    model_running->trace += mix(address, 0);
    if (how == MODEL_READ)
        model_running->traced = read_word(address, size);
    return true;
}

bool model_wake_spinners(struct thread_block *block)
{
    bool woken = false;

    for (unsigned i = 0; i < block->grid->threads && block->waiting_count > 0; i++) {
        struct fibre *thread = block->waiting[i];

        if (thread && thread->state == SPINNING && has_changed(thread->awaited)) {
            thread->state = READY;
            block->grid->stalls = block->grid->polls = 0;
            woken = true;
        }
    }
    return woken;
}

/* Under `late` the host is waiting for this kernel, so it would issue nothing more on a GPU. */
static bool gpu_could_do_more(const struct grid *grid)
{
    return grid->unstarted > 0 || grid->outer || model_schedule != SCHEDULE_LATE;
}

static void abandon(const struct grid *grid, struct word word)
{
    const bool repeated =
        abandoned_count > 0 && abandoned[abandoned_count - 1].word.address == word.address;

    if (!repeated && abandoned_count < MAX_ABANDONED && model_region(word.address))
        abandoned[abandoned_count++] =
            (struct abandoned){word, grid->work->name, grid->unstarted > 0 ? NULL : grid};
}

void model_stall(struct grid *grid)
{
    const bool hopeless = ++grid->stalls == PATIENT_STALLS && gpu_could_do_more(grid);
    const size_t before = abandoned_count;
    bool all_idle = true;

    for (struct thread_block *block = grid->blocks; block; block = block->next)
        for (unsigned i = 0; i < grid->threads; i++) {
            struct fibre *thread = block->waiting[i];

            if (!thread || thread->state != SPINNING)
                continue;
            thread->state = READY;
            all_idle &= thread->idle;
            if (hopeless)
                abandon(grid, thread->awaited);
        }
    if (!all_idle) {
        abandoned_count = before;
        grid->stalls = 0;
    }
}

void model_check_abandoned_waits(const struct grid *ended)
{
    size_t kept = 0;

    for (size_t i = 0; i < abandoned_count; i++) {
        struct abandoned wait = abandoned[i];
        const struct region *region = model_region(wait.word.address);

        if (!region || region->usable == 0)
            continue;
        if (has_changed(wait.word)) {
            if (wait.had_its_turn)
                continue;
            abandoned_count = 0;
            give_up(wait.kernel, wait.word);
        }
        if (wait.had_its_turn == ended)
            wait.had_its_turn = NULL;
        abandoned[kept++] = wait;
    }
    abandoned_count = ended && !gpu_could_do_more(ended) ? 0 : kept;
    accesses_to_trace = 0;
}
