/* Records a program's work, and what orders it. Streams, events and graphs are given by number. */
#ifndef WRONGROWS_AUDIT_WORK_H
#define WRONGROWS_AUDIT_WORK_H

#include "audit/recording/recording.h"

/* Defines a stream, and returns its number. */
uint32_t audit_stream(uint32_t device, enum stream_kind kind);

/* These two return the operation's number. A copy or a memset counts as traced. */
uint32_t audit_op(uint32_t stream, uint32_t thread, const struct task *task, bool traced);
uint32_t audit_launch(uint32_t stream, uint32_t thread, uint32_t location, uint32_t graph,
                      bool traced);

void audit_node(uint32_t graph, uint32_t node, const struct task *task);

void audit_record(uint32_t event, uint32_t stream);
void audit_wait(uint32_t event, uint32_t stream);

/* The host has learnt that this is complete; or an allocator has, of an event. */
void audit_waited(enum waited_for what, uint32_t number);
void audit_polled(uint32_t event);

/*
 * Appends one argument to a task's `arguments`, which start as NULL and are the caller's to free.
 * For a task that has `only_addresses`, it appends just the words that may be addresses.
 */
void audit_add_argument(struct task *task, const void *bytes, size_t size);

#endif
