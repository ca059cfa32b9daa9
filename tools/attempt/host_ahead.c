/*
 * Lets the host run ahead of the device, as a server's does, in an attempt's program on the CPU
 * model. A step that refills a pinned buffer which the last step's copy has yet to read then has
 * wrong rows. The linker's --wrap sends the calls below here. Without pacing.h's variable they are
 * passed on unchanged.
 *
 * The device still does everything in the usual order: prepare, step, download, prepare, and so on.
 * But each of the harness's waits becomes a barrier between the streams, which the host does not
 * wait for, and the rows are compared later. So a wrong row can only come from host memory that
 * changed too soon. A race between two steps on the device is for the audit to find.
 *
 * prepare() refills the host's copy of each input, where a server has new memory for each request.
 * So a step's upload of an input takes its bytes at once. A graph or a kernel that reads an input
 * on the host cannot be helped in that way. PACING_SPOILT_INPUTS shows whether a step does that.
 */
#include "pacing.h"

#include "harness/program_options.h"
#include "wrongrows.h"

/* The host waits once it is this far ahead in both trials and bytes of rows to compare. */
enum { MIN_PENDING_TRIALS = 3, MAX_PENDING_BYTES = 4 << 20 };

/* Who is calling CUDA. It stays CREATE unless the trials are paced. */
static enum { CREATE, PREPARE, STEP, HARNESS } caller;

static struct {
    struct rows *items;
    size_t count;
} inputs; /* that this trial's prepare() has filled */

static struct {
    cudaStream_t *items;
    size_t count;
} streams;
static cudaEvent_t barrier;

/* A comparison that has been put off or, with no rows, the end of a trial. */
struct pending {
    struct row_check check;
    bool downloaded; /* into pinned memory */
    bool replay;
    int launches;
};
static struct {
    struct pending *items;
    size_t count;
} pending;
static size_t pending_trials, pending_bytes;
static const char *latest_download;

#define WRAPPED(name) __typeof__(name) __real_##name, __wrap_##name
WRAPPED(prepare);
WRAPPED(step);
WRAPPED(pinned);
WRAPPED(download_rows);
WRAPPED(tally_check);
WRAPPED(tally_trial);
WRAPPED(cudaDeviceSynchronize);
WRAPPED(cudaMemcpy);
WRAPPED(cudaMemcpyAsync);
WRAPPED(cudaStreamCreateWithFlags);
WRAPPED(cudaStreamCreateWithPriority);
WRAPPED(cudaStreamDestroy);

static bool runs_ahead(void)
{
    return is_paced(PACING_HOST_AHEAD);
}

/* The caller frees it. */
static void *copy_of(const void *bytes, size_t size)
{
    if (!bytes)
        return NULL;
    void *copy = malloc(size + 1);
    if (!copy)
        stop(EXIT_ERROR, "out of host memory");
    return memcpy(copy, bytes, size);
}

/* ---- The barrier. It goes through the legacy stream, which blocking streams follow anyway. */

static cudaError_t add_stream(const cudaStream_t *stream, cudaError_t error)
{
    if (error || !runs_ahead())
        return error;
    APPEND(streams, *stream);
    return barrier ? cudaStreamWaitEvent(*stream, barrier, 0) : cudaSuccess;
}

cudaError_t __wrap_cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags)
{
    return add_stream(stream, __real_cudaStreamCreateWithFlags(stream, flags));
}

cudaError_t __wrap_cudaStreamCreateWithPriority(cudaStream_t *stream, unsigned flags, int priority)
{
    return add_stream(stream, __real_cudaStreamCreateWithPriority(stream, flags, priority));
}

/* The next barrier has to follow the stream's work, so the stream stays. */
cudaError_t __wrap_cudaStreamDestroy(cudaStream_t stream)
{
    return runs_ahead() ? cudaSuccess : __real_cudaStreamDestroy(stream);
}

cudaError_t __wrap_cudaDeviceSynchronize(void)
{
    if (caller != HARNESS || !runs_ahead())
        return __real_cudaDeviceSynchronize();
    if (!barrier)
        barrier = new_event();
    for (size_t i = 0; i < streams.count; i++) {
        CHECK(cudaEventRecord(barrier, streams.items[i]));
        CHECK(cudaStreamWaitEvent(cudaStreamLegacy, barrier, 0));
    }
    CHECK(cudaEventRecord(barrier, cudaStreamLegacy));
    for (size_t i = 0; i < streams.count; i++)
        CHECK(cudaStreamWaitEvent(streams.items[i], barrier, 0));
    return cudaSuccess;
}

/* ---- Inputs */

static void add_input(struct rows input)
{
    APPEND(inputs, input);
}

/* It frees the old host copy, and an input in that copy moves to the new one. */
struct rows __wrap_pinned(struct rows rows)
{
    const uintptr_t old = (uintptr_t)rows.host;
    const struct rows moved = __real_pinned(rows);
    for (size_t i = 0; i < inputs.count; i++) {
        const size_t offset = (uintptr_t)inputs.items[i].host - old;
        if (offset < total_size(rows))
            inputs.items[i].host = moved.host + offset;
    }
    return moved;
}

static bool is_input(const void *address, size_t size)
{
    for (size_t i = 0; i < inputs.count; i++) {
        const size_t offset = (uintptr_t)address - (uintptr_t)inputs.items[i].host;
        if (offset < total_size(inputs.items[i]) && size <= total_size(inputs.items[i]) - offset)
            return true;
    }
    return false;
}

