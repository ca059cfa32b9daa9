/* The audit's binary search. */
#ifndef WRONGROWS_AUDIT_LOWER_BOUND_H
#define WRONGROWS_AUDIT_LOWER_BOUND_H

#include <stddef.h>
#include <stdint.h>

/*
 * The index of the first item whose `field` is at least `key`, or `count` if there is none. The
 * items are sorted by that field, which is a uint32_t or a uint64_t.
 */
#define LOWER_BOUND(items, count, field, key)                                                      \
    ((count) ? lower_bound(&(items)->field, sizeof(items)->field, sizeof *(items), count, key) : 0)

static inline size_t lower_bound(const void *first_field, size_t field_size, size_t item_size,
                                 size_t count, uint64_t key)
{
    size_t low = 0, high = count;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        const void *field = (const char *)first_field + middle * item_size;
        if ((field_size == 4 ? *(const uint32_t *)field : *(const uint64_t *)field) < key)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

#endif
