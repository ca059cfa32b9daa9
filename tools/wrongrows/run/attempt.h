/* The runs that judge the step of `make try`. docs/commands.md lists them. */
#ifndef WRONGROWS_ATTEMPT_H
#define WRONGROWS_ATTEMPT_H

#include "execute.h"

/* Many short runs meet more orders than a few long ones, and keep the gather to seconds. */
enum { SEEDS = 20, SHORT_DIRECT = 3, SHORT_REPLAYS = 6 };

/* What is known of the attempt. It has passed if there is neither a failure nor a doubt. */
struct attempt {
    struct entry bug;
    const struct run_options *options;
    struct results results;
    const char *no_gpu; /* why the GPU was wanted and not used, or NULL */
    bool gpu_ran, model_ran;
    bool needs_gpu; /* the model skips the buggy variant too */

    const char *failure;      /* the first one found */
    struct strings repeat;    /* the words of a shell command that shows it again */
    const char *doubt;        /* why it cannot pass even if nothing fails */
    const char *back_to_back; /* the race that it has if no wait comes between two steps */
    const char *unaudited;    /* why the audit could not look for that race */
};

/* Dies if no attempt is built, or if none can run. */
struct attempt judge_attempt(struct entry bug, const struct run_options *options);

bool is_attempt(const struct result *result);

#endif
