/*
 * The shadow on the GPU. It is read and emptied once every traced launch has ended, so the
 * collector waits after each. That wait is limited: kernels may be waiting for work that the host
 * has yet to issue. They are then left running, and their footprints are read after a later call.
 */
#include "tracer.h"

#include "audit/collect/tracing.h"
#include "handlers.h"
#include "kernel_names.h"
#include "modules.h"
#include "patching.h"

#include <pthread.h>
#include <string.h>
#include <time.h>

enum { MAX_RUNNING = 256, KERNELS_PER_WAIT = 256, LEAST_DELAY_US = 10 };
enum { PATCH_SHARE = 3 }; /* a patched launch that is skipped takes about a third of a traced one */

/* What the driver needs for patched kernels' stacks, and the program for its modules and graphs. */
#define SPARE_MEMORY ((size_t)384 << 20)
#define TOO_LITTLE_MEMORY                                                                          \
    "unseen the kernels of some launches, since too little memory was free on the GPU"

/* One thread at a time holds this, from the start of a traced call to its end. */
static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
static CUcontext context;
static CUstream own_stream;
static struct shadow_home home;
static struct hash_table durations; /* by subject: the microseconds that it would take, patched */

/* What has been launched since the shadow was last emptied. */
static CUevent running[MAX_RUNNING];
static size_t running_count;
static struct traced_kernel *kernels;
static size_t kernel_count;
static bool in_use[SHADOW_LAUNCHES];
static size_t code_words_used;
static uint64_t traced_subject;

static bool fetch(void *to, const void *from, size_t size)
{
    return MUST(cuMemcpyDtoHAsync_v2(to, KEY(from), size, own_stream)) &&
           MUST(cuStreamSynchronize(own_stream));
}

static bool clear(void *at, size_t size)
{
    return MUST(cuMemsetD8Async(KEY(at), 0, size, own_stream));
}

static bool store(void *to, const void *from, size_t size)
{
    return MUST(cuMemcpyHtoDAsync_v2(KEY(to), from, size, own_stream));
}

static size_t free_memory(void)
{
    size_t available = 0, total;
    TRY(cuMemGetInfo_v2(&available, &total));
    return available;
}

static bool start_shadow(CUdeviceptr address, struct shadow_room room)
{
    void *memory = (void *)(uintptr_t)address; /* NOLINT(performance-no-int-to-ptr) */
    home = (struct shadow_home){memory, .fetch = fetch, .store = store, .clear = clear,
                                .record_loads = record_map_loads};
    if (context || MUST(cuStreamCreate(&own_stream, CU_STREAM_NON_BLOCKING))) {
        context = call.context;
        if (clear(memory, audit_shadow_size(room)) && audit_lay_out_shadow(&home, room) &&
            MUST(cuStreamSynchronize(own_stream)))
            return true;
    }
    home.shadow = NULL;
    audit_stop("the audit's memory on the GPU could not be set up");
    return false;
}

/* The full size is about 200 MiB. With less free, most parts get a quarter or a sixteenth. */
static bool make_shadow(void)
{
    const size_t available = free_memory();
    for (uint32_t share = 1; share <= 16; share *= 4) {
        const struct shadow_room room = {.slots = (1 << 20) / share,
                                         .chunks = (56 << 10) / share,
                                         .bitmaps = (96 << 10) / share,
                                         .ring_pages = (1 << 13) / share};
        const size_t size = audit_shadow_size(room);
        CUdeviceptr address;
        if (available >= size + SPARE_MEMORY && TRY(cuMemAlloc_v2(&address, size)) == 0)
            return start_shadow(address, room);
    }
    audit_once(TOO_LITTLE_MEMORY);
    return false;
}

static void forget_launches(void)
{
    memset(in_use, 0, sizeof in_use);
    kernel_count = running_count = code_words_used = 0;
}

static void harvest_if_ended(void)
{
    if (!running_count)
        return;
    for (size_t i = running_count; i-- > 0;)
        if (!event_finishes(running[i], 0))
            return;
    for (size_t i = 0; i < running_count; i++)
        TRY(cuEventDestroy_v2(running[i]));
    /* Kernels with no operation have left their marks too, so all the launches are cleared. */
    if (!audit_harvest(&home, kernels, kernel_count) ||
        !clear(home.layout.launches, SHADOW_LAUNCHES * sizeof(struct shadow_launch)) ||
        !clear(home.layout.histories, sizeof(uint32_t) * HISTORIES * HISTORY_WORDS) ||
        !MUST(cuStreamSynchronize(own_stream)))
        audit_stop("kernels' footprints could not be read from the GPU");
    forget_launches();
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
    harvest_if_ended();
    end_turn();
}

/* The program's own memory comes first. The next traced launch makes a smaller shadow, or none. */
void leave_room_for(size_t bytes)
{
    if (!home.shadow || call.context != context || !take_turn(1))
        return;
    harvest_if_ended();
    const bool is_tight = !running_count && free_memory() < bytes + SPARE_MEMORY / 2;
    swap_capture_mode();
    const bool can_free = is_tight && pause_launches(); /* or the free would wait for ever */
    swap_capture_mode();
    if (can_free && home.shadow && MUST(cuMemFree_v2(KEY(home.shadow))))
        home.shadow = NULL;
    if (is_tight)
        resume_launches();
    end_turn();
}

