/* Arithmetic on strided runs of bytes, without going through their rows. */
#ifndef WRONGROWS_AUDIT_EXTENT_H
#define WRONGROWS_AUDIT_EXTENT_H

#include "audit/recording/recording.h"

/*
 * The same bytes as one row with pitch 0, or as several with gaps between them; none have width 0.
 * The other functions take only such extents, and no empty one.
 */
struct extent extent_normal(struct extent extent);

static inline uint64_t extent_end(struct extent extent)
{
    return extent.address + (extent.rows - 1) * extent.pitch + extent.width;
}

/* How many of its bytes lie from `low` up to `high`. */
uint64_t extent_bytes_in(struct extent extent, uint64_t low, uint64_t high);

struct shared {
    uint64_t bytes;
    uint64_t address; /* of the first, if there are any */
};

/* Adds the number of rows that it had to compare to `cost`. */
struct shared extents_share(struct extent a, struct extent b, uint64_t *cost);

/* A bounding box of many extents: their range and, if they have one pitch, their columns. */
struct hull {
    uint64_t low, high;
    uint32_t pitch, column, width; /* all 0 without one */
};

struct hull hull_of(struct extent extent);
struct hull hull_around(struct hull a, struct hull b);

/* False only if no extent inside the hull shares a byte with this one. */
bool hull_may_meet(const struct hull *hull, struct extent extent);

#endif
