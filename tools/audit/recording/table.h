/* Containers for millions of small things, in the arena. Each starts zeroed. */
#ifndef WRONGROWS_AUDIT_TABLE_H
#define WRONGROWS_AUDIT_TABLE_H

#include <stddef.h>
#include <stdint.h>

/* A hash table from numbers to pointers. */
struct table {
    struct table_entry *entries;
    size_t count, capacity;
};

/* NULL if the key has no value. */
void *table_get(const struct table *table, uint64_t key);

/* `value` is not NULL. */
void table_put(struct table *table, uint64_t key, void *value);

/* Folds a number or a text into a 64-bit key. Keys made so are taken never to collide. */
uint64_t key_with(uint64_t key, uint64_t number);
uint64_t key_with_text(uint64_t key, const char *text);

/* Hands out zeroed memory, aligned to 8 bytes, without allocate()'s cost for each piece. */
struct slab {
    char *next;
    size_t left, total;
};

void *slab_take(struct slab *slab, size_t size);

#endif
