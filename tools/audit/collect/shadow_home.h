/* A shadow as the host sees it: making one, and emptying it. */
#ifndef WRONGROWS_AUDIT_SHADOW_HOME_H
#define WRONGROWS_AUDIT_SHADOW_HOME_H

#include "shadow.h"

struct shadow_room {
    uint32_t slots; /* a power of two */
    uint32_t chunks, bitmaps;
    uint32_t ring_pages; /* a power of two */
};

struct traced_kernel;

/* A shadow, which may be in a GPU's memory, and the means to reach it. Each returns success. */
struct shadow_home {
    struct shadow *shadow;
    struct shadow layout; /* the host's copy of *shadow */
    bool (*fetch)(void *to, const void *from, size_t size);
    bool (*store)(void *to, const void *from, size_t size);
    bool (*clear)(void *at, size_t size);
    /* Records loads through a tensor map, and returns whether it could. A GPU alone has any. */
    bool (*record_loads)(const struct traced_kernel *kernel, const struct map_loads *loads,
                         bool early);
};

size_t audit_shadow_size(struct shadow_room room);

/* Lays a shadow out over that much zeroed memory, which starts at home->shadow. */
bool audit_lay_out_shadow(struct shadow_home *home, struct shadow_room room);

/* A shadow in host memory. Its `shadow` is NULL if there is not enough. */
struct shadow_home audit_host_shadow(struct shadow_room room);

/* Makes it ready for other launches. `count` launches from `first` on have used this much of it. */
bool audit_empty_shadow(struct shadow_home *home, struct shadow_use use, uint32_t first,
                        size_t count);

#endif
