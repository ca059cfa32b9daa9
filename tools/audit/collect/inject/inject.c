/* The library's entry point, and which of the driver's callbacks goes where. */
#include "audit/collect/gpu/callback_count.h"
#include "audit/collect/gpu/captures.h"
#include "audit/collect/gpu/handlers.h"
#include "audit/collect/gpu/kernel_names.h"
#include "audit/collect/gpu/patching.h"
#include "audit/collect/gpu/python_location.h"
#include "audit/collect/gpu/sanitizer_release.h"
#include "audit/collect/gpu/streams.h"
#include "audit/collect/gpu/tracer.h"
#include "audit/collect/guards.h"
#include "audit/collect/locations.h"
#include "audit/collect/tracing.h"
#include "audit/collect/transfers.h"
#include "audit/extract/gpu/save_call.h"
#include "audit/reorder/gpu/reordered_call.h"

#include <errno.h>
#include <fnmatch.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum location_rule { NO_LOCATION, LOCATED };
enum { NO_STREAM = -1, IN_CONFIG = -2, MAX_CALL_ID = 2048 };

static void after_graph_launch(void)
{
    call.op = after_replay();
}

/* Its stream may be capturing, so the copies that are reported within it may never have run. */
static void before_unknown_call(void)
{
    call.unknown = true;
    spare_patch(0);
}

/* A graph must be made with the patch on. */
static void before_graph_change(void)
{
    check_room_for_patch();
    require_patch();
}

/* For an unload, and for work that may wait for a later launch, which a switch would hold up. */
static void keep_from_switch(void)
{
    spare_patch(0);
}

static void before_callback(void)
{
    keep_from_switch();
    before_host_function();
}

/* Both of these calls take the size second. */
static void before_sized_allocation(void)
{
    leave_room_for(((const cuMemAlloc_v2_params *)call.parameters)->bytesize);
    before_device_allocation();
}

