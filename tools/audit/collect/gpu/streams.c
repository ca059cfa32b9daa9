/* What orders direct work: streams, events and the host's waits. */
#include "collector.h"

#include "audit/collect/transfers.h"

#include <stdlib.h>

static struct audit_table devices, streams, events;
static struct audit_table recorded; /* for an event, its stream and the last operation before it */
static struct audit_table
    behind_host; /* the streams that may have a host function yet to wait for */

static uint32_t define_stream(CUcontext context, Sanitizer_StreamHandle handle,
                              enum stream_kind kind)
{
    static const char *const kinds[] = {STREAM_WORDS};
    static uint32_t count;
    const uint32_t device = device_number(context);
    audit_line("stream %u %u %s", ++count, device, kinds[kind]);
    audit_put(&streams, KEY(handle), count);
    return count;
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
    if (!audit_get(&devices, KEY(context)))
        define_device(context, "a context that was not seen to start");
    return (uint32_t)audit_get(&devices, KEY(context));
}

/* The streams that no call makes are the threads' own, which block. */
uint32_t stream_number(CUcontext context, Sanitizer_StreamHandle stream)
{
    const uint64_t number = audit_get(&streams, KEY(stream));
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
    if (!audit_get(&events, KEY(event)))
        audit_put(&events, KEY(event), ++count);
    return (uint32_t)audit_get(&events, KEY(event));
}

void host_waited_for(uint32_t stream)
{
    audit_line("waited stream %u", stream);
    audit_put(&behind_host, stream, false);
    audit_release_sources(stream, UINT32_MAX);
}

static void waited_for_device(CUcontext context)
{
    audit_line("waited device %u", device_number(context));
    audit_release_sources(0, UINT32_MAX);
    free(behind_host.entries);
    behind_host = (struct audit_table){0};
}

/* Its work ends with it, and so may its pinned memory. The next context gets the same addresses. */
void context_ends(CUcontext context)
{
    if (audit_get(&devices, KEY(context)))
        waited_for_device(context);
}

/* CUDA says only that a free may wait. Drivers do, and correct programs rely on it. */
void host_waits_for_device(void)
{
    audit_check_sources();
    if (call.context && *(void *const *)call.parameters)
        waited_for_device(call.context);
}

static void waited_for_event(CUevent event)
{
    const uint64_t point = audit_get(&recorded, KEY(event));
    if (audit_get(&events, KEY(event)))
        audit_line("waited event %u", event_number(event));
    if (point)
        audit_release_sources((uint32_t)(point >> 32), (uint32_t)point);
}

void on_event(Sanitizer_CallbackId id, const Sanitizer_EventData *event)
{
    if (id == SANITIZER_CBID_EVENTS_RECORD || id == SANITIZER_CBID_EVENTS_STREAM_WAIT) {
        const uint32_t stream = stream_number(event->context, event->hStream);
        const bool records = id == SANITIZER_CBID_EVENTS_RECORD;
        audit_line("%s %u %u", records ? "record" : "wait", event_number(event->event), stream);
        if (records)
            audit_put(&recorded, KEY(event->event), (uint64_t)stream << 32 | audit_last_op());
        else if (audit_get(&behind_host, audit_get(&recorded, KEY(event->event)) >> 32))
            audit_put(&behind_host, stream, true);
    } else if (id == SANITIZER_CBID_EVENTS_SYNCHRONIZE) {
        waited_for_event(event->event);
    } else if (id == SANITIZER_CBID_EVENTS_DESTROYED) {
        audit_put(&events, KEY(event->event), 0);
        audit_put(&recorded, KEY(event->event), 0);
    }
}

void on_synchronised(Sanitizer_CallbackId id, const Sanitizer_SynchronizeData *waited)
{
    if (id == SANITIZER_CBID_SYNCHRONIZE_STREAM_SYNCHRONIZED)
        host_waited_for(stream_number(waited->context, waited->hStream));
    else
        waited_for_device(waited->context);
}

/* A query has succeeded only if its answer is "done". */
void after_stream_query(void)
{
    host_waited_for(stream_of_call());
}

void after_event_query(void)
{
    waited_for_event(((const cuEventQuery_params *)call.parameters)->hEvent);
}

/* There is no callback when it runs, so it counts as having run: that can only hide a race. */
void host_function_issued(uint32_t op, uint32_t stream)
{
    audit_line("waited op %u", op);
    audit_put(&behind_host, stream, true);
}

void spare_sources(uint32_t stream)
{
    if (audit_get(&behind_host, stream))
        audit_release_sources(stream, UINT32_MAX);
}

void after_host_function(void)
{
    const struct task task = {.kind = TASK_HOST, .location = call.location};
    const uint32_t stream = stream_of_call();
    host_function_issued(audit_op(stream, this_thread(), &task), stream);
    spare_sources(stream);
}

void after_unfollowed_wait(void)
{
    audit_once("unfollowed the order that comes of %s", call.name);
}
