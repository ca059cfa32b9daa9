/* The driver's call that this thread is in, and waiting for the work that it issued. */
#ifndef WRONGROWS_AUDIT_CALL_H
#define WRONGROWS_AUDIT_CALL_H

#include "audit/collect/containers.h"
#include "audit/collect/recorder.h"
#include "call_parameters.h"
#include "libraries.h"

#define KEY(handle) ((uint64_t)(uintptr_t)(handle))

extern _Thread_local struct call {
    const char *name; /* NULL outside any that the collector follows */
    const void *parameters;
    CUcontext context;
    CUstream stream; /* if it takes one */
    uint32_t location;
    uint32_t last_op; /* the latest operation when it began, or its own */
    uint32_t op;      /* its own, once that is recorded */
    CUresult *result; /* once it has ended. A handler may change it */
    bool captured;    /* its work goes into a graph */
    bool unknown;     /* it may issue work, of a kind that the collector cannot read */
    bool succeeded;
    bool launches_graph;
    /* `bundle` needs all the bytes and arguments of a call that it saves, and nothing of others. */
    enum { TRACE_IF_NEW, TRACE_TO_SAVE, TRACE_NEVER } tracing;
} call;

static inline bool should_trace(bool is_new)
{
    return call.tracing == TRACE_IF_NEW ? is_new : call.tracing == TRACE_TO_SAVE;
}

/* How many of the driver's calls this thread has begun. */
extern _Thread_local uint64_t calls_begun;

uint32_t this_thread(void);

/* Between two calls of this, no capture takes our calls for a breach of its rules. */
void swap_capture_mode(void);

/* Creates an event, and records it in the call's stream. */
bool mark_end_of_call(CUevent *event);

int64_t microseconds(void);

/* Queries the event until it is complete or that time has come, and gives the last answer. */
CUresult query_until(CUevent event, int64_t deadline_us);

/* Whether the event is complete. It first waits for up to `patience` times the usual limit. */
bool event_finishes(CUevent event, size_t patience);

/* Waits for a limited time for the call's stream, and returns whether its work has ended. */
bool call_finishes(void);

/* A task whose accesses are unknown. The summary will say so. */
struct task opaque_task(const char *what);

#endif
