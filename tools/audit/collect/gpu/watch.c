/*
 * The shadow on the GPU. It is read and emptied once every watched launch has ended, so the
 * collector waits after each. That wait is limited: kernels may be waiting for work that the host
 * has yet to issue. They are then left running, and their footprints are read after a later call.
 */
#include "collector.h"

#include "audit/collect/harvest.h"

#include <pthread.h>
#include <sched.h>
#include <string.h>
#include <time.h>

enum { CHUNKS = 1 << 18, PAGES = 1 << 18 }; /* 1.3 GiB */
enum { MAX_RUNNING = 256, LEAST_PATIENCE_MS = 10 };

/* One thread at a time holds this, from the start of a watched call to its end. */
static pthread_mutex_t gate = PTHREAD_MUTEX_INITIALIZER;
static CUcontext context;
static CUstream own_stream;
static struct shadow_home home;
static bool forget_written;

/* What has been launched since the shadow was last emptied. */
static CUevent running[MAX_RUNNING];
static size_t running_count;
static struct watched_kernel *kernels;
static size_t kernel_count;
static bool in_use[SHADOW_LAUNCHES];

void swap_capture_mode(void)
{
    static _Thread_local CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    TRY(cuThreadExchangeStreamCaptureMode(&mode));
}

static bool fetch(void *to, const void *from, size_t size)
{
    return MUST(cuMemcpyDtoHAsync_v2(to, KEY(from), size, own_stream)) &&
           MUST(cuStreamSynchronize(own_stream));
}

static bool clear(void *at, size_t size)
{
    return MUST(cuMemsetD8Async(KEY(at), 0, size, own_stream));
}

static bool make_shadow(void)
{
    const struct shadow_counts room = {CHUNKS, PAGES};
    CUdeviceptr address;
    if (!MUST(cuStreamCreate(&own_stream, CU_STREAM_NON_BLOCKING)) ||
        !MUST(cuMemAlloc_v2(&address, audit_shadow_size(room)))) {
        audit_stop("the audit needs 1.3 GiB of free memory on the GPU");
        return false;
    }
    void *memory = (void *)(uintptr_t)address; /* NOLINT(performance-no-int-to-ptr) */
    home = (struct shadow_home){memory, audit_shadow_layout(memory, room), fetch, clear};
    context = call.context;
    return clear(memory, audit_shadow_size(room)) &&
           MUST(cuMemcpyHtoDAsync_v2(address, &home.layout, sizeof home.layout, own_stream)) &&
           MUST(cuStreamSynchronize(own_stream));
}

static int64_t milliseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* Each wait that runs out shortens the next, so that kernels which wait for each other cost little.
 */
static bool finishes(CUevent event, bool wait)
{
    static int64_t patience_ms = 2000;
    const int64_t deadline = milliseconds() + patience_ms;
    int result;
    while ((result = TRY(cuEventQuery(event))) == CUDA_ERROR_NOT_READY && wait &&
           milliseconds() < deadline)
        sched_yield();
    if (result == CUDA_ERROR_NOT_READY && wait && patience_ms > LEAST_PATIENCE_MS)
        patience_ms /= 4;
    if (result != CUDA_ERROR_NOT_READY && result != CUDA_SUCCESS)
        audit_once("lost the GPU faulted, so the footprints of the last launch could not be read");
    return result == CUDA_SUCCESS;
}

static bool mark_end_of_call(CUevent *event)
{
    return MUST(cuEventCreate(event, CU_EVENT_DISABLE_TIMING)) &&
           MUST(cuEventRecord(*event, call.stream));
}

bool call_finishes(void)
{
    CUevent event = NULL;
    swap_capture_mode();
    const bool finished = mark_end_of_call(&event) && finishes(event, true);
    TRY(cuEventDestroy_v2(event));
    swap_capture_mode();
    return finished;
}

static void forget_launches(void)
{
    memset(in_use, 0, sizeof in_use);
    kernel_count = running_count = 0;
}

static void harvest_if_ended(bool wait)
{
    if (!running_count)
        return;
    for (size_t i = running_count; i-- > 0;)
        if (!finishes(running[i], wait))
            return;
    for (size_t i = 0; i < running_count; i++)
        TRY(cuEventDestroy_v2(running[i]));
    /* Kernels that could not be named have left their marks too, so all the launches are cleared.
     */
    if (!audit_harvest(&home, kernels, kernel_count) ||
        !clear(home.layout.launches, SHADOW_LAUNCHES * sizeof(struct shadow_launch)) ||
        !MUST(cuStreamSynchronize(own_stream)))
        audit_stop("kernels' footprints could not be read from the GPU");
    forget_launches();
}

