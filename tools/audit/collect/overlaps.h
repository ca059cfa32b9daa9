/* Whether a kernel's footprint leaves any room for a race between its blocks. */
#ifndef WRONGROWS_AUDIT_OVERLAPS_H
#define WRONGROWS_AUDIT_OVERLAPS_H

#include "shadow_layout.h"

/* The host's copy of one launch's part of the shadow. Its regions are sorted by key. */
struct launch_regions {
    const struct shadow_region *regions;
    size_t count;
    const struct shadow_chunk *chunks;
    const shadow_cell *bitmaps;
};

/* Orders regions for qsort(). */
int audit_compare_regions(const void *left, const void *right);

/*
 * False only if the launch wrote no byte twice, and touched no byte in two ways. Then its blocks
 * cannot have raced, whichever of them made each access.
 */
bool audit_may_overlap_itself(struct launch_regions launch);

#endif
