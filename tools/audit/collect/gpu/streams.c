#include "streams.h"

#include "audit/collect/empty_function.h"
#include "audit/collect/frameworks/loaded_library.h"
#include "audit/collect/frameworks/torch_allocator.h"
#include "audit/collect/guards.h"
#include "audit/collect/pending.h"
#include "audit/collect/queries.h"
#include "audit/collect/transfers.h"
#include "handlers.h"

#include <stdio.h>

static struct hash_table devices, streams, events;
static struct hash_table recorded_in; /* by event: its stream */
static struct hash_table behind_host; /* the streams that may have a host function to wait for */

static uint32_t define_stream(CUcontext context, Sanitizer_StreamHandle handle,
                              enum stream_kind kind)
{
    const uint32_t number = audit_stream(device_number(context), kind);
    audit_put(&streams, KEY(handle), number);
    return number;
}

void define_device(CUcontext context, const char *description)
{
    static uint32_t count;
    audit_line("device %u %s", ++count, description);
    audit_put(&devices, KEY(context), count);
    Sanitizer_StreamHandle legacy;
    if (!audit_settings.order && TRY(sanitizerGetStreamHandle(context, NULL, &legacy)) == 0)
        define_stream(context, legacy, STREAM_LEGACY);
}

uint32_t device_number(CUcontext context)
{
    if (!audit_table_get(&devices, KEY(context)))
        define_device(context, "a context that started before the audit");
    return (uint32_t)audit_table_get(&devices, KEY(context));
}

/* The streams that no call makes are the threads' own, which block. */
uint32_t stream_number(CUcontext context, Sanitizer_StreamHandle stream)
{
    const uint64_t number = audit_table_get(&streams, KEY(stream));
    return number ? (uint32_t)number : define_stream(context, stream, STREAM_BLOCKING);
}

uint32_t stream_of_call(void)
{
    Sanitizer_StreamHandle handle = NULL;
    MUST(sanitizerGetStreamHandle(call.context,
                                  call.stream == CU_STREAM_LEGACY ? NULL : call.stream, &handle));
    return stream_number(call.context, handle);
}

static void stream_created(CUstream stream, bool blocking)
{
    Sanitizer_StreamHandle handle;
    if (MUST(sanitizerGetStreamHandle(call.context, stream, &handle)))
        define_stream(call.context, handle, blocking ? STREAM_BLOCKING : STREAM_NON_BLOCKING);
}

void after_stream_create(void)
{
    const cuStreamCreate_params *created = call.parameters; /* with a priority, it starts alike */
    stream_created(*created->phStream, !(created->Flags & CU_STREAM_NON_BLOCKING));
}

void after_green_stream_create(void)
{
    stream_created(**(CUstream *const *)call.parameters, false);
}

void on_stream_destroyed(const Sanitizer_ResourceStreamData *stream)
{
    audit_put(&streams, KEY(stream->hStream), 0);
}

uint32_t event_number(CUevent event)
{
    static uint32_t count;
    if (!audit_table_get(&events, KEY(event)))
        audit_put(&events, KEY(event), ++count);
    return (uint32_t)audit_table_get(&events, KEY(event));
}

/* A wait does not cover what other threads issue while it lasts. */
static void learnt_in_call(enum learnt how, enum waited_for what, uint32_t number)
{
    audit_learnt(how, what, number, call.name ? call.last_op : audit_last_op());
}

void host_happened_to_wait_for(uint32_t stream)
{
    learnt_in_call(LEARNT_TOLD, WAITED_STREAM, stream);
}

void host_waited_for(uint32_t stream)
{
    learnt_in_call(LEARNT_WAITED, WAITED_STREAM, stream);
    audit_put(&behind_host, stream, false);
    audit_release_sources(stream);
}

static void waited_for_device(CUcontext context)
{
    learnt_in_call(LEARNT_WAITED, WAITED_DEVICE, device_number(context));
    audit_release_sources(0);
    audit_table_free(&behind_host);
}

/* Its work ends with it, and so may its pinned memory. The next context gets the same addresses. */
void on_context_end(CUcontext context)
{
    if (audit_table_get(&devices, KEY(context)))
        waited_for_device(context);
}

/* CUDA says only that a free may wait. Drivers do, and correct programs rely on it. */
void before_free(void)
{
    audit_check_sources();
    if (call.context && *(void *const *)call.parameters)
        waited_for_device(call.context);
}

static struct hash_table imported_events;

/* It orders nothing until something waits for it, so each such wait gets a line. */
void after_event_import(void)
{
    audit_put(&imported_events, KEY(**(CUevent *const *)call.parameters), true);
    audit_once("unseen the work behind an event of another process");
    audit_stop_guarding();
    audit_stop_refusing();
}

static void note_if_imported(CUevent event)
{
    if (audit_table_get(&imported_events, KEY(event)))
        audit_line("foreign-wait");
}

static void waited_for_event(CUevent event, bool by_allocator)
{
    note_if_imported(event);
    const uint32_t number = (uint32_t)audit_table_get(&events, KEY(event));
    if (number && by_allocator)
        audit_polled(number);
    else if (number)
        learnt_in_call(LEARNT_WAITED, WAITED_EVENT, number);
    audit_release_sources(0);
}

/* The Sanitizer API may report a query that succeeds as a wait. */
static bool in_query(void)
{
    return call.name && (strstr(call.name, "Query") || strstr(call.name, "ElapsedTime"));
}

