/*
 * Running bugs on a backend. `variants` is space-separated, such as "buggy fixed"; a fix that is
 * not written is left out. Results come complete, in order of device, bug, case and variant.
 */
#ifndef WRONGROWS_EXECUTE_H
#define WRONGROWS_EXECUTE_H

#include "catalogue.h"
#include "wrongrows/results/results.h"

struct execution {
    struct results results;
    const char *no_gpu; /* why the GPU was wanted and not used, or NULL */
};

struct results execute_on_model(struct bugs bugs, const char *variants,
                                const struct options *options);

/* With no usable GPU there are no results; or it dies, if the options insist on a GPU. */
struct execution execute_on_gpu(struct bugs bugs, const char *variants,
                                const struct options *options);

/* On the backend that the options choose. */
struct execution execute(struct bugs bugs, const char *variants, const struct options *options);

/* Whether the machine has an NVIDIA driver's device file. It does not start CUDA. */
bool gpu_is_present(void);

/* The sentence that says why the model was used, or "". */
const char *fallback_notice(const char *no_gpu);

#endif
