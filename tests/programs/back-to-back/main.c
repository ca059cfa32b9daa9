/*
 * A trial loop for the CPU model in which the host never waits for the device between steps. What
 * prepare() uploads and what the check fetches are queued in the step's stream, as in a server, and
 * all rows are compared at the end. The linker sends the harness's CUDA calls here.
 * Exit: 0 no wrong row, 1 wrong rows, 2 an error.
 */
#include <schedule.h>
#include <stdarg.h>
#include <stdio.h>

#include "wrongrows.h"

enum { DIRECT = 2, REPLAYS = 4, SEEDS = 3, MAX_CHECKS = 256 };

static struct trial trial;
static enum { CREATING, BETWEEN_STEPS, IN_STEP } stage;
static struct row_check checks[MAX_CHECKS];
static struct rows inputs[UINT8_MAX + 1];
static int check_count;

void stop(int status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
    exit(status);
}

static void *copy_of(const void *bytes, size_t size)
{
    return bytes ? memcpy(trial_memory(size), bytes, size) : NULL;
}

static void note_input(struct rows input)
{
    inputs[trial.fills - 1] = input;
}

/* The next prepare() refills its inputs, which a server would have in memory of their own. */
static bool is_input(const void *address)
{
    for (int i = 0; i < trial.fills; i++)
        if ((uintptr_t)address - (uintptr_t)inputs[i].host < total_size(inputs[i]))
            return true;
    return false;
}

/* These are the names that --wrap gives. */
__typeof__(cudaDeviceSynchronize) __real_cudaDeviceSynchronize, __wrap_cudaDeviceSynchronize;
__typeof__(cudaMemcpy) __real_cudaMemcpy, __wrap_cudaMemcpy;
__typeof__(cudaMemcpyAsync) __real_cudaMemcpyAsync, __wrap_cudaMemcpyAsync;
__typeof__(cudaMemset) __real_cudaMemset, __wrap_cudaMemset;
__typeof__(download_rows) __wrap_download_rows;

cudaError_t __wrap_cudaDeviceSynchronize(void)
{
    return stage == BETWEEN_STEPS ? cudaSuccess : __real_cudaDeviceSynchronize();
}

cudaError_t __wrap_cudaMemcpyAsync(void *to, const void *from, size_t size,
                                   enum cudaMemcpyKind kind, cudaStream_t stream)
{
    return __real_cudaMemcpyAsync(to, is_input(from) ? copy_of(from, size) : from, size, kind,
                                  stream);
}

cudaError_t __wrap_cudaMemcpy(void *to, const void *from, size_t size, enum cudaMemcpyKind kind)
{
    if (stage != BETWEEN_STEPS)
        return __real_cudaMemcpy(to, from, size, kind);
    return __real_cudaMemcpyAsync(to, copy_of(from, size), size, kind, trial.stream);
}

cudaError_t __wrap_cudaMemset(void *to, int value, size_t size)
{
    if (stage != BETWEEN_STEPS)
        return __real_cudaMemset(to, value, size);
    return cudaMemsetAsync(to, value, size, trial.stream);
}

struct rows __wrap_download_rows(struct rows rows, cudaStream_t stream)
{
    CHECK(cudaMallocHost((void **)&rows.host, total_size(rows)));
    CHECK(__real_cudaMemcpyAsync(rows.host, rows.data, total_size(rows), cudaMemcpyDeviceToHost,
                                 stream));
    return on_host(rows);
}

static void keep_check(const struct trial *unused, const struct row_check *checked)
{
    (void)unused;
    if (check_count == MAX_CHECKS)
        stop(EXIT_ERROR, "more than %d checks", MAX_CHECKS);
    struct row_check *kept = &checks[check_count++];
    *kept = *checked;
    kept->want.host = copy_of(checked->want.host, total_size(checked->want));
    kept->map = copy_of(checked->map, checked->got.count * sizeof *checked->map);
    kept->valid = NULL;
    kept->tolerance = copy_of(checked->tolerance, sizeof *checked->tolerance);
}

static bool case_is_clean(int index)
{
    struct state *s = trial_memory(bug.state_size);
    stage = CREATING;
    start_case(s, &trial, index);
    CHECK(cudaDeviceSynchronize());
    check_count = 0;
    stage = BETWEEN_STEPS;
    while (trial.number < DIRECT + REPLAYS) {
        start_trial(s, &trial, trial.number >= DIRECT);
        stage = IN_STEP;
        step(s, &trial);
        stage = BETWEEN_STEPS;
        finish_trial(&trial);
    }
    CHECK(__real_cudaDeviceSynchronize());
    static struct tally tally;
    for (int i = 0; i < check_count; i++) {
        memset(&tally, 0, sizeof tally);
        tally_check(&tally, &checks[i]);
        CHECK(cudaFreeHost(checks[i].got.host));
        if (tally.first_wrong_trial) {
            printf("%s: check %d of %d has wrong rows\n", bug.cases[index], i + 1, check_count);
            return false;
        }
    }
    return true;
}

int main(void)
{
    trial_observer.filled = note_input;
    trial_observer.compared = keep_check;
    for (int seed = 0; seed <= SEEDS; seed++) {
        model_set_schedule(seed ? "random" : "late", seed);
        for (int i = 0; i < MAX_CASES && bug.cases[i]; i++)
            if (!case_is_clean(i))
                return EXIT_WRONG_ROWS;
    }
    return EXIT_SUCCESS;
}
