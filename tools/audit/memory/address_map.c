/*
 * A sorted list of the entries, cut into runs so that an insertion moves little. Entries never
 * overlap, so their ends are sorted too. A search goes by those: it looks for the run in one array
 * of ends, and for the entry in another.
 */
#include "address_map.h"

#include "base/arena.h"

#include <assert.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum { RUN_ENTRIES = 128 };

/* It is never empty. */
struct map_run {
    size_t count;
    uint64_t ends[RUN_ENTRIES];
    struct span *entries[RUN_ENTRIES];
};

struct position {
    size_t run, index;
};

/* The index of the first end that is above the address, or else the last. There is no branch. */
static size_t first_above(const uint64_t *ends, size_t count, uint64_t address)
{
    size_t first = 0;
    for (; count > 1; count -= count / 2)
        first += ends[first + count / 2 - 1] <= address ? count / 2 : 0;
    return first;
}

static bool has_entry_above(const struct address_map *map, uint64_t address)
{
    return map->count && map->ends[map->count - 1] > address;
}

/* Of the first entry that ends above the address, given that there is one. */
static struct position find(const struct address_map *map, uint64_t address)
{
    const size_t run = first_above(map->ends, map->count, address);
    return (struct position){run,
                             first_above(map->runs[run]->ends, map->runs[run]->count, address)};
}

static struct span *entry_at(const struct address_map *map, struct position at)
{
    return map->runs[at.run]->entries[at.index];
}

void *map_first(const struct address_map *map, uint64_t low, uint64_t high)
{
    if (low >= high || !has_entry_above(map, low))
        return NULL;
    struct span *entry = entry_at(map, find(map, low));
    return entry->low < high ? entry : NULL;
}

static void note_end(struct address_map *map, size_t run)
{
    map->ends[run] = map->runs[run]->ends[map->runs[run]->count - 1];
}

static struct map_run *add_run(struct address_map *map, size_t run)
{
    if (map->count == map->capacity) {
        map->capacity = 2 * map->capacity + 1;
        map->runs = reallocate(map->runs, map->capacity * sizeof(struct map_run *));
        map->ends = reallocate(map->ends, map->capacity * sizeof *map->ends);
    }
    const size_t moved = map->count++ - run;
    memmove(map->runs + run + 1, map->runs + run, moved * sizeof(struct map_run *));
    memmove(map->ends + run + 1, map->ends + run, moved * sizeof *map->ends);
    map->runs[run] = reallocate(NULL, sizeof(struct map_run));
    map->runs[run]->count = 0;
    return map->runs[run];
}

static void move_entries(struct map_run *to, size_t at, const struct map_run *from, size_t first)
{
    const size_t moved = from->count - first;
    memmove(to->ends + at, from->ends + first, moved * sizeof *to->ends);
    memmove(to->entries + at, from->entries + first, moved * sizeof(struct span *));
    to->count = at + moved;
}

/* Inserts a copy of the entry at a span that is free. */
static void insert(struct address_map *map, const void *entry, struct span span)
{
    struct position at = {0, 0};
    if (has_entry_above(map, span.low))
        at = find(map, span.low);
    else if (map->count)
        at = (struct position){map->count - 1, map->runs[map->count - 1]->count};
    else
        add_run(map, 0);
    struct map_run *run = map->runs[at.run];
    assert(at.index == run->count || span.high <= run->entries[at.index]->low);
    move_entries(run, at.index + 1, run, at.index);
    run->ends[at.index] = span.high;
    run->entries[at.index] = memcpy(reallocate(NULL, map->entry_size), entry, map->entry_size);
    *run->entries[at.index] = span;
    if (run->count == RUN_ENTRIES) {
        move_entries(add_run(map, at.run + 1), 0, run, RUN_ENTRIES / 2);
        run->count = RUN_ENTRIES / 2;
        note_end(map, at.run + 1);
    }
    note_end(map, at.run);
}

static void remove_entry(struct address_map *map, struct position at)
{
    struct map_run *run = map->runs[at.run];
    free(run->entries[at.index]);
    move_entries(run, at.index, run, at.index + 1);
    if (run->count) {
        note_end(map, at.run);
        return;
    }
    free(run);
    const size_t moved = --map->count - at.run;
    memmove(map->runs + at.run, map->runs + at.run + 1, moved * sizeof(struct map_run *));
    memmove(map->ends + at.run, map->ends + at.run + 1, moved * sizeof *map->ends);
}

void map_erase(struct address_map *map, struct span span)
{
    while (span.low < span.high && has_entry_above(map, span.low)) {
        const struct position at = find(map, span.low);
        struct span *old = entry_at(map, at);
        const struct span was = *old;
        if (was.low >= span.high)
            return;
        if (was.low < span.low) {
            old->high = map->runs[at.run]->ends[at.index] = span.low;
            note_end(map, at.run);
            if (was.high > span.high)
                insert(map, old, (struct span){span.high, was.high});
        } else if (was.high > span.high) {
            old->low = span.high;
        } else {
            remove_entry(map, at);
        }
        if (was.high >= span.high)
            return;
    }
}

void map_put(struct address_map *map, const void *entry, size_t size)
{
    assert(size >= sizeof(struct span) && (!map->count || size == map->entry_size));
    map->entry_size = size;
    const struct span span = *(const struct span *)entry;
    struct span *old = map_first(map, span.low, span.high);
    if (old && old->low == span.low && old->high == span.high) {
        memcpy(old, entry, size);
        return;
    }
    if (old)
        map_erase(map, span);
    if (span.low < span.high)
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
    for (size_t run = 0; run < map->count; run++) {
        for (size_t i = 0; i < map->runs[run]->count; i++)
            free(map->runs[run]->entries[i]);
        free(map->runs[run]);
    }
    free(map->runs);
    free(map->ends);
    *map = (struct address_map){0};
}
