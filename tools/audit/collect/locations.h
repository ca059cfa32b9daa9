/* The source location behind a CUDA call: a few frames of Python, or else the C or C++ stack. */
#ifndef WRONGROWS_AUDIT_LOCATIONS_H
#define WRONGROWS_AUDIT_LOCATIONS_H

#include "audit/collect/frameworks/python_frames.h"

#include <stdint.h>

enum { MAX_PYTHON_FRAMES = 6, MAX_NATIVE_FRAMES = 48 };

/* Innermost first. It has frames of one sort only. */
struct call_stack {
    struct python_frame python[MAX_PYTHON_FRAMES];
    void *native[MAX_NATIVE_FRAMES];
    size_t python_count, native_count;
};

/* What a collector may set, before the first call. */
extern struct location_hooks {
    size_t (*python_frames)(struct python_frame *frames, size_t most);
    uint32_t (*python_location)(void); /* this thread's, or 0 */
} audit_location_hooks;

/* The source location of this thread's call. The command finds a native stack's line later. */
uint32_t audit_caller(void);

/* The same in two steps, of which a signal handler may take the first. An empty stack gives 0. */
void audit_read_stack(struct call_stack *stack);
uint32_t audit_location(const struct call_stack *stack);

/* The location of those frames, if the outermost was called from the location `caller`, or 0. */
uint32_t audit_python_location(const struct python_frame *frames, size_t count, uint32_t caller);

#endif
