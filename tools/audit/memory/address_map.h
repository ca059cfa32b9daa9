/*
 * A map from spans of addresses to the caller's values. An entry is a struct of the caller's whose
 * first member is a `struct span`; all entries of one map have one type. A map of bare spans is a
 * set. Entries never overlap: putting B at [4, 6) over A at [0, 9) leaves A at [0, 4), B, and a
 * copy of A at [6, 9). A change to the map may move or free any entry that it touches.
 */
#ifndef WRONGROWS_AUDIT_ADDRESS_MAP_H
#define WRONGROWS_AUDIT_ADDRESS_MAP_H

#include <stddef.h>
#include <stdint.h>

/* The bytes from `low` up to, but not including, `high`. */
struct span {
    uint64_t low, high;
};

/* The bytes that are in both, given that there are any. */
static inline struct span span_within(struct span a, struct span b)
{
    return (struct span){a.low > b.low ? a.low : b.low, a.high < b.high ? a.high : b.high};
}

/* It starts zeroed, and needs map_clear() at the end. */
struct address_map {
    struct map_run **runs;
    uint64_t *ends; /* of each run's last entry */
    size_t count, capacity, entry_size;
};

/* The lowest entry with a byte from `low` up to `high`, or NULL. It may extend beyond them. */
void *map_first(const struct address_map *map, uint64_t low, uint64_t high);

/* Declares `entry`, and points it at each such entry in turn. Only its value may be changed. */
/* NOLINTBEGIN(bugprone-macro-parentheses): it declares a variable */
#define MAP_EACH(type, entry, map, from, to)                                                       \
    for (type *entry = map_first(map, from, to); entry;                                            \
         entry = map_first(map, ((const struct span *)entry)->high, to))
/* NOLINTEND(bugprone-macro-parentheses) */

/* Puts a copy of the entry in place of whatever was there. An empty span changes nothing. */
void map_put(struct address_map *map, const void *entry, size_t size);

/* For a set: adds the span, and joins it with those that it overlaps or touches. */
void map_add_span(struct address_map *map, struct span span);

void map_erase(struct address_map *map, struct span span);
void map_clear(struct address_map *map);

#endif
