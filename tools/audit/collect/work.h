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

uint32_t audit_last_op(void);

/* How often a node of any graph has been given a task. */
uint64_t audit_nodes_set(void);

/* That operation is a copy in the batch which began with `first`. */
void audit_batched(uint32_t op, uint32_t first);

/* The host frees a stream-ordered block at once. That waits for nothing. */
void audit_free_at_once(uint32_t device, uint32_t thread, uint32_t location, uint64_t address);

/* Its ends are indices of nodes. */
struct graph_edge {
    uint32_t from, to;
    bool programmatic;
    bool from_start; /* `to` waits only until `from` has started */
};

/* All the edges of a graph. */
void audit_edges(uint32_t graph, const struct graph_edge *edges, size_t count);

void audit_node(uint32_t graph, uint32_t node, const struct task *task);

void audit_record(uint32_t event, uint32_t stream);
void audit_wait(uint32_t event, uint32_t stream);

/* The host has learnt that this is complete; or an allocator has, of an event. */
void audit_waited(enum waited_for what, uint32_t number);
void audit_polled(uint32_t event);

/* The general form, for a call that began when `last_op` was the latest operation. */
#define LEARNT_WORDS "waited", "heeded", "told"
enum learnt { LEARNT_WAITED, LEARNT_HEEDED, LEARNT_TOLD };
void audit_learnt(enum learnt how, enum waited_for what, uint32_t number, uint32_t last_op);

/* Call after a host function, or a graph that has one. It may tell the host of its stream's work.
 */
void audit_host_function(uint32_t stream);

/*
 * Appends one argument to a task's `arguments`, which start as NULL and are the caller's to free.
 * If the task is `abridged`, an argument of more than 8 bytes becomes the words that may be
 * addresses, and a hash. That still shows whether two launches had the same arguments.
 */
void audit_add_argument(struct task *task, const void *bytes, size_t size);

#endif
