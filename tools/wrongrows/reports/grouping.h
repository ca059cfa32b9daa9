/* Runs that agree, gathered so that a table of a fleet has a column for each kind of GPU in it. */
#ifndef WRONGROWS_GROUPING_H
#define WRONGROWS_GROUPING_H

#include "fleet.h"

struct group {
    struct run run; /* a copy of its first, with the highest counts of all */
    struct gpu_ids ids;
};

/* It starts zeroed, but for `keep_apart`. */
struct grouping {
    bool keep_apart;
    size_t total;
    struct runs first; /* as many as fit side by side; all of them, if they are kept apart */
    struct group *items;
    size_t count;
};

/* Adds a file's runs. Returns false if it has no more need of their memory. */
bool grouping_add(struct grouping *grouping, struct runs runs, const char *path);

/* The runs themselves if they are few or none agree, and otherwise one for each group. */
struct runs grouping_columns(const struct grouping *grouping);

#endif
