/* Finds the source line behind each C or C++ caller that a collector noted, with addr2line. */
#ifndef WRONGROWS_AUDIT_SOURCE_LINES_H
#define WRONGROWS_AUDIT_SOURCE_LINES_H

/*
 * Rewrites the part's texts that start with STACK_PREFIX: as "file:line", or with no debugging
 * information as "function (program+0x1a2b)". It adds a `from` line for each of the user's callers.
 * Call it while the programs still exist.
 */
void resolve_locations(const char *part_path);

#endif
