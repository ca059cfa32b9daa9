/* Turns what kernels noted in a shadow into `touch`, `clash` and `seen` lines. */
#ifndef WRONGROWS_AUDIT_HARVEST_H
#define WRONGROWS_AUDIT_HARVEST_H

#include "shadow_home.h"

/* A kernel whose accesses were noted under the number `launch`. */
struct traced_kernel {
    uint32_t launch, op, node;
    uint32_t name;
    bool partly_traced; /* it has accesses that cannot be traced */
    bool fenced;
    bool swaps;         /* it has a compare-and-swap */
    unsigned atomics;   /* ATOMICS_COMBINE and ATOMICS_REPLACE */
    bool hides_signals; /* its blocks may order themselves in a way that the shadow does not see */
    bool volatile_code; /* the shadow was to be told which of its instructions are volatile */
};

/* Writes one `touch` line. */
void audit_touch(const struct traced_kernel *kernel, enum access access, struct extent extent);

/*
 * Records the kernels' footprints and empties the shadow. No kernel may be using it. It sorts
 * `kernels`, and returns false if the shadow could not be reached.
 */
bool audit_harvest(struct shadow_home *home, struct traced_kernel *kernels, size_t count);

#endif
