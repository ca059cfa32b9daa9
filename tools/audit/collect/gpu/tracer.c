/*
 * The shadow on the GPU. It is read and emptied once every traced launch has ended, so the
 * collector waits after each. That wait is limited: kernels may be waiting for work that the host
 * has yet to issue. They are then left running, and their footprints are read after a later call.
 */
#include "tracer.h"

#include "handlers.h"
#include "modules.h"

#include <pthread.h>

#include <string.h>
#include <time.h>

enum { CHUNKS = 1 << 18, PAGES = 1 << 18 }; /* 1.3 GiB */
enum { MAX_RUNNING = 256 };

/* One thread at a time holds this, from the start of a traced call to its end. */
static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
static CUcontext context;
static CUstream own_stream;
static struct shadow_home home;
static bool forget_written;

/* What has been launched since the shadow was last emptied. */
static CUevent running[MAX_RUNNING];
static size_t running_count;
static struct traced_kernel *kernels;
static size_t kernel_count;
static bool in_use[SHADOW_LAUNCHES];
static size_t code_words_used;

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
    home = (struct shadow_home){memory, audit_shadow_layout(memory, room), fetch, clear,
                                record_map_loads};
    context = call.context;
    return clear(memory, audit_shadow_size(room)) &&
           MUST(cuMemcpyHtoDAsync_v2(address, &home.layout, sizeof home.layout, own_stream)) &&
           MUST(cuStreamSynchronize(own_stream));
}

static void forget_launches(void)
{
    memset(in_use, 0, sizeof in_use);
    kernel_count = running_count = code_words_used = 0;
}

static void harvest_if_ended(bool wait)
{
    if (!running_count)
        return;
    for (size_t i = running_count; i-- > 0;)
        if (!event_finishes(running[i], wait))
            return;
    for (size_t i = 0; i < running_count; i++)
        TRY(cuEventDestroy_v2(running[i]));
    /* Kernels with no operation have left their marks too, so all the launches are cleared.
     */
    if (!audit_harvest(&home, kernels, kernel_count) ||
        !clear(home.layout.launches, SHADOW_LAUNCHES * sizeof(struct shadow_launch)) ||
        !clear(home.layout.histories, sizeof(uint32_t) * HISTORIES * HISTORY_WORDS) ||
        !MUST(cuStreamSynchronize(own_stream)))
        audit_stop("kernels' footprints could not be read from the GPU");
    forget_launches();
}

/* Whatever filled the weights is of no interest once there is a graph to trace. */
void forget_written_pages(void)
{
    forget_written = true;
}

static bool take_turn(time_t seconds)
{
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += seconds;
    unlock();
    if (relock(pthread_mutex_timedlock(&turn, &deadline)) != 0)
        return false;
    swap_capture_mode();
    return true;
}

static void end_turn(void)
{
    swap_capture_mode();
    pthread_mutex_unlock(&turn);
}

void harvest_ended_launches(void)
{
    if (!running_count || call.context != context || !take_turn(0))
        return;
    harvest_if_ended(false);
    end_turn();
}

bool begin_trace(bool alone)
{
    if (!audit_recording() || !call.context || !take_turn(1))
        return false;
    bool tracing = context ? call.context == context : make_shadow();
    if (context && call.context != context)
        audit_once("unseen the kernels of a second GPU or context in one process");
    if (tracing)
        harvest_if_ended(false);
    tracing &= running_count < (alone ? 1 : MAX_RUNNING);
    if (tracing && forget_written && !running_count) {
        clear(home.layout.written, WRITTEN_WORDS * sizeof(uint32_t));
        forget_written = !MUST(cuStreamSynchronize(own_stream));
    }
    if (tracing)
        swap_capture_mode(); /* the program's own call runs under its own rules */
    else
        end_turn();
    return tracing;
}

static void note_early_code(const Sanitizer_LaunchData *launch, uint32_t number,
                            uint32_t early_bytes)
{
    uint64_t range[2], size;
    if (!MUST(sanitizerGetFunctionPcAndSize(launch->module, launch->functionName, range, &size)))
        return;
    range[1] = range[0] + early_bytes;
    MUST(sanitizerMemcpyHostToDeviceAsync(&home.layout.launches[number].early_begin, range,
                                          sizeof range, launch->hStream));
}