/* On success, this thread has the turn. */
static bool shadow_is_ready(bool alone)
{
    if (!audit_recording() || !call.context || !take_turn(1))
        return false;
    const bool is_ours = !context || call.context == context;
    if (!is_ours)
        audit_once("unseen the kernels of a second GPU or context in one process");
    if (is_ours)
        harvest_if_ended();
    if (is_ours && running_count < (alone ? 1 : MAX_RUNNING) && (home.shadow || make_shadow())) {
        swap_capture_mode(); /* the program's own call runs under its own rules */
        return true;
    }
    end_turn();
    return false;
}

/* With no memory for a first shadow, there may be none for the stacks of patched kernels. */
void check_room_for_patch(void)
{
    static bool checked;
    if (checked || !call.context || !audit_recording())
        return;
    checked = true;
    swap_capture_mode();
    const bool has_room = free_memory() >= SPARE_MEMORY;
    swap_capture_mode();
    if (has_room)
        return;
    audit_once(TOO_LITTLE_MEMORY);
    abandon_patch();
}

bool begin_launch(struct launch_plan plan)
{
    check_room_for_patch();
    const int64_t least_us = LEAST_DELAY_US * (int64_t)plan.kernels;
    const int64_t last_us = (int64_t)audit_table_get(&durations, plan.subject);
    bool patched = false;
    if (plan.needs_patch)
        patched = require_patch();
    else if (plan.trace)
        patched = want_patch();
    else
        spare_patch(last_us > least_us ? last_us : least_us);
    if (!plan.trace || !patched || !shadow_is_ready(plan.is_graph))
        return false;
    traced_subject = plan.subject;
    return true;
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

static void note_footprint_only(const Sanitizer_LaunchData *launch, uint32_t number)
{
    static uint32_t yes = true;
    TRY(sanitizerMemcpyHostToDeviceAsync(&home.layout.launches[number].footprint_only, &yes,
                                         sizeof yes, launch->hStream));
}

/* A patched kernel must always be given its data, if only NULL. */
void skip_kernel(const Sanitizer_LaunchData *launch)
{
    if (is_patched(launch->module))
        TRY(sanitizerSetLaunchCallbackData(launch->hLaunch, launch->function, launch->hStream,
                                           NULL));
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
                 .name = name_of_kernel(launch->module, launch->functionName),
                 .grid = {launch->gridDim_x, launch->gridDim_y, launch->gridDim_z},
                 .block = {launch->blockDim_x, launch->blockDim_y, launch->blockDim_z}},
        .launch = launch->gridId % SHADOW_LAUNCHES};
    if (is_collective(launch->functionName))
        audit_once("unseen what collectives do on other GPUs");
    if (trace && launch->context != context)
        audit_once("unseen the kernels of a second GPU or context in one process");
    kernel.traced =
        trace && launch->context == context && !in_use[kernel.launch] && is_patched(launch->module);
    kernel.shares_number = trace && in_use[kernel.launch];
    const struct traits *traits = traits_of_kernel(launch->module, launch->functionName);
    kernel.fenced = traits->fenced;
    kernel.swaps = traits->swaps;
    kernel.atomics = traits->atomics;
    kernel.volatile_code = traits->volatile_words;
    kernel.hides_signals = traits->hides_signals;
    if (kernel.traced)
        note_untraced_accesses(traits->uses);
    in_use[kernel.launch] |= kernel.traced;
    if (kernel.traced && kernel.volatile_code)
        kernel.hides_signals |= !note_volatile_code(launch, kernel.launch, traits);
    if (kernel.traced && early)
        note_early_code(launch, kernel.launch, traits->early_bytes);
    if (kernel.traced && !early && !kernel.fenced && !kernel.volatile_code &&
        !audit_compares_blocks(kernel.task.name))
        note_footprint_only(launch, kernel.launch);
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
                                     .name = kernel->task.name,
                                     .partly_traced = implied->incomplete,
                                     .fenced = kernel->fenced,
                                     .swaps = kernel->swaps,
                                     .atomics = kernel->atomics,
                                     .hides_signals = kernel->hides_signals,
                                     .volatile_code = kernel->volatile_code};
    for (size_t i = 0; i < implied->count; i++)
        audit_touch(traced, implied->items[i].access, implied->items[i].extent);
}

/* Behind a launch that was left running, this one may be waiting too. */
static void await_launch(void)
{
    const int64_t start_us = microseconds();
    if (running_count++ == 0 && event_finishes(running[0], 1 + kernel_count / KERNELS_PER_WAIT))
        audit_put(&durations, traced_subject, (uint64_t)(microseconds() - start_us) / PATCH_SHARE);
    harvest_if_ended();
}

void end_trace(void)
{
    swap_capture_mode();
    audit_flush();
    if (!call.succeeded && !running_count)
        forget_launches();
    else if (call.succeeded && mark_end_of_call(&running[running_count]))
        await_launch();
    else if (call.succeeded)
        audit_stop("the end of a launch could not be waited for");
    end_turn();
}

void on_traced_context_end(CUcontext ended)
{
    if (ended != context)
        return;
    context = NULL;
    home.shadow = NULL;
    forget_launches();
}
