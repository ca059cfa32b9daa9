/*
 * A patched kernel calls the patch at each access, even in a launch that is skipped, and so runs up
 * to 20 times as long. The patch is therefore taken off once skipped launches have lost about as
 * much time as it takes to put it back. Time decides only that, and never what is traced.
 *
 * Two rules keep this safe:
 *
 * - The code changes only while none of the context's work is pending, and no thread is launching.
 * - A graph is made, changed and first launched only with the patch on. A graph that was made
 *   without it faults if it later runs with it. So if the patch cannot be put back for a new graph,
 *   it stays off for good.
 */
#include "patching.h"

#include "captures.h"
#include "handlers.h"

#include <pthread.h>
#include <sched.h>
#include <string.h>

/* patches.cu, as nvcc compiled it. */
__asm__(".section .rodata\n.balign 16\npatch_image: .incbin \"patches.fatbin\"\n.previous");
extern const char patch_image[] __attribute__((visibility("hidden")));

enum { SWITCH_COST_US = 30000, SHORT_WAIT_MS = 10, WAIT_MS = 1000, LONG_WAIT_MS = 10000 };

/* Only the first context's modules are switched. Those of any other stay patched. */
static CUcontext context;
static bool has_other_contexts, has_patched_modules;
static CUmodule *modules; /* NULL for one that was unloaded */
static size_t module_count;
static struct hash_table unpatched; /* by module */
static struct hash_table patchable; /* by context */

static bool paused;   /* no call may take a hold */
static bool changing; /* and none has one, so a switch may be under way */
static bool hears_nodes = true;
static bool settled;        /* no module is patched or unpatched again */
static bool was_never_idle; /* the last time that the patch was wanted */
static unsigned holders;
static _Thread_local bool holds, in_patch;
static int64_t lost_us, tolerated_us = SWITCH_COST_US;

static bool patch(CUcontext its_context, CUmodule module)
{
    static const struct {
        Sanitizer_InstructionId instruction;
        const char *function;
    } patches[] = {
        {SANITIZER_INSTRUCTION_GLOBAL_MEMORY_ACCESS, "on_access"},
        {SANITIZER_INSTRUCTION_MEMCPY_ASYNC, "on_async_load"},
#if TRACES_BULK_COPIES
        {SANITIZER_INSTRUCTION_BULK_COPY_GLOBAL_TO_SHARED, "on_bulk_load"},
        {SANITIZER_INSTRUCTION_BULK_COPY_SHARED_TO_GLOBAL, "on_bulk_store"},
        {SANITIZER_INSTRUCTION_BULK_REDUCTION_SHARED_TO_GLOBAL, "on_bulk_reduction"},
#endif
#if TRACES_MAP_LOADS
        {SANITIZER_INSTRUCTION_TMA_LOAD, "on_map_load"},
#endif
    };
    if (!audit_table_get(&patchable, KEY(its_context)) &&
        !MUST(sanitizerAddPatches(patch_image, its_context)))
        return false;
    audit_put(&patchable, KEY(its_context), true);
    for (size_t i = 0; i < sizeof patches / sizeof *patches; i++)
        if (!MUST(sanitizerPatchInstructions(patches[i].instruction, module, patches[i].function)))
            return false;
    return MUST(sanitizerPatchModule(module));
}

static void patch_or_stop(CUcontext its_context, CUmodule module)
{
    static pthread_mutex_t patching = PTHREAD_MUTEX_INITIALIZER; /* the API takes one at a time */
    unlock();
    relock(pthread_mutex_lock(&patching));
    in_patch = true;
    if (!patch(its_context, module))
        audit_stop("kernels cannot be instrumented here. The Sanitizer API must support this GPU, "
                   "driver and sandbox: see whether compute-sanitizer runs");
    in_patch = false;
    pthread_mutex_unlock(&patching);
}

bool is_patching(void)
{
    return in_patch;
}

/* A callback for each node slows a launch, and only a patched kernel needs it. */
static void listen_to_nodes(bool on)
{
    on |= has_other_contexts;
    hears_nodes &= on;
    MUST(sanitizerEnableDomain(on, subscriber, SANITIZER_CB_DOMAIN_GRAPHS));
    hears_nodes = on;
}

/*
 * The driver may hold its own locks here, so this must not wait for a switch. While a switch only
 * waits for holders, one of them may be loading this module for a graph, so it is patched.
 */
void add_module(const Sanitizer_ResourceModuleData *module)
{
    context = context ? context : module->context;
    const bool is_switched = module->context == context;
    if (is_switched && !audit_room((void **)&modules, module_count, sizeof(CUmodule)))
        return;
    if (is_switched)
        modules[module_count++] = module->module;
    if (is_switched && (changing || settled)) {
        audit_put(&unpatched, KEY(module->module), true);
        return;
    }
    holders++;
    has_patched_modules |= is_switched;
    if (!is_switched && !has_other_contexts) {
        has_other_contexts = true;
        listen_to_nodes(true);
    }
    patch_or_stop(module->context, module->module);
    holders--;
}

