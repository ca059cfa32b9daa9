/* A fleet's changes, with each said once beside the GPUs that have it. */
#ifndef WRONGROWS_DIGEST_H
#define WRONGROWS_DIGEST_H

#include "changes.h"

struct shared_change {
    struct change change; /* with the highest rate of wrong trials */
    struct places places;
};

/* It starts zeroed. */
struct digest {
    struct shared_change **items;
    size_t count;
    void *index; /* tsearch()'s tree of those */
    size_t gpus, nodes;
    struct strings worse; /* the names of those nodes */
    struct problems problems;
};

/* Copies what it keeps of the change. Those of one place, and of one node, are added together. */
void digest_add(struct digest *digest, struct change change, const struct place *place);

/* Prints it worst first, within a screen or two unless `all`. */
void digest_print(struct page *page, const struct digest *digest, const char *baseline, bool all);

/* Frees what is not in the arena. Nothing can be added afterwards. */
void digest_close(struct digest *digest);

#endif
