/* Containers for the collectors. If memory runs out, the recording ends and the program goes on. */
#ifndef WRONGROWS_AUDIT_CONTAINERS_H
#define WRONGROWS_AUDIT_CONTAINERS_H

#include "audit/containers/hash_table.h"

/* audit_table_put(), for a caller that has nothing more to do if it fails. */
void audit_put(struct hash_table *table, uint64_t key, uint64_t value);

/* Like realloc() and calloc(). They return NULL on failure. */
void *audit_resize(void *memory, size_t size);
void *audit_zeroed(size_t size);

/* Whether there is now room for one more in a list of `count` items, whose capacity doubles. */
#define AUDIT_ROOM(items, count) audit_room((void **)&(items), count, sizeof *(items))
bool audit_room(void **items, size_t count, size_t size);

#endif
