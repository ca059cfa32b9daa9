/* Which streams `reorder --hold` holds back, for either collector. */
#ifndef WRONGROWS_AUDIT_HELD_STREAMS_H
#define WRONGROWS_AUDIT_HELD_STREAMS_H

#include <stdbool.h>
#include <stdint.h>

/*
 * The number of a stream that is being given work outside a capture. Streams count from 1 in the
 * order of their first work, so each run of a program numbers them alike. No two have the same
 * `id`.
 */
uint32_t audit_working_stream(uint64_t id, bool is_default);

bool audit_is_to_be_held(uint32_t stream);
void audit_stream_was_held(uint32_t stream);

#endif
