/* Tracing kernels' accesses on the GPU, for one call at a time. */
#ifndef WRONGROWS_AUDIT_TRACER_H
#define WRONGROWS_AUDIT_TRACER_H

#include "kernel_arguments.h"

/* A kernel that the driver started during this thread's call. */
struct started_kernel {
    struct task task;
    uint32_t node;   /* from 1, or 0 */
    uint32_t launch; /* its number in the shadow */
    bool traced;
    bool fenced, swaps, hides_signals, volatile_code; /* as in struct traced_kernel */
    unsigned atomics;
    bool shares_number; /* with another that is being traced */
};

struct launch_plan {
    uint64_t subject; /* any number that tells kernels and graphs apart */
    size_t kernels;
    bool is_graph;
    bool trace;
    bool needs_patch; /* it is a graph's first launch since it was made or changed */
};

/* For each call that launches. Returns whether it is traced, and then end_trace() must follow. */
bool begin_launch(struct launch_plan plan);
void end_trace(void);

/* One of these is for every kernel that starts. `early` says to note what it does before its wait.
 */
void skip_kernel(const Sanitizer_LaunchData *launch);
struct started_kernel start_kernel(const Sanitizer_LaunchData *launch, bool trace, bool early);

/* Says which operation the kernel's footprint belongs to, and what to add to it. */
void attribute_kernel(const struct started_kernel *kernel, uint32_t op,
                      const struct implied_accesses *implied);

/* Records the footprints of launches that were left running, if they have ended. */
void harvest_ended_launches(void);

#endif