static const struct api {
    const char *name; /* without _v2, _ptsz and the like; a * stands for any letters */
    int stream;       /* where among its parameters */
    enum location_rule location;
    void (*before)(void), (*after)(void);
    bool after_failure; /* `after` is called even if it failed */
}
/* clang-format off */
#define ON(function, version) #function, offsetof(function##version##_params, hStream)
audited[] = {
    {ON(cuLaunchKernel, ), LOCATED, before_launch, after_launch, true},
    {ON(cuLaunchCooperativeKernel, ), LOCATED, before_launch, after_launch, true},
    {"cuLaunchKernelEx", IN_CONFIG, LOCATED, before_launch, after_launch, true},
    {ON(cuGraphLaunch, ), LOCATED, before_replay, after_graph_launch, true},
    {ON(cuLaunchHostFunc, ), LOCATED, before_callback, NULL, false},
    {ON(cuStreamAddCallback, ), LOCATED, before_callback, NULL, false},

    {ON(cuMemcpyAsync, ), LOCATED, NULL, after_copy, false},
    {ON(cuMemcpyHtoDAsync, _v2), LOCATED, NULL, after_copy, false},
    {ON(cuMemcpyDtoHAsync, _v2), LOCATED, NULL, after_copy, false},
    {ON(cuMemcpyDtoDAsync, _v2), LOCATED, NULL, after_copy, false},
    {ON(cuMemcpy2DAsync, _v2), LOCATED, NULL, after_copy, false},
    {ON(cuMemcpy3DAsync, _v2), LOCATED, NULL, after_copy, false},
    {ON(cuMemcpyHtoAAsync, _v2), LOCATED, NULL, after_copy, false},
    {ON(cuMemcpyAtoHAsync, _v2), LOCATED, NULL, after_copy, false},
    {ON(cuMemcpyPeerAsync, ), LOCATED, NULL, after_copy, false},
    {ON(cuMemcpy3DPeerAsync, ), LOCATED, NULL, after_copy, false},
    {ON(cuMemsetD8Async, ), LOCATED, NULL, after_copy, false},
    {ON(cuMemsetD16Async, ), LOCATED, NULL, after_copy, false},
    {ON(cuMemsetD32Async, ), LOCATED, NULL, after_copy, false},
    {ON(cuMemsetD2D8Async, ), LOCATED, NULL, after_copy, false},
    {ON(cuMemsetD2D16Async, ), LOCATED, NULL, after_copy, false},
    {ON(cuMemsetD2D32Async, ), LOCATED, NULL, after_copy, false},
#if CUDA_VERSION >= 13000
    {"cuMemcpyBatchAsync_v2*", offsetof(struct batch_v2_parameters, hStream), LOCATED, NULL, after_batch, false},
#endif
    {"cuMemcpyBatchAsync", NO_STREAM, NO_LOCATION, NULL, after_unread_batch, false},
    {"cuMemcpy3DBatchAsync", NO_STREAM, NO_LOCATION, NULL, after_unread_batch, false},
    {"cuMemcpy*Async", NO_STREAM, NO_LOCATION, before_unknown_call, note_unknown_work, false},
    {"cuMemset*Async", NO_STREAM, NO_LOCATION, before_unknown_call, note_unknown_work, false},
    {"cuMemcpy*", NO_STREAM, LOCATED, NULL, after_copy, false},
    {"cuMemset*", NO_STREAM, LOCATED, NULL, after_copy, false},

    {ON(cuMemAllocAsync, ), LOCATED, NULL, after_allocate_async, false},
    {ON(cuMemAllocFromPoolAsync, ), LOCATED, NULL, after_allocate_async, false},
    {ON(cuMemFreeAsync, ), LOCATED, NULL, after_free_async, false},
    {"cuMemAllocHost", NO_STREAM, LOCATED, before_host_allocation, NULL, false},
    {"cuMemHostAlloc", NO_STREAM, LOCATED, before_host_allocation, NULL, false},
    {"cuMemAlloc", NO_STREAM, LOCATED, before_sized_allocation, NULL, false},
    {"cuMemAlloc*", NO_STREAM, LOCATED, before_device_allocation, NULL, false},
    {"cuMemCreate", NO_STREAM, NO_LOCATION, before_sized_allocation, after_new_handle, false},
    {"cuMemImportFromShareableHandle", NO_STREAM, NO_LOCATION, NULL, after_new_handle, false},
    {"cuMemMap", NO_STREAM, LOCATED, NULL, after_map, false},
    {"cuMemUnmap", NO_STREAM, LOCATED, NULL, after_unmap, false},
    {"cuMemFree", NO_STREAM, LOCATED, before_device_free, NULL, false},
    {"cuMemHostUnregister", NO_STREAM, NO_LOCATION, before_unregister, NULL, false},
    {"cuMemFreeHost", NO_STREAM, LOCATED, before_free, NULL, false},

    {"cuStreamCreate*", NO_STREAM, NO_LOCATION, NULL, after_stream_create, false},
    {"cuGreenCtxStreamCreate", NO_STREAM, NO_LOCATION, NULL, after_green_stream_create, false},
    {ON(cuStreamQuery, ), NO_LOCATION, audit_check_sources, after_stream_query, true},
    {"cuEventQuery", NO_STREAM, NO_LOCATION, audit_check_sources, after_event_query, true},
    {"cuEventElapsedTime", NO_STREAM, NO_LOCATION, audit_check_sources, after_elapsed_time, false},
    {"cuStreamSynchronize", NO_STREAM, NO_LOCATION, audit_check_sources, harvest_ended_launches, false},
    {"cuEventSynchronize", NO_STREAM, NO_LOCATION, audit_check_sources, harvest_ended_launches, false},
    {"cuCtxSynchronize", NO_STREAM, NO_LOCATION, audit_check_sources, harvest_ended_launches, false},
    {"cuStreamWaitValue*", NO_STREAM, NO_LOCATION, keep_from_switch, note_unfollowed_order, false},
    {"cuStreamWriteValue*", NO_STREAM, NO_LOCATION, NULL, note_unfollowed_order, false},
    {"cuSignalExternalSemaphoresAsync", NO_STREAM, NO_LOCATION, NULL, note_unfollowed_order, false},
    {"cuGreenCtxCreate", NO_STREAM, NO_LOCATION, NULL, note_unfollowed_order, false},
    {"cuStreamBatchMemOp", NO_STREAM, NO_LOCATION, keep_from_switch, note_unfollowed_order, false},
    {"cuWaitExternalSemaphoresAsync", NO_STREAM, NO_LOCATION, keep_from_switch, note_unfollowed_order, false},
    {"cuCtxWaitEvent", NO_STREAM, NO_LOCATION, NULL, note_unfollowed_order, false},
    {"cuCtxRecordEvent", NO_STREAM, NO_LOCATION, NULL, note_unfollowed_order, false},
    {"cuGreenCtxWaitEvent", NO_STREAM, NO_LOCATION, NULL, note_unfollowed_order, false},
    {"cuGreenCtxRecordEvent", NO_STREAM, NO_LOCATION, NULL, note_unfollowed_order, false},
    {"cuIpcOpenEventHandle", NO_STREAM, NO_LOCATION, NULL, after_event_import, false},

    {"cuStreamBeginCapture*", 0, NO_LOCATION, before_graph_change, after_begin_capture, false},
    {"cuStreamBeginRecaptureToGraph", 0, NO_LOCATION, before_graph_change, after_begin_capture, false},
    {"cuStreamEndCapture", 0, NO_LOCATION, NULL, after_end_capture, true},
    {"cuGraphAddDependencies", NO_STREAM, NO_LOCATION, NULL, NULL, false},
    {"cuGraphAdd*", NO_STREAM, LOCATED, before_graph_change, after_add_node, false},
    {"cuGraphClone", NO_STREAM, NO_LOCATION, before_graph_change, after_clone, false},
    {"cuGraphDestroy", NO_STREAM, NO_LOCATION, before_graph_destroy, NULL, false},
    {"cuGraphInstantiate*", NO_STREAM, NO_LOCATION, before_graph_change, after_instantiate, false},
    {"cuGraphExecUpdate", NO_STREAM, NO_LOCATION, before_graph_change, after_update, false},
    {"cuGraphExecDestroy", NO_STREAM, NO_LOCATION, before_exec_destroy, NULL, false},
    {"cuGraphExecKernelNodeSetParams", NO_STREAM, NO_LOCATION, before_graph_change, after_set_kernel, false},
    {"cuGraphExecMemcpyNodeSetParams", NO_STREAM, NO_LOCATION, before_graph_change, after_set_copy, false},
    {"cuGraphExecMemsetNodeSetParams", NO_STREAM, NO_LOCATION, before_graph_change, after_set_memset, false},
    {"cuGraphExecChildGraphNodeSetParams", NO_STREAM, NO_LOCATION, before_graph_change, after_set_child, false},
    {"cuGraphExecEvent*", NO_STREAM, NO_LOCATION, before_graph_change, after_set_event, false},
    {"cuGraphExecNodeSetParams", NO_STREAM, NO_LOCATION, before_graph_change, after_set_any, false},
    {"cuGraphNodeSetEnabled", NO_STREAM, NO_LOCATION, before_graph_change, after_set_enabled, false},
    {"cuGraph*NodeSet*", NO_STREAM, NO_LOCATION, before_graph_change, NULL, false},
    {"cuGraphUpload", NO_STREAM, NO_LOCATION, before_graph_change, NULL, false},

    {"cuModuleUnload", NO_STREAM, NO_LOCATION, keep_from_switch, NULL, false},
    {"cuLibraryUnload", NO_STREAM, NO_LOCATION, keep_from_switch, NULL, false},
    {"cuProfilerStart", NO_STREAM, NO_LOCATION, audit_trace_afresh, NULL, false},
    {NULL, NO_STREAM, NO_LOCATION, NULL, NULL, false},
};
/* clang-format on */

