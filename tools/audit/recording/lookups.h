/* Finds the `touch` lines that say which rows of a table were read, and so may name tokens. */
#ifndef WRONGROWS_AUDIT_LOOKUPS_H
#define WRONGROWS_AUDIT_LOOKUPS_H

#include "recording.h"

#include <stdio.h>

struct lookup {
    uint32_t line;
    struct extent table, rows;
};

struct lookups {
    struct lookup *items; /* in the order of their lines */
    size_t count;
};

/* Reads a recording to its end. */
struct lookups lookups_in(FILE *in);

#endif
