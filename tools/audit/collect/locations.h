/* The source location behind a CUDA call: a few frames of Python, or else the C or C++ stack. */
#ifndef WRONGROWS_AUDIT_LOCATIONS_H
#define WRONGROWS_AUDIT_LOCATIONS_H

#include "audit/collect/frameworks/python_frames.h"

#include <stdint.h>

enum { MAX_PYTHON_FRAMES = 6, MAX_NATIVE_FRAMES = 24 };

/* Innermost first. It has frames of one sort only. */
struct call_stack {
    struct python_frame python[MAX_PYTHON_FRAMES];
    void *native[MAX_NATIVE_FRAMES];
    size_t python_count, native_count;
};

/* What a collector may set, before the first call. */
extern struct location_hooks {
    size_t (*python_frames)(struct python_frame *frames, size_t most);
    /*
     * A collector's lock is let go while the dynamic loader is asked, since a thread in dlopen()
     * holds the loader's lock, and its constructors may call CUDA.
     */
    void (*unlock)(void), (*lock)(void);
} audit_location_hooks;

/* Reads this thread's stack. The collector's lock must not be held. */
void audit_read_stack(struct call_stack *stack);

/* The location's number, or 0 for an empty stack. The command finds a native stack's line later. */
uint32_t audit_location(const struct call_stack *stack);

/* Both of those. */
uint32_t audit_caller(void);

#endif