/* The model reads a pageable source during the call, and does not wait. */
static cudaError_t upload_now(void *to, const void *from, size_t size, enum cudaMemcpyKind kind,
                              cudaStream_t stream)
{
    void *pageable = copy_of(from, size);
    const cudaError_t error = __real_cudaMemcpyAsync(to, pageable, size, kind, stream);
    free(pageable);
    return error;
}

cudaError_t __wrap_cudaMemcpy(void *to, const void *from, size_t size, enum cudaMemcpyKind kind)
{
    if (caller == PREPARE && kind == cudaMemcpyHostToDevice && runs_ahead())
        return upload_now(to, from, size, kind, cudaStreamLegacy);
    return __real_cudaMemcpy(to, from, size, kind);
}

static bool is_capturing(cudaStream_t stream)
{
    enum cudaStreamCaptureStatus status;
    return cudaStreamIsCapturing(stream, &status) || status != cudaStreamCaptureStatusNone;
}

cudaError_t __wrap_cudaMemcpyAsync(void *to, const void *from, size_t size,
                                   enum cudaMemcpyKind kind, cudaStream_t stream)
{
    if (caller == STEP && is_input(from, size) && !is_capturing(stream))
        return upload_now(to, from, size, kind, stream);
    return __real_cudaMemcpyAsync(to, from, size, kind, stream);
}

void __wrap_prepare(struct state *s, struct trial *trial)
{
    if (!runs_ahead() && !is_paced(PACING_SPOILT_INPUTS)) {
        __real_prepare(s, trial);
        return;
    }
    if (options.trials.explain || options.trials.canary || options.trials.differential ||
        options.trace)
        stop(EXIT_ERROR, "the instruments do not work with %s set", PACING_VARIABLE);
    inputs.count = 0;
    trial_observer.filled = add_input;
    caller = PREPARE;
    __real_prepare(s, trial);
    caller = HARNESS;
}

static void finish_with_spoilt_inputs(void)
{
    for (size_t i = 0; i < inputs.count; i++)
        memset(inputs.items[i].host, POISON, total_size(inputs.items[i]));
    CHECK(__real_cudaDeviceSynchronize());
}

/*
 * The audit of two steps back to back has slow answers. Each of its calls gets a number of its own,
 * since a step may set itself up in trial 1, or pick a buffer by the number. The harness undoes it.
 */
static void number_the_call(struct trial *trial)
{
    static bool is_second;
    if (!options.trials.twice || !is_paced(PACING_SLOW_ANSWERS))
        return;
    trial->number = is_second ? trial->number + 1 : 2 * trial->number - 1;
    is_second = !is_second;
}

void __wrap_step(struct state *s, struct trial *trial)
{
    if (caller == CREATE) {
        number_the_call(trial);
        __real_step(s, trial);
        return;
    }
    caller = STEP;
    __real_step(s, trial);
    caller = HARNESS;
    if (!runs_ahead())
        finish_with_spoilt_inputs();
}

/* ---- Comparing later */

struct rows __wrap_download_rows(struct rows rows, cudaStream_t stream)
{
    if (caller != HARNESS || !runs_ahead())
        return __real_download_rows(rows, stream);
    CHECK(cudaMallocHost((void **)&rows.host, total_size(rows)));
    CHECK(__real_cudaMemcpyAsync(rows.host, rows.data, total_size(rows), cudaMemcpyDeviceToHost,
                                 stream));
    latest_download = rows.host;
    return on_host(rows);
}

void __wrap_tally_check(struct tally *tally, const struct row_check *check)
{
    if (!runs_ahead()) {
        __real_tally_check(tally, check);
        return;
    }
    const size_t rows = (size_t)check->got.count;
    struct pending kept = {.check = *check, .downloaded = check->got.host == latest_download};
    if (!kept.downloaded)
        kept.check.got.host = copy_of(check->got.host, total_size(check->got));
    kept.check.want.host = copy_of(check->want.host, total_size(check->want));
    kept.check.map = copy_of(check->map, rows * sizeof *check->map);
    kept.check.valid = copy_of(check->valid, rows * sizeof *check->valid);
    kept.check.tolerance = copy_of(check->tolerance, sizeof *check->tolerance);
    APPEND(pending, kept);
    pending_bytes += total_size(check->got);
}

static void compare(struct tally *tally, const struct pending *kept)
{
    __real_tally_check(tally, &kept->check);
    if (kept->downloaded)
        CHECK(cudaFreeHost(kept->check.got.host));
    else
        free(kept->check.got.host);
    free(kept->check.want.host);
    free((void *)kept->check.map);
    free((void *)kept->check.valid);
    free((void *)kept->check.tolerance);
}

static void catch_up(struct tally *tally)
{
    CHECK(__real_cudaDeviceSynchronize());
    for (const struct pending *kept = pending.items; kept < pending.items + pending.count; kept++) {
        if (kept->check.got.host) {
            compare(tally, kept);
        } else {
            tally->now.launches = kept->launches;
            __real_tally_trial(tally, kept->replay);
        }
    }
    pending.count = pending_trials = pending_bytes = 0;
    latest_download = NULL;
}

void __wrap_tally_trial(struct tally *tally, bool replay)
{
    if (!runs_ahead()) {
        __real_tally_trial(tally, replay);
        return;
    }
    static long trials; /* of all cases */
    const bool ends_case = ++trials % (options.trials.direct + options.trials.replays) == 0;
    const struct pending end = {.replay = replay, .launches = tally->now.launches};
    APPEND(pending, end);
    pending_trials++;
    if (ends_case || (pending_trials >= MIN_PENDING_TRIALS && pending_bytes > MAX_PENDING_BYTES))
        catch_up(tally);
    if (ends_case)
        caller = CREATE;
}
