/*
 * Which bytes each launch touched in each way, exactly, and in little room.
 *
 * Room is needed only for what is touched in part. A region starts with a chunk, which has a bit
 * for each granule that is touched whole. A page that has other bytes also gets a bitmap, with a
 * bit for each byte. A page that becomes whole gives its bitmap back, and a region its chunk. So a
 * kernel that reads a gigabyte of weights ends with 4,096 slots and nothing else, and leaves the
 * room to the kernels after it.
 *
 * A thread may have read the number of a bitmap or a chunk just before that was given back. Its
 * marks must not land in the next owner's. So a number is not used again until a quarter of its
 * pool has come back after it, which takes the whole GPU many milliseconds.
 */
#ifndef WRONGROWS_AUDIT_SHADOW_FOOTPRINTS_H
#define WRONGROWS_AUDIT_SHADOW_FOOTPRINTS_H

#include "shadow_layout.h"

SHADOW_FUNCTION bool shadow_pool_has(struct shadow_pool pool, const struct pool_use *use,
                                     uint32_t turn)
{
    return turn < pool.size || turn - pool.size + pool.size / 4 < shadow_read(&use->returned);
}

/* A number, or SHADOW_NO_ROOM. */
SHADOW_FUNCTION uint32_t shadow_take(struct shadow_pool pool, struct pool_use *use)
{
    if (!shadow_pool_has(pool, use, shadow_read(&use->taken)))
        return SHADOW_NO_ROOM;
    const uint32_t turn = SHADOW_ADD(&use->taken, 1);
    if (!shadow_pool_has(pool, use, turn))
        return SHADOW_NO_ROOM;
    const uint32_t number =
        turn < pool.size ? turn + 1 : SHADOW_SWAP(&pool.returned[turn % pool.size], 0);
    return number ? number : +SHADOW_NO_ROOM;
}

SHADOW_FUNCTION void shadow_give_back(struct shadow_pool pool, struct pool_use *use,
                                      uint32_t number)
{
    SHADOW_SWAP(&pool.returned[SHADOW_ADD(&use->returned, 1) % pool.size], number);
}

/* A fence must follow, so that the zeros arrive before the number that leads to them. */
SHADOW_FUNCTION void shadow_clear(shadow_cell *cells, size_t count)
{
    SHADOW_KEEP_LOOP
    for (size_t i = 0; i < count; i++)
        cells[i] = 0;
}

/* Lists a new slot's region, and gives it a chunk. */
SHADOW_FUNCTION void shadow_add_region(const struct shadow *shadow, struct shadow_slot *slot,
                                       shadow_cell key)
{
    const uint32_t wanted = SHADOW_ADD(&shadow->use->regions, 1), limit = shadow->slot_count / 2;
    const uint32_t number =
        wanted < limit ? shadow_take(shadow->chunk_pool, &shadow->use->chunks) : +SHADOW_NO_ROOM;
    slot->region = wanted < limit ? wanted : limit; /* the list ends with a spare */
    const struct shadow_region region = {key, number, 0};
    shadow->regions[slot->region] = region;
    if (wanted >= limit)
        shadow_set(&shadow->launches[shadow_launch_of(key)].overflowed);
    if (number != SHADOW_NO_ROOM)
        shadow_clear((shadow_cell *)&shadow->chunks[number - 1],
                     sizeof(struct shadow_chunk) / sizeof(shadow_cell));
    SHADOW_FENCE;
    SHADOW_SWAP(&slot->number, number);
}

/* NULL if there is nothing to note: all of the region has been touched, or there is no room. */
SHADOW_FUNCTION struct shadow_chunk *shadow_chunk_of(const struct shadow *shadow, shadow_cell key,
                                                     struct shadow_slot **slot)
{
    bool is_new;
    *slot = shadow_find(shadow, key, &is_new);
    if (!*slot)
        return NULL;
    if (is_new)
        shadow_add_region(shadow, *slot, key);
    const uint32_t number = shadow_number(*slot);
    return number < SHADOW_CLAIMED ? &shadow->chunks[number - 1] : NULL;
}

/* The same for a page's bitmap, whose number is at `entry`. */
SHADOW_FUNCTION shadow_cell *shadow_bitmap_of(const struct shadow *shadow, uint32_t *entry)
{
    uint32_t number = shadow_read(entry);
    if (!number && !SHADOW_SWAP_IF(entry, 0, +SHADOW_CLAIMED)) {
        const uint32_t taken = shadow_take(shadow->bitmap_pool, &shadow->use->bitmaps);
        if (taken != SHADOW_NO_ROOM)
            shadow_clear(&shadow->bitmaps[(size_t)(taken - 1) * PAGE_GRANULES], PAGE_GRANULES);
        SHADOW_FENCE;
        const bool became_whole = SHADOW_SWAP_IF(entry, +SHADOW_CLAIMED, taken) != SHADOW_CLAIMED;
        if (became_whole && taken != SHADOW_NO_ROOM)
            shadow_give_back(shadow->bitmap_pool, &shadow->use->bitmaps, taken);
    }
    while (!number || number == SHADOW_CLAIMED)
        number = shadow_read(entry);
    return number < SHADOW_CLAIMED ? &shadow->bitmaps[(size_t)(number - 1) * PAGE_GRANULES] : NULL;
}

/* The bits from `begin` up to `end`, which is at most 64. */
SHADOW_FUNCTION shadow_cell shadow_bits(uint32_t begin, uint32_t end)
{
    return begin < end ? ALL_SET >> (64 - (end - begin)) << begin : 0;
}