void remove_module(const Sanitizer_ResourceModuleData *module)
{
    audit_put(&unpatched, KEY(module->module), false);
    for (size_t i = module_count; i-- > 0;)
        if (modules[i] == module->module)
            modules[i] = NULL;
    while (module_count && !modules[module_count - 1])
        module_count--;
}

void on_patched_context_end(CUcontext ended)
{
    audit_put(&patchable, KEY(ended), false);
    if (ended != context)
        return;
    context = NULL;
    module_count = 0;
    settled = false;
    audit_table_free(&unpatched);
    listen_to_nodes(true);
}

bool is_patched(CUmodule module)
{
    return !audit_table_get(&unpatched, KEY(module));
}

static void let_other_threads_run(void)
{
    unlock();
    relock(sched_yield());
}

/* A driver before CUDA 12.5 cannot tell, and to ask would end a capture. */
static bool becomes_idle_by(int64_t deadline_us)
{
    CUevent event = NULL;
    if (!library.cuCtxRecordEvent || any_capture())
        return false;
    swap_capture_mode();
    const bool idle = TRY(cuEventCreate(&event, CU_EVENT_DISABLE_TIMING)) == 0 &&
                      TRY(cuCtxRecordEvent(call.context, event)) == 0 &&
                      query_until(event, deadline_us) == CUDA_SUCCESS;
    TRY(cuEventDestroy_v2(event));
    swap_capture_mode();
    return idle;
}

static void wait_for_other_switch(void)
{
    while (paused)
        let_other_threads_run();
}

static bool pause_until_idle(int64_t limit_ms)
{
    const int64_t deadline_us = microseconds() + limit_ms * 1000;
    paused = true;
    while (holders && microseconds() < deadline_us)
        let_other_threads_run();
    changing = !holders;
    return changing && becomes_idle_by(deadline_us);
}

bool pause_launches(void)
{
    wait_for_other_switch();
    return pause_until_idle(WAIT_MS);
}

void resume_launches(void)
{
    paused = changing = false;
}

/* Returns false, with nothing changed, if work was still pending at the limit. */
static bool switch_patch(bool on, int64_t limit_ms)
{
    const int64_t start_us = microseconds();
    const bool idle = pause_until_idle(limit_ms);
    bool all_switched = true;
    if (idle && on) /* first, since a module that was loaded after the loop would be left out */
        listen_to_nodes(true);
    for (size_t i = 0; idle && i < module_count; i++) {
        CUmodule module = modules[i];
        if (!module || is_patched(module) == on)
            continue;
        if (on)
            patch_or_stop(context, module);
        if (on || TRY(sanitizerUnpatchModule(module)) == 0)
            audit_put(&unpatched, KEY(module), !on);
        else
            all_switched = false;
    }
    if (idle)
        has_patched_modules = on;
    if (idle && !on && all_switched)
        listen_to_nodes(false);
    if (on && tolerated_us < INT64_MAX / 8) /* so a program that keeps needing it soon keeps it */
        tolerated_us += (microseconds() - start_us) / 2;
    lost_us = 0;
    resume_launches();
    return idle;
}

static bool may_switch(void)
{
    return call.context == context && !settled && !holds;
}

/* Returns whether every kernel of the call's context is patched. */
static bool hold_patch(void)
{
    holders += !holds;
    holds = true;
    return !settled && (call.context != context || !unpatched.count);
}

bool want_patch(void)
{
    if (!holds)
        wait_for_other_switch();
    if (may_switch() && unpatched.count)
        was_never_idle = !switch_patch(true, was_never_idle ? SHORT_WAIT_MS : LONG_WAIT_MS);
    if (was_never_idle)
        tolerated_us = INT64_MAX;
    lost_us = 0;
    const bool patched = hold_patch();
    if (patched && !hears_nodes && !unpatched.count) /* the unpatched modules have been unloaded */
        listen_to_nodes(true);
    return patched;
}

static void settle(void)
{
    if (!settled)
        audit_once("unseen the later kernels, since %s when they were to be instrumented",
                   call.context == context ? "the GPU was never idle"
                                           : "their context was not the current one");
    settled = true;
    listen_to_nodes(true);
}

bool require_patch(void)
{
    was_never_idle = false;
    /* Another context's graph may hold this one's kernels. A call with none will mostly fail. */
    if (want_patch() && (!call.context || !unpatched.count))
        return true;
    settle();
    return false;
}

void spare_patch(int64_t delay_us)
{
    if (!holds)
        wait_for_other_switch();
    const bool some_are_patched = may_switch() && has_patched_modules && !has_other_contexts;
    lost_us += some_are_patched ? delay_us : 0;
    if (some_are_patched && lost_us >= tolerated_us && !any_capture() &&
        !switch_patch(false, WAIT_MS) && tolerated_us < INT64_MAX / 8)
        tolerated_us *= 8;
    hold_patch();
}

void abandon_patch(void)
{
    if (holds || settled)
        return;
    wait_for_other_switch();
    settled = !context || (may_switch() && switch_patch(false, WAIT_MS));
    listen_to_nodes(true);
}

void release_patch(void)
{
    if (holds && call.succeeded && !call.context && unpatched.count &&
        (strstr(call.name, "Instantiate") || strstr(call.name, "Exec")))
        settle();
    holders -= holds;
    holds = false;
}
