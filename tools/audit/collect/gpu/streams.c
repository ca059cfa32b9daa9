#include "streams.h"

#include "audit/collect/frameworks/torch_allocator.h"
#include "audit/collect/guards.h"
#include "audit/collect/pending.h"
#include "audit/collect/transfers.h"
#include "handlers.h"

static struct hash_table devices, streams, events;
static struct hash_table recorded_in; /* by event: its stream */
static struct hash_table behind_host; /* the streams that may have a host function to wait for */

static uint32_t device_number(CUcontext context);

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

static uint32_t device_number(CUcontext context)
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

void host_waited_for(uint32_t stream)
{
    audit_waited(WAITED_STREAM, stream);
    audit_put(&behind_host, stream, false);
    audit_release_sources(stream);
}

static void waited_for_device(CUcontext context)
{
    audit_waited(WAITED_DEVICE, device_number(context));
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

static void waited_for_event(CUevent event, bool by_allocator)
{
    const uint32_t number = (uint32_t)audit_table_get(&events, KEY(event));
    if (number && by_allocator)
        audit_polled(number);
    else if (number)
        audit_waited(WAITED_EVENT, number);
    audit_release_sources(0);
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
        if (audit_table_get(&behind_host, audit_table_get(&recorded_in, key)))
            audit_put(&behind_host, stream, true);
    } else if (id == SANITIZER_CBID_EVENTS_SYNCHRONIZE &&
               !(call.name && strstr(call.name, "Query"))) {
        waited_for_event(event->event, false);
    } else if (id == SANITIZER_CBID_EVENTS_DESTROYED) {
        audit_pending_forget_event((uint32_t)audit_table_get(&events, key));
        audit_put(&events, key, 0);
        audit_put(&recorded_in, key, 0);
    }
}

void on_synchronised(Sanitizer_CallbackId id, const Sanitizer_SynchronizeData *waited)
{
    if (id == SANITIZER_CBID_SYNCHRONIZE_STREAM_SYNCHRONIZED)
        host_waited_for(stream_number(waited->context, waited->hStream));
    else if (id == SANITIZER_CBID_SYNCHRONIZE_CONTEXT_SYNCHRONIZED)
        waited_for_device(waited->context);
}

/* A query has succeeded only if its answer is "done". */
void after_stream_query(void)
{
    audit_host_queries();
    host_waited_for(stream_of_call());
}

void after_event_query(void)
{
    unlock();
    const bool by_allocator = torch_is_polling();
    lock();
    if (!by_allocator)
        audit_host_queries();
    waited_for_event(((const cuEventQuery_params *)call.parameters)->hEvent, by_allocator);
}

/* There is no callback when it runs, so it counts as having run: that can only hide a race. */
void host_function_issued(uint32_t op, uint32_t stream)
{
    audit_waited(WAITED_OP, op);
    audit_put(&behind_host, stream, true);
}

bool may_be_behind_host(void)
{
    return behind_host.count > 0;
}

void release_sources_behind_host(uint32_t stream)
{
    if (audit_table_get(&behind_host, stream))
        audit_release_sources(stream);
}

void after_host_function(void)
{
    const struct task task = {.kind = TASK_HOST, .location = call.location};
    const uint32_t stream = stream_of_call();
    host_function_issued(audit_op(stream, this_thread(), &task, true), stream);
    release_sources_behind_host(stream);
}

void note_unfollowed_order(void)
{
    audit_once("unfollowed the order that comes of %s", call.name);
    audit_stop_guarding();
}