/* Tells the patches which instructions are volatile, and returns whether it could. */
static bool note_volatile_code(const Sanitizer_LaunchData *launch, uint32_t number,
                               const struct traits *traits)
{
    const size_t words = traits->volatile_words;
    if (words > CODE_WORDS - code_words_used)
        return false;
    uint32_t *bits = home.layout.code + code_words_used;
    code_words_used += words;
    struct shadow_launch record = {.volatile_code = {.size = words * 32 * 16, .bits = bits}};
    uint64_t size;
    return TRY(sanitizerGetFunctionPcAndSize(launch->module, launch->functionName,
                                             &record.volatile_code.begin, &size)) == 0 &&
           TRY(sanitizerMemcpyHostToDeviceAsync(bits, (void *)traits->volatile_code,
                                                words * sizeof *bits, launch->hStream)) == 0 &&
           TRY(sanitizerMemcpyHostToDeviceAsync(&home.layout.launches[number].volatile_code,
                                                &record.volatile_code, sizeof record.volatile_code,
                                                launch->hStream)) == 0;
}

/* A patched kernel must always be given its data, if only NULL. */
void skip_kernel(const Sanitizer_LaunchData *launch)
{
    TRY(sanitizerSetLaunchCallbackData(launch->hLaunch, launch->function, launch->hStream, NULL));
}

static void note_untraced_accesses(unsigned uses)
{
    if (uses & USES_TEXTURES)
        audit_once("unseen accesses through textures and surfaces");
    if (uses & USES_BULK_COPIES && !TRACES_BULK_COPIES)
        audit_once("unseen bulk copies, which need a build with the Sanitizer API 12.9 or later");
    if (uses & USES_MULTICAST)
        audit_once("unseen the memory behind a multicast address");
    if (uses & USES_HIDDEN_CONSTANTS)
        audit_once("unseen loads of __constant__ variables in code that was built with -G");
    if (uses & USES_CHILD_KERNELS)
        audit_once("unseen the kernels that a kernel launches");
}

struct started_kernel start_kernel(const Sanitizer_LaunchData *launch, bool trace, bool early)
{
    struct started_kernel kernel = {
        .task = {.kind = TASK_KERNEL,
                 .name = audit_text(launch->functionName),
                 .grid = {launch->gridDim_x, launch->gridDim_y, launch->gridDim_z},
                 .block = {launch->blockDim_x, launch->blockDim_y, launch->blockDim_z}},
        .launch = launch->gridId % SHADOW_LAUNCHES};
    if (is_collective(launch->functionName))
        audit_once("unseen what collectives do on other GPUs");
    if (trace && launch->context != context)
        audit_once("unseen the kernels of a second GPU or context in one process");
    kernel.traced = trace && launch->context == context && !in_use[kernel.launch];
    kernel.shares_number = trace && in_use[kernel.launch];
    const struct traits *traits = traits_of_kernel(launch->module, launch->functionName);
    kernel.fenced = traits->fenced;
    kernel.swaps = traits->swaps;
    kernel.volatile_code = traits->volatile_words;
    kernel.hides_signals = traits->hides_signals;
    if (kernel.traced)
        note_untraced_accesses(traits->uses);
    in_use[kernel.launch] |= kernel.traced;
    if (kernel.traced && kernel.volatile_code)
        kernel.hides_signals |= !note_volatile_code(launch, kernel.launch, traits);
    if (kernel.traced && early)
        note_early_code(launch, kernel.launch, traits->early_bytes);
    if (kernel.traced)
        kernel.traced = MUST(sanitizerSetLaunchCallbackData(launch->hLaunch, launch->function,
                                                            launch->hStream, home.shadow));
    else
        skip_kernel(launch);
    return kernel;
}

void attribute_kernel(const struct started_kernel *kernel, uint32_t op,
                      const struct implied_accesses *implied)
{
    if (!kernel->traced || !AUDIT_ROOM(kernels, kernel_count))
        return;
    struct traced_kernel *traced = &kernels[kernel_count++];
    *traced = (struct traced_kernel){.launch = kernel->launch,
                                     .op = op,
                                     .node = kernel->node,
                                     .partly_traced = implied->incomplete,
                                     .fenced = kernel->fenced,
                                     .swaps = kernel->swaps,
                                     .hides_signals = kernel->hides_signals,
                                     .volatile_code = kernel->volatile_code};
    for (size_t i = 0; i < implied->count; i++)
        audit_touch(traced, implied->items[i].access, implied->items[i].extent);
}

void end_trace(void)
{
    swap_capture_mode();
    audit_flush();
    if (!call.succeeded && !running_count)
        forget_launches();
    else if (call.succeeded && mark_end_of_call(&running[running_count]))
        harvest_if_ended(++running_count == 1);
    else if (call.succeeded)
        audit_stop("the end of a launch could not be waited for");
    end_turn();
}

void on_traced_context_end(CUcontext ended)
{
    if (ended != context)
        return;
    context = NULL;
    forget_launches();
}
