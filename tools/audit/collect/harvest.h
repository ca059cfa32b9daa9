/* Makes a shadow, and turns what kernels noted there into `touch`, `clash` and `seen` lines. */
#ifndef WRONGROWS_AUDIT_HARVEST_H
#define WRONGROWS_AUDIT_HARVEST_H

#include "shadow.h"

/* A kernel whose accesses were noted under the number `launch`. */
struct traced_kernel {
    uint32_t launch, op, node;
    bool partly_traced; /* it has accesses that cannot be traced */
    bool fenced;
    bool swaps;         /* it has a compare-and-swap */
    bool hides_signals; /* its blocks may order themselves in a way that the shadow does not see */
    bool volatile_code; /* the shadow was to be told which of its instructions are volatile */
};

/* A shadow, which may be in a GPU's memory, and the means to reach it. Each returns success. */
struct shadow_home {
    struct shadow *shadow;
    struct shadow layout; /* the host's copy of *shadow, as it starts */
    bool (*fetch)(void *to, const void *from, size_t size);
    bool (*clear)(void *at, size_t size);
    /* Records loads through a tensor map, and returns whether it could. A GPU alone has any. */
    bool (*record_loads)(const struct traced_kernel *kernel, const struct map_loads *loads,
                         bool early);
};

/* Writes one `touch` line. */
void audit_touch(const struct traced_kernel *kernel, enum access access, struct extent extent);

/* The bytes of a shadow with so many chunks, a power of two, and pages. */
size_t audit_shadow_size(struct shadow_counts room);

/* Lays a shadow out over that much zeroed memory. The caller copies it to the start of that. */
struct shadow audit_shadow_layout(void *memory, struct shadow_counts room);

/* A shadow in host memory. Its `shadow` is NULL if there is not enough. */
struct shadow_home audit_host_shadow(struct shadow_counts room);

/*
 * Records the kernels' footprints and empties the shadow. No kernel may be using it. It sorts
 * `kernels`, and returns false if the shadow could not be reached.
 */
bool audit_harvest(const struct shadow_home *home, struct traced_kernel *kernels, size_t count);

#endif
