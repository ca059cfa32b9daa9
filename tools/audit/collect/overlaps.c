#include "overlaps.h"

#include <stdlib.h>

int audit_compare_regions(const void *left, const void *right)
{
    const struct shadow_region *a = left, *b = right;
    return (a->key > b->key) - (a->key < b->key);
}

/* A bit for each byte of that granule of the region which was, or may have been, touched. */
static shadow_cell bytes_of(const struct launch_regions *launch, const struct shadow_region *region,
                            uint32_t granule)
{
    if (region->number >= SHADOW_CLAIMED)
        return ALL_SET;
    const struct shadow_chunk *chunk = &launch->chunks[region->number - 1];
    const uint32_t page = granule / PAGE_GRANULES, in_page = granule % PAGE_GRANULES;
    const uint32_t bitmap = chunk->pages.bitmaps[page];
    if (chunk->pages.whole_granules[page] >> in_page & 1 || bitmap >= SHADOW_CLAIMED)
        return ALL_SET;
    return bitmap ? launch->bitmaps[(size_t)(bitmap - 1) * PAGE_GRANULES + in_page] : 0;
}

/* The first granule from this one on whose page was touched at all. */
static uint32_t next_granule(const struct launch_regions *launch,
                             const struct shadow_region *region, uint32_t granule)
{
    const struct shadow_chunk *chunk =
        region->number < SHADOW_CLAIMED ? &launch->chunks[region->number - 1] : NULL;
    for (uint32_t page = granule / PAGE_GRANULES; chunk && page < REGION_PAGES; page++) {
        if (chunk->pages.whole_granules[page] || chunk->pages.bitmaps[page])
            break;
        granule = (page + 1) * PAGE_GRANULES;
    }
    return granule;
}

#define EACH_GRANULE(granule, launch, region)                                                      \
    for (uint32_t granule = next_granule(launch, region, 0);                                       \
         (granule) < REGION_PAGES * PAGE_GRANULES;                                                 \
         (granule) = next_granule(launch, region, (granule) + 1))

static bool wrote_twice(const struct launch_regions *launch, const struct shadow_region *region)
{
    if (region->number >= SHADOW_CLAIMED)
        return region->number != SHADOW_ALL_TOUCHED || region->bytes_written != SHADOW_REGION;
    uint32_t bytes = 0;
    EACH_GRANULE(granule, launch, region)
    {
        bytes += (uint32_t)__builtin_popcountll(bytes_of(launch, region, granule));
    }
    return bytes != region->bytes_written;
}

static bool shares_bytes(const struct launch_regions *launch, const struct shadow_region *region,
                         enum access access)
{
    const struct shadow_region wanted = {
        .key = shadow_key(shadow_launch_of(region->key), access, region->key)};
    const struct shadow_region *other =
        bsearch(&wanted, launch->regions, launch->count, sizeof wanted, audit_compare_regions);
    if (!other)
        return false;
    EACH_GRANULE(granule, launch, region)
    {
        if (bytes_of(launch, region, granule) & bytes_of(launch, other, granule))
            return true;
    }
    return false;
}

bool audit_may_overlap_itself(struct launch_regions launch)
{
    for (size_t i = 0; i < launch.count; i++) {
        const struct shadow_region *region = &launch.regions[i];
        const uint32_t kind = shadow_kind_of(region->key);
        if (kind == ACCESS_WRITE &&
            (wrote_twice(&launch, region) || shares_bytes(&launch, region, ACCESS_READ)))
            return true;
        if (kind == ACCESS_ATOMIC && (shares_bytes(&launch, region, ACCESS_READ) ||
                                      shares_bytes(&launch, region, ACCESS_WRITE)))
            return true;
    }
    return false;
}
