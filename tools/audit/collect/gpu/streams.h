/* What orders direct work: contexts, streams, events and the host's waits. */
#ifndef WRONGROWS_AUDIT_STREAMS_H
#define WRONGROWS_AUDIT_STREAMS_H

#include "audit/collect/work.h"
#include "call.h"

/* The recording's numbers for these. */
uint32_t stream_number(CUcontext context, Sanitizer_StreamHandle stream);
uint32_t stream_of_call(void);
uint32_t device_number(CUcontext context);
uint32_t event_number(CUevent event);

void define_device(CUcontext context, const char *description);
void host_waited_for(uint32_t stream);

/* For a call that has waited, although CUDA does not promise that it does. */
void host_happened_to_wait_for(uint32_t stream);

/* For an operation that is a host function, or a graph that has one. */
void host_function_issued(uint32_t stream);

/* Call after issuing copies. A host function ahead of them may fill their sources, and rightly. */
void release_sources_behind_host(uint32_t stream);

/* Records that this call touches memory in a way that the audit does not know. */
void note_unknown_work(void);

/* Says that this call may order work in a way that the recording cannot show. */
void note_unfollowed_order(void);
void after_event_import(void);

/*
 * Guards the copy's pinned pages, unless some stream may still have a host function to run.
 * Such a function may use any buffer.
 */
void guard_copy(uint32_t op, uint32_t node, uint32_t stream, const struct task *task);

#endif
