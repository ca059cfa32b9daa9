/* Which node and GPU each run was made on, and short lists of those. */
#ifndef WRONGROWS_FLEET_H
#define WRONGROWS_FLEET_H

#include "runs.h"

struct fleet_node {
    const char *name; /* its file's, and its label where that adds something */
    size_t gpus;      /* its runs */
};

struct gpu_id {
    const struct fleet_node *node;
    long device; /* NO_NUMBER for the whole node */
    const char *pci;
};

struct gpu_ids {
    const struct gpu_id **items;
    size_t count;
};

/*
 * An ID for each run of the file. A file that was joined from several has several nodes: a
 * device that the last node has already starts another. The IDs keep no pointer into `runs`.
 */
struct gpu_id *gpu_ids_of(struct runs runs, const char *path);

/* "a.csv device 3". */
const char *gpu_id_name(const struct gpu_id *id);

/* "a.csv; b.csv devices 0, 3; and 5 more nodes", naming at most `limit` nodes. */
const char *gpu_ids_text(struct gpu_ids ids, size_t limit);

/* "a, b and 5 more", naming at most `limit`. */
const char *first_few(struct strings names, const char *separator, size_t limit);

#endif