static _Thread_local bool in_collector;
static bool forked;

static bool matches(const char *pattern, const char *name)
{
    char base[128];
    snprintf(base, sizeof base, "%.*s", (int)strcspn(name, "_"), name);
    return fnmatch(pattern, base, 0) == 0 || fnmatch(pattern, name, 0) == 0;
}

static bool matches_any(const char *const *patterns, const char *name)
{
    while (*patterns && !matches(*patterns, name))
        patterns++;
    return *patterns != NULL;
}

/* Of a call that has no row. A newer driver has calls that no list here can name. */
static bool may_issue_work(const char *name)
{
    static const char *const take_streams[] = {
        "cu*Async", "cuStream*", "cuLaunch*", "cuGraphLaunch*", "cuGraphicsMapResources", NULL};
    /* These change no data, or have callbacks of their own. */
    static const char *const harmless[] = {"cuStreamGet*",
                                           "cuStreamSet*",
                                           "cuStreamIsCapturing",
                                           "cuStreamCopyAttributes",
                                           "cuStreamDestroy",
                                           "cuStreamWaitEvent",
                                           "cuStreamUpdateCaptureDependencies",
                                           "cuStreamAttachMemAsync",
                                           "cuMemPrefetch*",
                                           NULL};
    return matches_any(take_streams, name) && !matches_any(harmless, name);
}

static const struct api *find_api(Sanitizer_CallbackId id, const char *name)
{
    static const struct api unknown = {
        "*", NO_STREAM, NO_LOCATION, before_unknown_call, note_unknown_work, false};
    static const struct api *_Atomic known[MAX_CALL_ID];
    const struct api *api = id < MAX_CALL_ID ? known[id] : NULL;
    if (api)
        return api;
    for (api = audited; api->name && !matches(api->name, name);)
        api++;
    if (!api->name && may_issue_work(name))
        api = &unknown;
    if (id < MAX_CALL_ID)
        known[id] = api;
    return api;
}