/* Sets the bits, and returns whether this was what set the cell's last. */
SHADOW_FUNCTION bool shadow_fills(shadow_cell *cell, shadow_cell known, shadow_cell bits)
{
    if (!(bits & ~known))
        return false;
    const shadow_cell old = SHADOW_OR(cell, bits);
    return old != ALL_SET && (old | bits) == ALL_SET;
}

SHADOW_FUNCTION void shadow_page_is_whole(const struct shadow *shadow, struct shadow_slot *slot,
                                          struct shadow_chunk *chunk, uint32_t page)
{
    const uint32_t bitmap = SHADOW_SWAP(&chunk->pages.bitmaps[page], +SHADOW_ALL_TOUCHED);
    if (bitmap && bitmap < SHADOW_CLAIMED)
        shadow_give_back(shadow->bitmap_pool, &shadow->use->bitmaps, bitmap);
    if (SHADOW_ADD(&chunk->whole_pages, 1) != REGION_PAGES - 1)
        return;
    shadow->regions[shadow_read(&slot->region)].number = SHADOW_ALL_TOUCHED;
    shadow_give_back(shadow->chunk_pool, &shadow->use->chunks,
                     SHADOW_SWAP(&slot->number, +SHADOW_ALL_TOUCHED));
}

/* `begin` and `end` count from the start of the page. */
SHADOW_FUNCTION void shadow_note_in_page(const struct shadow *shadow, shadow_cell key,
                                         uint32_t page, uint32_t begin, uint32_t end)
{
    struct shadow_slot *slot;
    struct shadow_chunk *chunk = shadow_chunk_of(shadow, key, &slot);
    if (slot && shadow_kind_of(key) == ACCESS_WRITE)
        SHADOW_ADD(&shadow->regions[shadow_read(&slot->region)].bytes_written, end - begin);
    if (!chunk)
        return;
    shadow_cell *granules = &chunk->pages.whole_granules[page];
    const shadow_cell known = shadow_read_cell(granules);
    shadow_cell whole = shadow_bits((begin + GRANULE - 1) / GRANULE, end / GRANULE);

    /* Only the first granule and the last can be touched in part. */
    const uint32_t first = begin / GRANULE, last = (end - 1) / GRANULE;
    SHADOW_KEEP_LOOP
    for (uint32_t granule = first; granule <= last; granule = granule < last ? last : last + 1) {
        if ((known | whole) >> granule & 1)
            continue;
        shadow_cell *bitmap = shadow_bitmap_of(shadow, &chunk->pages.bitmaps[page]);
        const shadow_cell bytes = shadow_bits(granule == first ? begin % GRANULE : 0,
                                              granule == last ? end - last * GRANULE : +GRANULE);
        if (bitmap && shadow_fills(&bitmap[granule], shadow_read_cell(&bitmap[granule]), bytes))
            whole |= (shadow_cell)1 << granule;
    }
    if (shadow_fills(granules, known, whole))
        shadow_page_is_whole(shadow, slot, chunk, page);
}

/* Adds the bytes from `begin` up to `end` to the launch's footprint. */
SHADOW_FUNCTION void shadow_note(const struct shadow *shadow, uint32_t launch, uint32_t kind,
                                 uint64_t begin, uint64_t end)
{
    SHADOW_KEEP_LOOP
    while (begin < end) {
        const uint64_t page = begin / SHADOW_PAGE, rest = end - page * SHADOW_PAGE;
        shadow_note_in_page(shadow, shadow_key(launch, kind, page / REGION_PAGES),
                            (uint32_t)(page % REGION_PAGES), (uint32_t)(begin % SHADOW_PAGE),
                            rest < SHADOW_PAGE ? (uint32_t)rest : +SHADOW_PAGE);
        begin = (page + 1) * SHADOW_PAGE;
    }
}

SHADOW_FUNCTION void shadow_raise(uint32_t *highest, uint32_t value)
{
    if (shadow_read(highest) < value)
        SHADOW_RAISE(highest, value);
}

/* Notes a load through a tensor map. Maps are told apart by content, as a kernel may change one. */
SHADOW_FUNCTION void shadow_load_through_map(const struct shadow *shadow, uint32_t launch,
                                             bool early, const uint64_t map[MAP_WORDS],
                                             const int32_t coordinates[MAP_RANK], bool scattered)
{
    uint64_t hash = 0;
    for (int i = 0; i < MAP_WORDS; i++)
        hash = (hash ^ hash >> 32 ^ map[i]) * 0x9e3779b97f4a7c15;
    struct shadow_slot *slot;
    struct shadow_chunk *chunk = shadow_chunk_of(
        shadow, shadow_key(launch, early ? EARLY_MAP_LOADS : MAP_LOADS, hash >> 24), &slot);
    if (!chunk)
        return;
    if (!SHADOW_ADD(&chunk->loads.count, 1))
        for (int i = 0; i < MAP_WORDS; i++)
            chunk->loads.map[i] = map[i];
    for (int i = 0; i < MAP_RANK; i++) {
        shadow_raise(&chunk->loads.highest[i], (uint32_t)coordinates[i] + COORDINATE_BIAS);
        shadow_raise(&chunk->loads.lowest_inverted[i],
                     ~((uint32_t)coordinates[i] + COORDINATE_BIAS));
    }
    shadow_raise(&chunk->loads.scattered, scattered);
}

#endif
