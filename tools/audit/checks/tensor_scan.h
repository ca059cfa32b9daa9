/*
 * What the checks on tensors share. One walk through the work serves all four: tensor_scan.c splits
 * each operation's accesses by tensor, and hands them to dead.c, overwritten.c, stale.c and
 * uninitialised.c.
 *
 * A skipped node does what it did when it was last traced. A skipped direct kernel may read every
 * tensor that it has a pointer to, and writes those that it wrote through when it was traced.
 * Nothing is concluded across an operation that may touch anything: a conditional node, or a
 * skipped kernel that has unknown arguments or finds addresses in memory.
 */
#ifndef WRONGROWS_AUDIT_TENSOR_SCAN_H
#define WRONGROWS_AUDIT_TENSOR_SCAN_H

#include "audit/memory/walk.h"
#include "checks.h"

/* The part of one access that lies in one tensor. */
struct tensor_use {
    const struct memory_access *access;
    struct span span;
    const struct tensor *tensor; /* that holds these bytes now, or held them last */

    /*
     * The tensor that the operation was given there. For a node, that is the one of the time when
     * it was captured or set. NULL if the kernel found the address in memory, or ran past an end.
     */
    const struct tensor *given;
    bool guessed; /* from a pointer, and not traced */
};

/* Times are those of the walk, and 0 is never. */
struct tensor_state {
    uint64_t made, given;   /* the second: when an operation last had a pointer to it */
    uint64_t maybe_written; /* by a kernel that had a pointer to it, and was not fully traced */
    bool used_by_graph, written_by_graph;

    /* dead.c's */
    uint32_t dead_launches, last_dead_launch; /* that touched it after its release */

    /* overwritten.c's */
    uint64_t own_write, own_read, foreign_write;

    /* stale.c's */
    uint32_t written_line;
    uint32_t refreshes; /* how often in a row its last writer wrote again after a launch */
    uint64_t first_writer, last_writer; /* as writer_site() gives them */
    bool holds_data; /* its last writer was more than a fill: it read something */
    bool suspected;  /* it matched a fresh write while may_become_stale() */
    bool replaced;   /* and then a `stale` finding explained why it was released */
    struct fresh_write *unread;

    /* uninitialised.c's */
    struct blind_update *update;
};

struct tensor_scan {
    struct audit *audit;
    struct walk walk;
    uint32_t line;                         /* of the submission at hand */
    HEAP_LIST_OF(struct tensor_use) uses;  /* of the operation at hand */
    LIST_OF(struct tensor_state *) states; /* by a tensor's number */

    uint64_t last_unknown;   /* the time of the last operation that may have touched anything */
    uint64_t last_left_out;  /* and of the last launch that the walk left out */
    uint64_t last_gap;       /* and of the last opaque operation, as stands for dropped lines */
    uint32_t last_made_line; /* of any tensor */

    LIST_OF(struct dead_use) dead_uses;
    struct stale_search *stale;
};

static inline struct tensor_state *state_of(const struct tensor_scan *scan,
                                            const struct tensor *tensor)
{
    return scan->states.items[tensor->number];
}

/* `stale` replaces `dead` only if it has begun to show by then. */
static inline bool may_become_stale(const struct tensor_state *state)
{
    enum { LAUNCHES_WATCHED = 4 };
    return state->dead_launches < LAUNCHES_WATCHED;
}

static inline bool may_read(const struct tensor_use *use)
{
    return use->access->role != ROLE_WRITES;
}

static inline bool may_write(const struct tensor_use *use)
{
    return use->access->role != ROLE_READS;
}

static inline bool spans_meet(struct span a, struct span b)
{
    return a.low < b.high && b.low < a.high;
}

/* The bytes of the use that lie in the span, which meets it. */
static inline struct shared bytes_used_in(struct tensor_scan *scan, const struct tensor_use *use,
                                          struct span span)
{
    span = span_within(span, use->span);
    return extents_share(use->access->extent, (struct extent){span.low, span.high - span.low, 1, 0},
                         &scan->audit->cost);
}

/* Whether every byte of the access is in the tensor. Then even an inexact one touched it. */
static inline bool lies_within(const struct memory_access *access, const struct tensor *tensor)
{
    return tensor->span.low <= access->extent.address &&
           extent_end(access->extent) <= tensor->span.high;
}

/* Whether the walk may have missed a write or a read after that time. */
static inline bool has_gap_since(const struct tensor_scan *scan, uint64_t time)
{
    return scan->last_unknown >= time || scan->last_left_out >= time;
}

/* Whether only recorded operations can change the tensor, and it is one buffer of the program's. */
bool is_plain_device_tensor(const struct tensor *tensor);

/* The line at which the capture of the node at hand began, or else at which the node was set. */
uint32_t capture_start(const struct tensor_scan *scan);

/* Each of these takes the operation at hand. */
void visit_for_dead(struct tensor_scan *scan);
void visit_for_overwritten(struct tensor_scan *scan);
void visit_for_stale(struct tensor_scan *scan);
void visit_for_uninitialised(struct tensor_scan *scan);

void stale_tensor_released(struct tensor_scan *scan, const struct tensor *tensor);

/* After the walk, in this order. */
void finish_stale(struct tensor_scan *scan);
void finish_dead(struct tensor_scan *scan);

#endif
