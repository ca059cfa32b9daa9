/* Reading what can be read of a results file that may be missing or damaged. */
#ifndef WRONGROWS_SALVAGE_H
#define WRONGROWS_SALVAGE_H

#include "results.h"

struct salvaged {
    const char *fault;      /* why the file cannot be read whole, without its name; or NULL */
    struct results results; /* with a fault, those of any sound files that were joined into it */
};

struct salvaged results_read(const char *path);

#endif
