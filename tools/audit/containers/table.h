/* For the command only: containers in the arena, which cannot fail. Each starts zeroed. */
#ifndef WRONGROWS_AUDIT_TABLE_H
#define WRONGROWS_AUDIT_TABLE_H

#include "base/arena.h"
#include "hash_table.h"

/* A hash table whose values are pointers. This returns NULL if the key has none. */
static inline void *table_get(const struct hash_table *table, uint64_t key)
{
    return (void *)(uintptr_t)audit_table_get(table, key); /* NOLINT(performance-no-int-to-ptr) */
}

static inline void table_put_number(struct hash_table *table, uint64_t key, uint64_t value)
{
    table->allocate = allocate;
    audit_table_put(table, key, value);
}

static inline void table_put(struct hash_table *table, uint64_t key, const void *value)
{
    table_put_number(table, key, (uintptr_t)value);
}

/* Hands out zeroed memory, aligned to 8 bytes, without allocate()'s cost for each piece. */
struct slab {
    char *next;
    size_t left, total;
};

static inline void *slab_take(struct slab *slab, size_t size)
{
    enum { LARGEST_BLOCK = 1 << 20 };
    size = (size + 7) & ~(size_t)7;
    if (size > slab->left) {
        slab->left = size + (slab->total < LARGEST_BLOCK ? slab->total : LARGEST_BLOCK);
        slab->next = allocate(slab->left, 1);
    }
    slab->total += size;
    slab->left -= size;
    slab->next += size;
    return slab->next - size;
}

#endif
