/* Reading results, also after a trip through a spreadsheet. See docs/results-format.md. */
#ifndef WRONGROWS_RESULTS_READER_H
#define WRONGROWS_RESULTS_READER_H

#include "results.h"

enum { MAX_RECORDS = 10000, MAX_FIELD_BYTES = 4096 };

/* Parses `size` bytes that have a NUL after them. Returns NULL, or a fault as "line 3: ...". */
const char *results_parse(const char *bytes, size_t size, struct results *results);

/* The records of a file, which are at least one; or death, naming the file and the line. */
struct results results_load(const char *path);

/* For a file that may be missing or damaged: reads what can be read of it. */
struct salvaged {
    const char *fault;      /* why the file cannot be read whole, without its name; or NULL */
    struct results results; /* with a fault, those of any sound files that were joined into it */
};

struct salvaged results_read(const char *path);

#endif