/* For a call that takes none, the default stream. */
static CUstream stream_parameter(const struct api *api, const Sanitizer_CallbackData *data)
{
    const void *parameters = data->functionParams;
    CUstream stream = NULL;
    if (api->stream == IN_CONFIG)
        stream = ((const cuLaunchKernelEx_params *)parameters)->config->hStream;
    else if (api->stream != NO_STREAM)
        stream = *(const CUstream *)(const void *)((const char *)parameters + api->stream);
    return !stream && strstr(data->functionName, "_pt") ? CU_STREAM_PER_THREAD : stream;
}

static void enter(const struct api *api, const Sanitizer_CallbackData *data)
{
    call = (struct call){data->functionName, data->functionParams, .context = data->context};
    calls_begun++;
    lock();
    audit_record_host_accesses();
    call.last_op = audit_last_op();
    if (api->location == LOCATED)
        call.location = audit_caller();
    if (api->stream != NO_STREAM) {
        call.stream = stream_parameter(api, data);
        call.captured = api->location != NO_LOCATION && is_capturing(call.stream);
    }
    if (api->location == LOCATED && !call.captured) {
        note_uncaptured_work();
        save_before();
    }
    if (api->before && !call.captured)
        api->before();
    /* The driver may itself read a small copy's pinned source. */
    if (api->after == after_copy)
        audit_open_guards();
    else
        audit_arm_guards();
    if (api->before != before_launch) /* which returns at once, and is flushed then */
        audit_flush();
    unlock();
}

static void leave(const struct api *api, const Sanitizer_CallbackData *data)
{
    call.result = (CUresult *)data->functionReturnValue;
    call.succeeded = *call.result == CUDA_SUCCESS;
    lock();
    if (call.captured && call.succeeded)
        after_captured_work();
    else if (!call.captured && api->after && (call.succeeded || api->after_failure))
        api->after();
    save_after();
    if (!call.succeeded && api->location == LOCATED) /* a flag's copy was not issued after all */
        audit_lift_up_to(0);
    release_patch();
    audit_arm_guards();
    audit_flush();
    unlock();
    call = (struct call){0};
}

static void reorder_call(const struct api *api, const Sanitizer_CallbackData *data)
{
    const bool has_stream = api->stream != NO_STREAM;
    const bool issues_work = api->location == LOCATED && (has_stream || api->after == after_copy);
    on_reordered_call(data, issues_work, issues_work ? stream_parameter(api, data) : NULL);
}

static void on_api(Sanitizer_CallbackId id, const Sanitizer_CallbackData *data)
{
    const struct api *api = find_api(id, data->functionName);
    if (api->stream == IN_CONFIG &&
        !((const cuLaunchKernelEx_params *)data->functionParams)->config)
        return; /* the driver refuses it */
    if (audit_settings.order)
        reorder_call(api, data);
    else if (data->callbackSite == SANITIZER_API_ENTER && api->name && !call.name)
        enter(api, data);
    else if (data->callbackSite == SANITIZER_API_EXIT && call.name &&
             strcmp(call.name, data->functionName) == 0)
        leave(api, data);
}

static void on_context_destroy(const Sanitizer_ResourceContextData *destroyed)
{
    on_context_end(destroyed->context);
    on_traced_context_end(destroyed->context);
    on_patched_context_end(destroyed->context);
}

static void on_module_loaded(const Sanitizer_ResourceModuleData *module)
{
    note_definitions(module);
    on_module(module);
}

static void on_resource(Sanitizer_CallbackId id, const void *data)
{
    if (id == SANITIZER_CBID_RESOURCE_CONTEXT_CREATION_FINISHED)
        on_context(data);
    else if (id == SANITIZER_CBID_RESOURCE_MODULE_LOADED)
        on_module_loaded(data);
    else if (audit_settings.order)
        return;
    else if (id == SANITIZER_CBID_RESOURCE_CONTEXT_DESTROY_STARTING)
        on_context_destroy(data);
    else if (id == SANITIZER_CBID_RESOURCE_MODULE_UNLOAD_STARTING)
        on_module_unloaded(data);
    else if (id == SANITIZER_CBID_RESOURCE_STREAM_DESTROY_FINISHED)
        on_stream_destroyed(data);
    else if (id >= SANITIZER_CBID_RESOURCE_DEVICE_MEMORY_ALLOC &&
             id <= SANITIZER_CBID_RESOURCE_HOST_MEMORY_FREE)
        on_memory(id, data);
}

