/* The user's source, as a finding quotes it. */
#ifndef WRONGROWS_AUDIT_EXCERPT_H
#define WRONGROWS_AUDIT_EXCERPT_H

#include "base/text.h"

#include <time.h>

struct source_line {
    const char *path; /* NULL if the source location is not FILE:LINE */
    long number;
};

struct source_line source_line_of(const char *location);

/* A longer text is cut between two characters, and ends with "...". */
const char *clipped(const char *text, size_t most_bytes);

struct excerpt {
    struct strings lines; /* printable and short; none if there is nothing to quote */
    time_t modified;      /* when the file was */
};

/*
 * The statement that starts at the source location. A recording may come from anyone, so this reads
 * only regular files that are named like source code.
 */
struct excerpt excerpt_at(const char *location);

#endif
