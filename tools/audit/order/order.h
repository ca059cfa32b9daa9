/* What CUDA guarantees about the order of a process's work, whatever the timing of this run. */
#ifndef WRONGROWS_AUDIT_ORDER_H
#define WRONGROWS_AUDIT_ORDER_H

#include "audit/recording/process.h"

/*
 * Call this first; a second call does nothing. If a process's order exceeds its budget, the rest of
 * that process is dropped. order_stopped_at() gives the line where that starts, or NEVER.
 */
void order_build(const struct recording *recording);
uint32_t order_stopped_at(const struct process *process);

/*
 * Whether `a` is complete before `b` starts, early reads aside. No operation is before itself, or
 * before one that was submitted earlier. Node 0 of a launch stands for all of the launch.
 */
bool ordered_before(const struct process *process, struct operation a, struct operation b);

/* Whether the launch's nodes run one after another. */
bool is_one_chain(const struct process *process, uint32_t op);

/* The line at which the host came to know that the operation was complete, or NEVER. */
uint32_t known_complete(const struct process *process, struct operation operation);

/*
 * Whether the host knew that before the line, or could have: from a query, a host function or a
 * copy that may block, which the program is not known to rely on.
 */
bool told_complete(const struct process *process, struct operation operation, uint32_t line);

/* Bytes that a stream-ordered free gave up, and that the driver then handed out again. */
struct recycling {
    uint64_t low, high;
    struct operation freed_by;
    uint32_t line; /* of the new allocation */
};

struct recyclings {
    struct recycling *items; /* in the order of their lines */
    size_t count;
};

struct recyclings recyclings_of(const struct process *process);

/* Whether the host knew the operation to be complete before that line, or its allocator did. */
bool polled_complete(const struct process *process, struct operation operation, uint32_t line);

/* The direct kernel that this programmatic one may start beside, or 0. */
uint32_t programmatic_producer(const struct process *process, uint32_t op);

/* The cost so far of building the order and of answering these questions, for the budget. */
uint64_t order_cost(const struct process *process);

#endif