/* Whatever filled the weights is of no interest once there is a graph to look at. */
void forget_written_pages(void)
{
    forget_written = true;
}

static bool pass_gate(time_t seconds)
{
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += seconds;
    unlock();
    if (relock(pthread_mutex_timedlock(&gate, &deadline)) != 0)
        return false;
    swap_capture_mode();
    return true;
}

static void leave_gate(void)
{
    swap_capture_mode();
    pthread_mutex_unlock(&gate);
}

void catch_up(void)
{
    if (!running_count || call.context != context || !pass_gate(0))
        return;
    harvest_if_ended(false);
    leave_gate();
}

bool begin_watch(bool alone)
{
    if (!audit_recording() || !call.context || !pass_gate(1))
        return false;
    bool watching = context ? call.context == context : make_shadow();
    if (context && call.context != context)
        audit_once("unseen the kernels of a second GPU or context in one process");
    if (watching)
        harvest_if_ended(false);
    watching &= running_count < (alone ? 1 : MAX_RUNNING);
    if (watching && forget_written && !running_count) {
        clear(home.layout.written, WRITTEN_WORDS * sizeof(uint32_t));
        forget_written = !MUST(cuStreamSynchronize(own_stream));
    }
    if (watching)
        swap_capture_mode(); /* the program's own call runs under its own rules */
    else
        leave_gate();
    return watching;
}

static void note_early_code(const Sanitizer_LaunchData *launch, const struct started *kernel)
{
    uint64_t range[2], size;
    if (!MUST(sanitizerGetFunctionPcAndSize(launch->module, launch->functionName, range, &size)))
        return;
    range[1] = range[0] + kernel->traits.early_bytes;
    MUST(sanitizerMemcpyHostToDeviceAsync(&home.layout.launches[kernel->launch].early_begin, range,
                                          sizeof range, launch->hStream));
}

/* A patched kernel must always be given its data, if only NULL. */
void let_kernel_by(const Sanitizer_LaunchData *launch)
{
    TRY(sanitizerSetLaunchCallbackData(launch->hLaunch, launch->function, launch->hStream, NULL));
}

struct started start_kernel(const Sanitizer_LaunchData *launch, bool watch, bool early)
{
    struct started kernel = {
        .task = {.kind = TASK_KERNEL,
                 .name = audit_text(launch->functionName),
                 .grid = {launch->gridDim_x, launch->gridDim_y, launch->gridDim_z},
                 .block = {launch->blockDim_x, launch->blockDim_y, launch->blockDim_z}},
        .launch = launch->gridId % SHADOW_LAUNCHES};
    if (is_collective(launch->functionName))
        audit_once("unseen what collectives do on other GPUs");
    if (watch && launch->context != context)
        audit_once("unseen the kernels of a second GPU or context in one process");
    kernel.watched = watch && launch->context == context && !in_use[kernel.launch];
    kernel.shares_number = watch && in_use[kernel.launch];
    if (kernel.watched) {
        in_use[kernel.launch] = true;
        kernel.traits = traits_of_kernel(launch->module, launch->functionName);
    }
    if (kernel.watched && early)
        note_early_code(launch, &kernel);
    if (kernel.watched)
        kernel.watched = MUST(sanitizerSetLaunchCallbackData(launch->hLaunch, launch->function,
                                                             launch->hStream, home.shadow));
    else
        let_kernel_by(launch);
    return kernel;
}

void name_kernel(const struct started *kernel, uint32_t op)
{
    if (kernel->watched && AUDIT_ROOM(kernels, kernel_count))
        kernels[kernel_count++] = (struct watched_kernel){
            kernel->launch, op, kernel->node, kernel->traits.tensor_maps, kernel->traits.fenced};
}

void end_watch(void)
{
    swap_capture_mode();
    audit_flush();
    if (!call.succeeded && !running_count)
        forget_launches();
    else if (call.succeeded && mark_end_of_call(&running[running_count]))
        harvest_if_ended(++running_count == 1);
    else if (call.succeeded)
        audit_stop("the end of a launch could not be waited for");
    leave_gate();
}

void on_context_destroy(const Sanitizer_ResourceContextData *destroyed)
{
    context_ends(destroyed->context);
    if (destroyed->context != context)
        return;
    context = NULL;
    forget_launches();
}
