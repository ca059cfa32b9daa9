/* Splitting CSV (RFC 4180, with any separator and any line ending) into fields. */
#ifndef WRONGROWS_CSV_READER_H
#define WRONGROWS_CSV_READER_H

#include <stdbool.h>
#include <stddef.h>

enum { MAX_FIELDS = 256 };

/* A copy of a reader reads ahead; its fields last until the original reads on. */
struct csv_reader {
    const char *at;
    char *store; /* where the next field goes */
    char separator;
    long line; /* the line that `at` is on, from 1 */
};

struct csv_record {
    const char *fields[MAX_FIELDS];
    size_t count;
    long line;
    bool terminated;   /* a line ending follows it */
    const char *fault; /* why it is not CSV, or NULL */
};

struct csv_reader csv_reader_on(const char *text);

/*
 * Reads the next record, or returns false at the end. Spaces around a field are dropped, and so is
 * the apostrophe with which csv_write_field guards one.
 */
bool csv_read(struct csv_reader *reader, struct csv_record *record);

/* The text with each of Unicode's spaces as an ordinary one, and without those of no width. */
const char *with_plain_spaces(const char *text);

#endif
