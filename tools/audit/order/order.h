/* What CUDA guarantees about the order of a process's work, whatever the timing of this run. */
#ifndef WRONGROWS_AUDIT_ORDER_H
#define WRONGROWS_AUDIT_ORDER_H

#include "audit/recording/process.h"

/*
 * Whether `a` is complete before `b` starts, early reads aside. No step is before itself, or before
 * one of an earlier operation. Node 0 of a launch stands for all of the launch.
 */
bool ordered_before(const struct process *process, struct operation a, struct operation b);

/* The line at which the host came to know that the step was complete, or NEVER. */
uint32_t known_complete(const struct process *process, struct operation operation);

/* The direct kernel that this programmatic one may start beside, or 0. */
uint32_t programmatic_producer(const struct process *process, uint32_t op);

/* The steps that it took to work out the order, and to answer beyond a few steps each time. */
uint64_t order_effort(const struct process *process);

/* What the processes so far have spent on their order, of what their lines allow. Starts zeroed. */
struct order_allowance {
    uint64_t lines, effort, bytes;
};

/*
 * The reader calls this. If the order is too tangled to hold, it drops the rest of the process and
 * returns the line where that starts. Otherwise it returns NEVER.
 */
uint32_t order_build(struct process *process, struct order_allowance *allowance);

#endif
