/* Building a user's step into a bug's programs, as the variant "attempt". */
#ifndef WRONGROWS_ATTEMPT_BUILD_H
#define WRONGROWS_ATTEMPT_BUILD_H

#include "entry.h"

struct built_attempt {
    const char *id;     /* the step's checksum, which ends the name of each program */
    const char *no_gpu; /* why the GPU was wanted and has no program, or NULL */
};

/*
 * Builds attempt/BUG.ID for the model, and for the GPU if `backend` and this machine allow, and
 * links attempt/BUG to it. No other process replaces them until this one ends. Prints what the
 * compilers say, and dies if the step does not build.
 */
struct built_attempt build_attempt(const char *bug, const char *step, enum backend backend);

/* The ID that attempt/BUG links to, or NULL. */
const char *latest_attempt(const char *bug);

#endif
