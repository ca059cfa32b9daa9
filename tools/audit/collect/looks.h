/* Which launches are looked at. Following a kernel's accesses is too slow to do for all of them. */
#ifndef WRONGROWS_AUDIT_LOOKS_H
#define WRONGROWS_AUDIT_LOOKS_H

#include <stdbool.h>
#include <stdint.h>

/* For a graph that has been launched `earlier` times: by --skip and --launches. */
bool audit_look_at_graph(uint64_t earlier);

/*
 * For a direct launch. All are looked at until an allowance of launches and bytes is spent, and
 * during a capture. After that, --launches of each kernel from each place on each stream are,
 * counted afresh when a graph is first looked at.
 */
bool audit_look_at_kernel(uint64_t kernel, uint32_t location, uint64_t stream, bool capturing);

/* Counts bytes that were followed against the allowance. */
void audit_spend(uint64_t bytes);

#endif
