/* Puts the patch on a context's kernels while they are traced, and takes it off between. */
#ifndef WRONGROWS_AUDIT_PATCHING_H
#define WRONGROWS_AUDIT_PATCHING_H

#include "call.h"

/* A new module is patched at once. */
void add_module(const Sanitizer_ResourceModuleData *module);
void remove_module(const Sanitizer_ResourceModuleData *module);
bool is_patched(CUmodule module);

/* Whether this thread is patching now. A module that it then loads is the patch's own. */
bool is_patching(void);

/*
 * A call that launches kernels or makes a graph starts with one of these three, and the patch then
 * stays as it is until release_patch().
 *
 * - want_patch() is for a launch to trace. It returns whether all kernels are patched.
 * - require_patch() is for a call that makes or changes a graph, and for the graph's next launch.
 * - spare_patch() is for a launch to skip, which the patch would delay by about that long.
 */
bool want_patch(void);
bool require_patch(void);
void spare_patch(int64_t delay_us);
void release_patch(void);

/* Takes the patch off for good, if it can. It must come before any of those. */
void abandon_patch(void);

/*
 * Keeps other threads from launching or beginning a capture, until resume_launches(). It waits for
 * a limited time until no work of the call's context is pending, and returns whether none is.
 */
bool pause_launches(void);
void resume_launches(void);

#endif
