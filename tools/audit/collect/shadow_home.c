#include "shadow_home.h"

#include <stdlib.h>
#include <string.h>

/* Parts that one thread changes and another only reads stay out of each other's cache lines. */
enum { ALIGNMENT = 512 };

static void *next_part(uintptr_t *end, size_t size)
{
    const uintptr_t start = *end;
    *end += (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    return (void *)start; /* NOLINT(performance-no-int-to-ptr) */
}

/* The parts follow one another from `*end` on. */
static struct shadow layout_from(uintptr_t *end, struct shadow_room room)
{
    struct shadow shadow = {.slot_count = room.slots,
                            .ring_pages = room.ring_pages,
                            .first_lap = 1, /* so that a cell of zeros is of an earlier lap */
                            .chunk_pool.size = room.chunks,
                            .bitmap_pool.size = room.bitmaps};
    next_part(end, sizeof shadow);
#define PART(name, count) shadow.name = next_part(end, (size_t)(count) * sizeof *shadow.name)
    PART(use, 1);
    PART(chunk_pool.returned, room.chunks);
    PART(bitmap_pool.returned, room.bitmaps);
    PART(slots, room.slots);
    PART(regions, room.slots / 2 + 1);
    PART(chunks, room.chunks);
    PART(bitmaps, (size_t)room.bitmaps * PAGE_GRANULES);
    PART(rows, (size_t)room.ring_pages * REGION_PAGES);
    PART(words, (size_t)room.ring_pages * PAGE_WORDS);
    PART(launches, SHADOW_LAUNCHES);
    PART(histories, HISTORIES * HISTORY_WORDS);
    PART(code, CODE_WORDS);
    return shadow;
}

size_t audit_shadow_size(struct shadow_room room)
{
    uintptr_t end = 0;
    layout_from(&end, room);
    return end;
}

bool audit_lay_out_shadow(struct shadow_home *home, struct shadow_room room)
{
    uintptr_t end = (uintptr_t)home->shadow;
    home->layout = layout_from(&end, room);
    return home->store(home->shadow, &home->layout, sizeof home->layout);
}

static bool host_copy(void *to, const void *from, size_t size)
{
    return memcpy(to, from, size) == to;
}

static bool host_clear(void *at, size_t size)
{
    return memset(at, 0, size) == at;
}

struct shadow_home audit_host_shadow(struct shadow_room room)
{
    struct shadow_home home = {calloc(1, audit_shadow_size(room)), .fetch = host_copy,
                               .store = host_copy, .clear = host_clear};
    if (home.shadow)
        audit_lay_out_shadow(&home, room);
    return home;
}

static bool clear(const struct shadow_home *home, void *at, size_t size)
{
    return !size || home->clear(at, size);
}

static bool empty_pool(const struct shadow_home *home, struct shadow_pool pool, struct pool_use use)
{
    return clear(home, pool.returned,
                 (use.returned < pool.size ? use.returned : pool.size) * sizeof *pool.returned);
}

static bool clear_histories(const struct shadow_home *home, uint32_t first, size_t count)
{
    const size_t size = HISTORY_WORDS * sizeof(uint32_t), start = first % HISTORIES;
    if (start + count > HISTORIES)
        return clear(home, home->layout.histories, HISTORIES * size);
    return clear(home, home->layout.histories + start * HISTORY_WORDS, count * size);
}

bool audit_empty_shadow(struct shadow_home *home, struct shadow_use use, uint32_t first,
                        size_t count)
{
    struct shadow *layout = &home->layout;
    const uint32_t turns = use.rows > use.word_pages ? use.rows : use.word_pages;
    layout->first_lap += turns / layout->ring_pages + 1;
    return clear(home, layout->slots, layout->slot_count * sizeof *layout->slots) &&
           empty_pool(home, layout->chunk_pool, use.chunks) &&
           empty_pool(home, layout->bitmap_pool, use.bitmaps) &&
           clear(home, layout->launches + first, count * sizeof *layout->launches) &&
           clear_histories(home, first, count) && clear(home, layout->use, sizeof use) &&
           home->store(home->shadow, layout, sizeof *layout);
}
