/*
 * Running bugs on a backend. A fix that is
 * not written is left out. Results come complete, in order of device, bug, case and variant.
 */
#ifndef WRONGROWS_EXECUTE_H
#define WRONGROWS_EXECUTE_H

#include "catalogue.h"
#include "system/build.h"
#include "wrongrows/results/results.h"

/* Which variants to run, as bits. */
enum {
    RUN_BUGGY = 1 << VARIANT_BUGGY,
    RUN_FIXED = 1 << VARIANT_FIXED,
    RUN_ATTEMPT = 1 << VARIANT_ATTEMPT
};

struct execution {
    struct results results;
    const char *no_gpu; /* why the GPU was wanted and not used, or NULL */
};

struct results execute_on_model(struct bugs bugs, unsigned variants,
                                const struct run_options *options);

/* With no usable GPU there are no results; or it dies, if the options insist on a GPU. */
struct execution execute_on_gpu(struct bugs bugs, unsigned variants,
                                const struct run_options *options);

/* On the backend that the options choose. */
struct execution execute(struct bugs bugs, unsigned variants, const struct run_options *options);

/*
 * Runs each bug and its fix under every order that their graphs need, and keeps each record's
 * worst. Adds a sentence to `notes` for whatever was reordered or could not be.
 */
struct execution execute_reordered(struct bugs bugs, const struct run_options *given,
                                   struct strings *notes);

#endif
