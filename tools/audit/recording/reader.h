/* Reading a recording. */
#ifndef WRONGROWS_AUDIT_READER_H
#define WRONGROWS_AUDIT_READER_H

#include "process.h"

enum { MAX_PROCESSES = 10000 };

/* The lines that may be about the whole run, and so need no `process` line before them. */
#define RUN_WORDS "lost unseen failed key"

/* These return NULL, or why the recording is refused, with its name and the line. */
const char *recording_read(const char *path, struct recording *recording);
const char *recording_parse(FILE *in, const char *name, struct recording *recording);

/* Adds the processes and notes of another recording of the same job. False if they are too many. */
bool recording_extend(struct recording *recording, const struct recording *more);

#endif
