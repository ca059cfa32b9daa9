/* A map from handles and hashes to numbers, and lists that grow. Neither ever ends the process. */
#ifndef WRONGROWS_AUDIT_CONTAINERS_H
#define WRONGROWS_AUDIT_CONTAINERS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* It starts zeroed. */
struct audit_table {
    struct audit_entry *entries;
    size_t count, capacity;
};

/* The key's value, or 0. To forget a key, put 0. */
uint64_t audit_get(const struct audit_table *table, uint64_t key);
void audit_put(struct audit_table *table, uint64_t key, uint64_t value);

uint64_t audit_hash(const void *bytes, size_t size, uint64_t seed);

/* realloc(), which on failure ends the recording, and returns NULL. */
void *audit_resize(void *memory, size_t size);

/* Whether there is now room for one more in a list of `count` items, whose capacity doubles. */
#define AUDIT_ROOM(items, count) audit_room((void **)&(items), count, sizeof *(items))
bool audit_room(void **items, size_t count, size_t size);

#endif