static void on_work(Sanitizer_CallbackDomain domain, Sanitizer_CallbackId id, const void *data)
{
    if (domain == SANITIZER_CB_DOMAIN_RESOURCE)
        on_resource(id, data);
    else if (domain == SANITIZER_CB_DOMAIN_GRAPHS && id == SANITIZER_CBID_GRAPHS_NODE_LAUNCH_BEGIN)
        on_node(data);
    else if (domain == SANITIZER_CB_DOMAIN_GRAPHS &&
             id == SANITIZER_CBID_GRAPHS_GRAPHEXEC_CREATED &&
             ((const Sanitizer_GraphExecData *)data)->isDeviceLaunch)
        audit_once("unseen the launches of a graph from the device");
    else if (call.launches_graph || call.captured) /* the graph's nodes and edges say the rest */
        return;
    else if (domain == SANITIZER_CB_DOMAIN_LAUNCH && id == SANITIZER_CBID_LAUNCH_BEGIN)
        on_launch(data);
    else if (domain == SANITIZER_CB_DOMAIN_MEMCPY && id == SANITIZER_CBID_MEMCPY_STARTING &&
             !call.unknown)
        on_copy(data);
    else if (domain == SANITIZER_CB_DOMAIN_MEMSET && !call.unknown)
        on_memset(data);
    else if (domain == SANITIZER_CB_DOMAIN_EVENTS)
        on_event(id, data);
    else if (domain == SANITIZER_CB_DOMAIN_SYNCHRONIZE)
        on_synchronised(id, data);
}

static void SANITIZERAPI callback(void *unused, Sanitizer_CallbackDomain domain,
                                  Sanitizer_CallbackId id, const void *data)
{
    (void)unused;
    if (forked)
        return;
    /* The collector's own calls can load one of the program's modules, or upload its graph. */
    if (in_collector && domain != SANITIZER_CB_DOMAIN_GRAPHS &&
        (domain != SANITIZER_CB_DOMAIN_RESOURCE || id != SANITIZER_CBID_RESOURCE_MODULE_LOADED))
        return;
    const bool was_in_collector = in_collector;
    const int error = errno;
    in_collector = true;
    if (domain == SANITIZER_CB_DOMAIN_DRIVER_API) {
        on_api(id, data);
    } else {
        lock();
        on_work(domain, id, data);
        if (!call.name)
            audit_flush();
        unlock();
    }
    in_collector = was_in_collector;
    errno = error;
}

/* A forked child cannot use the GPU, and has no thread to release a lock that was held. */
static void after_fork(void)
{
    forked = true;
}

static void at_exit(void)
{
    if (forked || in_collector)
        return;
    lock();
    audit_stop_guarding();
    audit_something_new();
    audit_flush();
    unlock();
}

static void subscribe(void)
{
    static const Sanitizer_CallbackDomain domains[] = {
        SANITIZER_CB_DOMAIN_DRIVER_API, /* all that a hold needs */
        SANITIZER_CB_DOMAIN_RESOURCE,   /* all that a chain needs */
        SANITIZER_CB_DOMAIN_LAUNCH,      SANITIZER_CB_DOMAIN_GRAPHS,
        SANITIZER_CB_DOMAIN_MEMCPY,      SANITIZER_CB_DOMAIN_MEMSET,
        SANITIZER_CB_DOMAIN_SYNCHRONIZE, SANITIZER_CB_DOMAIN_EVENTS};
    const char *python_refusal = find_python();
    if (python_refusal && !audit_settings.order)
        audit_once("unseen the lines of Python, because %s", python_refusal);
    audit_location_hooks = (struct location_hooks){python_frames, python_location};
    pthread_atfork(NULL, NULL, after_fork);
    atexit(at_exit);
    if (!MUST(sanitizerSubscribe(&subscriber, callback, NULL))) {
        audit_once("lost the audit cannot run beside a profiler, a debugger or compute-sanitizer");
        return;
    }
    if (!confirm_release(count_callbacks(library.sanitizerGetCallbackState, subscriber)))
        return;
    const size_t needed = audit_settings.hold    ? 1
                          : audit_settings.order ? 2
                                                 : sizeof domains / sizeof *domains;
    for (size_t i = 0; i < needed; i++)
        MUST(sanitizerEnableDomain(1, subscriber, domains[i]));
}

/* The driver calls this as it starts, if CUDA_INJECTION64_PATH names the library. */
__attribute__((visibility("default"))) int InitializeInjection(void);

int InitializeInjection(void)
{
    static bool started;
    lock();
    if (!started && audit_start("gpu") && load_libraries()) {
        read_save_request();
        subscribe();
    }
    started = true;
    audit_flush();
    unlock();
    return 1;
}
