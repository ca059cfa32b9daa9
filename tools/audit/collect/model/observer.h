/*
 * The audit's collector on the CPU model. It is linked into every model program, and becomes the
 * model's observer only if the environment asks for an audit. collector.c follows the host's calls,
 * graphs.c describes graphs, and footprints.c traces what kernels touch.
 */
#ifndef WRONGROWS_AUDIT_MODEL_OBSERVER_H
#define WRONGROWS_AUDIT_MODEL_OBSERVER_H

#include "audit/collect/recorder.h"
#include "audit/collect/work.h"
#include "model/graph.h"

/* The model has one device, and one host thread. */
enum { DEVICE = 1, THREAD = 1 };

/* The flags in a work's notes. */
enum {
    NOTE_TRACED = 1,    /* this run of a kernel is traced */
    NOTE_DEPENDENT = 2, /* it may start before its producer has ended */
    NOTE_DISABLED = 4   /* the recording has the node as disabled */
};

/* collector.c */

/* Guards the pinned memory of a task that has not run yet, if it is a copy. */
void collector_guard(uint32_t operation, uint32_t node, uint32_t stream, const struct task *task);

/* Call once the stream has been given a host function that may do something. */
void collector_host_function(uint32_t stream);

/* tasks.c */

/* The recording's numbers for these. A stream is defined when it is first asked for. */
uint32_t collector_stream(cudaStream_t stream);
uint32_t collector_event(cudaEvent_t event);
/* What the work does. Its `arguments` last until the next call. */
struct task collector_task(const struct work *work);

/* graphs.c */

void collector_capture(cudaGraph_t graph, bool begins);
bool collector_capturing(void);
void collector_instantiated(cudaGraphExec_t exec);
void collector_launch(cudaStream_t stream, cudaGraphExec_t exec);

/* footprints.c */

void collector_kernel_starts(const struct work *kernel);
void collector_kernel_ends(void);
/* Writes the footprints of the kernels that have run, unless one is still running. */
void collector_harvest(void);
/* The same for a program that is ending, perhaps inside a kernel. */
void collector_last_harvest(void);

#endif
