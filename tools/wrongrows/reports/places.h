/* Which node and GPU each run was made on, and short lists of those. */
#ifndef WRONGROWS_PLACES_H
#define WRONGROWS_PLACES_H

#include "runs.h"

struct fleet_node {
    const char *name; /* its file's, and its label where that adds something */
    size_t gpus;      /* its runs */
};

struct place {
    const struct fleet_node *node;
    long device; /* NO_NUMBER for the whole node */
    const char *pci;
};

struct places {
    const struct place **items;
    size_t count;
};

/*
 * A place for each run of the file. A file that was joined from several has several nodes: a
 * device that the last node has already starts another. The places keep no pointer into `runs`.
 */
struct place *places_of(struct runs runs, const char *path);

/* "a.csv device 3". */
const char *place_name(const struct place *place);

/* "a.csv; b.csv devices 0, 3; and 5 more nodes", naming at most `limit` nodes. */
const char *places_text(struct places places, size_t limit);

/* "a, b and 5 more", naming at most `limit`. */
const char *first_few(struct strings names, const char *separator, size_t limit);

#endif
