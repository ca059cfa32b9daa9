#include "address_map.h"

#include "base/arena.h"

#include <assert.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

/* Entries never overlap, so one that overlaps the key is its match. */
static int compare(const void *left, const void *right)
{
    const struct span *a = left, *b = right;
    return (a->low >= b->high) - (a->high <= b->low);
}

void *map_first(const struct address_map *map, uint64_t low, uint64_t high)
{
    struct span *lowest = NULL, key = {low, high};
    for (void *node; key.low < key.high && (node = tfind(&key, &map->root, compare));) {
        lowest = *(struct span **)node;
        key.high = lowest->low;
    }
    return lowest;
}

/* Inserts a copy of the entry at a span that is free. */
static void insert(struct address_map *map, const void *entry, struct span span)
{
    if (span.low >= span.high)
        return;
    struct span *copy = memcpy(reallocate(NULL, map->entry_size), entry, map->entry_size);
    *copy = span;
    struct span *const *node = tsearch(copy, &map->root, compare);
    if (!node)
        die("out of memory");
    assert(*node == copy);
}

void map_erase(struct address_map *map, struct span span)
{
    for (void *node; span.low < span.high && (node = tfind(&span, &map->root, compare));) {
        struct span *old = *(struct span **)node;
        tdelete(old, &map->root, compare);
        insert(map, old, (struct span){old->low, span.low});
        insert(map, old, (struct span){span.high, old->high});
        free(old);
    }
}

void map_put(struct address_map *map, const void *entry, size_t size)
{
    assert(size >= sizeof(struct span) && (!map->root || size == map->entry_size));
    map->entry_size = size;
    const struct span span = *(const struct span *)entry;
    struct span *old = map_first(map, span.low, span.high);
    if (old && old->low == span.low && old->high == span.high) {
        memcpy(old, entry, size);
        return;
    }
    map_erase(map, span);
    insert(map, entry, span);
}

void map_add_span(struct address_map *map, struct span span)
{
    if (span.low >= span.high)
        return;
    const struct span *below = map_first(map, span.low - 1, span.low);
    const struct span *above = map_first(map, span.high, span.high + 1);
    span = (struct span){below ? below->low : span.low, above ? above->high : span.high};
    map_put(map, &span, sizeof span);
}

void map_clear(struct address_map *map)
{
    map_erase(map, (struct span){0, UINT64_MAX});
}
