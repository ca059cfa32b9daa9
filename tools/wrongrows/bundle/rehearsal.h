/* Building and running a bundle as its reader will, before it is handed out. */
#ifndef WRONGROWS_REHEARSAL_H
#define WRONGROWS_REHEARSAL_H

#include "bundle.h"
#include "wrongrows/results/results.h"

enum builder { NOT_BUILT, BY_NVCC, FOR_MODEL };

struct rehearsal {
    enum builder builder;
    struct strings errors;     /* the compiler's, if a variant does not compile */
    struct strings transcript; /* the commands that were run, and what they printed; may be none */
    const char *failure;       /* why a run ended in an error, or NULL */
};

/*
 * Builds each variant with nvcc, or else for the CPU model. Runs them if they were built for where
 * the pair ran, as its `results` tell.
 */
struct rehearsal rehearse(const struct bundle *bundle, struct results results,
                          const struct run_options *options);

/* The sentence that says how far the file has been tried. */
const char *rehearsal_summary(const struct rehearsal *rehearsal);

#endif