void on_event(Sanitizer_CallbackId id, const Sanitizer_EventData *event)
{
    const uint64_t key = KEY(event->event);
    if (id == SANITIZER_CBID_EVENTS_RECORD) {
        const uint32_t stream = stream_number(event->context, event->hStream);
        audit_record(event_number(event->event), stream);
        audit_put(&recorded_in, key, stream);
    } else if (id == SANITIZER_CBID_EVENTS_STREAM_WAIT) {
        const uint32_t stream = stream_number(event->context, event->hStream);
        audit_wait(event_number(event->event), stream);
        note_if_imported(event->event);
        if (audit_table_get(&behind_host, audit_table_get(&recorded_in, key)))
            audit_put(&behind_host, stream, true);
    } else if (id == SANITIZER_CBID_EVENTS_SYNCHRONIZE && !in_query()) {
        waited_for_event(event->event, false);
    } else if (id == SANITIZER_CBID_EVENTS_DESTROYED) {
        audit_pending_forget_event((uint32_t)audit_table_get(&events, key));
        audit_forget_queries((uint32_t)audit_table_get(&events, key));
        audit_put(&events, key, 0);
        audit_put(&recorded_in, key, 0);
        audit_put(&imported_events, key, false);
    }
}

void on_synchronised(Sanitizer_CallbackId id, const Sanitizer_SynchronizeData *waited)
{
    if (id == SANITIZER_CBID_SYNCHRONIZE_STREAM_SYNCHRONIZED && !in_query())
        host_waited_for(stream_number(waited->context, waited->hStream));
    else if (id == SANITIZER_CBID_SYNCHRONIZE_CONTEXT_SYNCHRONIZED)
        waited_for_device(waited->context);
}

static bool has_answer(void)
{
    return call.succeeded || *call.result == CUDA_ERROR_NOT_READY;
}

static void answer_query(enum waited_for what, uint32_t number)
{
    audit_host_queries();
    if (!audit_may_answer(what, number)) {
        *call.result = CUDA_ERROR_NOT_READY;
    } else if (call.succeeded) {
        audit_answered(what, number, call.last_op);
        audit_release_sources(0);
    }
}

void after_stream_query(void)
{
    if (has_answer())
        answer_query(WAITED_STREAM, stream_of_call());
}

void after_event_query(void)
{
    CUevent event = ((const cuEventQuery_params *)call.parameters)->hEvent;
    const uint32_t number = (uint32_t)audit_table_get(&events, KEY(event));
    if (call.succeeded)
        note_if_imported(event);
    if (!has_answer() || !number)
        return;
    unlock();
    const bool by_allocator = torch_is_polling();
    lock();
    if (!by_allocator)
        answer_query(WAITED_EVENT, number);
    else if (call.succeeded)
        waited_for_event(event, true);
}

/* It succeeds only once its events are complete, so a later query must not be refused. */
void after_elapsed_time(void)
{
    const struct {
        float *milliseconds;
        CUevent events[2];
    } *timed = call.parameters; /* as in every version */
    for (size_t i = 0; i < 2; i++) {
        const uint32_t number = (uint32_t)audit_table_get(&events, KEY(timed->events[i]));
        if (number && audit_pending_awaited(WAITED_EVENT, number).open_op)
            learnt_in_call(LEARNT_TOLD, WAITED_EVENT, number);
    }
}

void host_function_issued(uint32_t stream)
{
    audit_host_function(stream);
    audit_put(&behind_host, stream, true);
}

void guard_copy(uint32_t op, uint32_t node, uint32_t stream, const struct task *task)
{
    if (behind_host.count)
        audit_skip_guard(task);
    else
        audit_guard_copy(op, node, stream, task, call_finishes);
}

void release_sources_behind_host(uint32_t stream)
{
    if (audit_table_get(&behind_host, stream))
        audit_release_sources(stream);
}

/* XLA orders the reuse of its buffers by host functions, so what they tell it is always heeded. */
static bool is_xla_function(CUhostFn function)
{
    static const struct loaded_library *_Atomic xla;
    const void *address;
    memcpy(&address, &function, sizeof address);
    unlock();
    return relock(library_holds(loaded_library("xla_cuda_plugin", &xla), address));
}

/* The function may run, and wake another thread, before its call has returned. */
void before_host_function(void)
{
    audit_check_sources();
    const CUhostFn function = strstr(call.name, "HostFunc")
                                  ? ((const cuLaunchHostFunc_params *)call.parameters)->fn
                                  : NULL;
    const bool is_empty = function && audit_does_nothing(function);
    const bool is_wait = function && is_xla_function(function);
    const struct task task = {.kind = is_empty ? TASK_EMPTY : TASK_HOST, .location = call.location};
    const uint32_t stream = stream_of_call();
    const uint32_t op = audit_op(stream, this_thread(), &task, true);
    if (is_wait)
        audit_waited(WAITED_OP, op);
    if (!is_empty)
        host_function_issued(stream);
}

void note_unfollowed_order(void)
{
    audit_once("unfollowed the order that comes of %s", call.name);
    audit_stop_guarding();
    audit_stop_refusing();
}

/* Its stream is unknown too, so it goes in one that orders nothing. */
void note_unknown_work(void)
{
    static uint32_t stream;
    char what[128];
    snprintf(what, sizeof what, "%.*s", (int)strcspn(call.name, "_"), call.name);
    const struct task task = opaque_task(what);
    if (!stream)
        stream = audit_stream(device_number(call.context), STREAM_NON_BLOCKING);
    audit_op(stream, this_thread(), &task, true);
}
