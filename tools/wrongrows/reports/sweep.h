/* Failure rates against the values of one setting, and their table. */
#ifndef WRONGROWS_SWEEP_H
#define WRONGROWS_SWEEP_H

#include "system/page.h"
#include "wrongrows/results/results.h"

/* The buggy variant of one bug on one machine, with several values of the setting `key`. */
struct sweep {
    const char *key;
    struct results results;
    struct strings cases;
};

/* Gathers the buggy variant's results, or dies if they are not such a sweep. */
struct sweep sweep_of(struct results results, const char *key);

void sweep_print(struct page *page, const struct sweep *sweep);

/* The bug and the machine. */
const char *sweep_title(const struct sweep *sweep);

/* Dies unless the file's name ends in .svg or .png. */
void plot_require_format(const char *path);

/* Returns NULL, or why the file was not written. */
const char *plot_sweep(const struct sweep *sweep, const char *path);

#endif
