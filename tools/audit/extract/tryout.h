/* Building and running a replayer in a fresh process, as its reader will. */
#ifndef WRONGROWS_TRYOUT_H
#define WRONGROWS_TRYOUT_H

#include "pack.h"

struct tryout {
    struct strings transcript; /* the commands that were run, and what they printed */
    const char *verdict;       /* whether it reproduced, in sentences */
    bool failed;               /* a run ended in an error */
};

/* Dies unless a replayer can be built here. It sets CUDA_HOME, if need be. */
void require_compiler(void);

/* Runs the nodes that lead up to the kept ones, and returns the memory that they leave. */
struct image advance(const struct snapshot *snapshot, const struct extract_options *options);

struct tryout try_out(const struct pack *pack, const struct extract_options *options);

#endif
