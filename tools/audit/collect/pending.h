/*
 * Which work is still pending, and in what order, while the program runs. The collectors need this
 * only to choose what to watch, and which queries to refuse. No finding rests on it: the analysis
 * works out the exact order. Where this is not sure, it takes work to be ordered, or complete.
 */
#ifndef WRONGROWS_AUDIT_PENDING_H
#define WRONGROWS_AUDIT_PENDING_H

#include "audit/recording/recording.h"

/* Work of one `kind` comes from one source location, or is a launch of one graph. */
struct pending_work {
    uint64_t kind;
    uint32_t op;
    bool traced; /* what it touches is known */
};

/* These follow the recording's lines. */
void audit_pending_stream(uint32_t stream, enum stream_kind kind);
void audit_pending_work(uint32_t stream, struct pending_work work);
void audit_pending_record(uint32_t event, uint32_t stream);
void audit_pending_wait(uint32_t event, uint32_t stream);
void audit_pending_waited(enum waited_for what, uint32_t number);
void audit_pending_told(enum waited_for what, uint32_t number);
void audit_pending_polled(uint32_t event);

/* A launch follows the earlier launches of its graph, in any stream. Call these around its work. */
void audit_pending_follow_graph(uint32_t graph, uint32_t stream);
void audit_pending_launched(uint32_t graph, uint32_t stream);

/* The work that a wait for a stream or an event would cover. */
struct awaited_work {
    uint64_t version; /* differs once that is other work */
    uint32_t open_op; /* the latest that the host cannot know to be complete; or 0 */
};

struct awaited_work audit_pending_awaited(enum waited_for what, uint32_t number);

/* For an event that a graph's node records. A wait for it is then taken to cover all work. */
void audit_pending_graph_event(uint32_t event);
void audit_pending_forget_event(uint32_t event);

/* Whether the host, or its allocator, may know that this operation of that stream is complete. */
bool audit_may_be_complete(uint32_t stream, uint32_t op);

/* Calls `found` for the latest work of other streams that this stream's next is unordered with. */
void audit_each_unordered(uint32_t stream,
                          void (*found)(void *context, const struct pending_work *work),
                          void *context);

#endif
