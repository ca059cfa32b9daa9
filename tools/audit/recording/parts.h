/* Reads the parts that a command's processes write, while they grow, and makes one recording. */
#ifndef WRONGROWS_AUDIT_PARTS_H
#define WRONGROWS_AUDIT_PARTS_H

#include "process.h"

/* For the parts in that folder. Source locations are resolved as they come. */
struct parts *parts_in(const char *folder);

/* Call this first, if parts_write() is to follow. It costs a second copy in the folder. */
void parts_keep_text(struct parts *parts);

/*
 * Reads some of the whole lines that have been added, and returns whether more are waiting. While
 * there are none, it takes no memory.
 */
bool parts_follow(struct parts *parts);

/*
 * Reads all the rest, once the processes have ended. What has to be left out becomes a `lost` line,
 * if it could have held a finding.
 */
void parts_finish(struct parts *parts);

/*
 * What has been read, with the processes in the order of their parts' names. Returns NULL, or why
 * that is no recording. Nothing can be read after an analysis of it.
 */
const char *parts_recording(const struct parts *parts, struct recording *recording);

/* The same as sealed text. Returns NULL, or what failed. `out` is flushed, and stays open. */
const char *parts_write(const struct parts *parts, FILE *out);

/* How much has been read, from all processes. */
struct progress {
    uint64_t lines, kernels_traced;
};

struct progress parts_progress(const struct parts *parts);

/* Finishes and writes the parts in that folder, with their source locations as they are. */
const char *recording_join(const char *folder, FILE *out);

#endif
