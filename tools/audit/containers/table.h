/* For the command only: containers that cannot fail. Each starts zeroed. */
#ifndef WRONGROWS_AUDIT_TABLE_H
#define WRONGROWS_AUDIT_TABLE_H

#include "base/arena.h"
#include "hash_table.h"

/* A list that is emptied and filled too often for the arena. Its owner frees `items`. */
#define HEAP_LIST_OF(type)                                                                         \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }

/* For any struct with those three members. */
#define HEAP_APPEND(list, item)                                                                    \
    do {                                                                                           \
        if ((list).count == (list).capacity) {                                                     \
            (list).capacity = 2 * (list).capacity + 16;                                            \
            (list).items = reallocate((list).items, (list).capacity * sizeof *(list).items);       \
        }                                                                                          \
        (list).items[(list).count++] = (item);                                                     \
    } while (0)

/* These keep a hash table in the arena. */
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
