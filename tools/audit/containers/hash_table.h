/*
 * The audit's hash table, and its hashes. The collectors use them inside users' processes, so
 * nothing here ends the process, and every symbol has a prefix.
 */
#ifndef WRONGROWS_AUDIT_HASH_TABLE_H
#define WRONGROWS_AUDIT_HASH_TABLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A map from any 64-bit key to a value that is not 0. It starts zeroed. */
struct hash_table {
    struct hash_entry *entries;
    size_t count, capacity;
    /* NULL for calloc() and free(). Otherwise it gives zeroed memory, which is never freed here. */
    void *(*allocate)(size_t count, size_t size);
};

/* The key's value, or 0. */
uint64_t audit_table_get(const struct hash_table *table, uint64_t key);

/* The same for a table whose values are pointers. */
static inline void *table_get(const struct hash_table *table, uint64_t key)
{
    return (void *)(uintptr_t)audit_table_get(table, key); /* NOLINT(performance-no-int-to-ptr) */
}

/* To forget a key, put 0. Returns false, with the table unchanged, if memory ran out. */
bool audit_table_put(struct hash_table *table, uint64_t key, uint64_t value);

/* Leaves the table empty, and ready for use. */
void audit_table_free(struct hash_table *table);

/* A fast hash of bulk data. Recordings store it and are compared by it, so it must never change. */
uint64_t audit_hash_bytes(const void *bytes, size_t size, uint64_t seed);

/* These fold a number or a text into a key. They mix well enough to treat such keys as unique. */
uint64_t audit_key_with(uint64_t key, uint64_t number);
uint64_t audit_key_with_text(uint64_t key, const char *text);

#endif
