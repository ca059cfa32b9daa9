/* Open addressing with linear probing. An entry whose value is 0 is free. */
#include "hash_table.h"

#include <stdlib.h>
#include <string.h>

struct hash_entry {
    uint64_t key, value;
};

/* Folds in 8 bytes at a time. The last word is padded with zeros. */
static inline uint64_t fold(uint64_t hash, const char *bytes, size_t size,
                            uint64_t (*mix)(uint64_t hash, uint64_t word))
{
    uint64_t word;
    for (; size >= sizeof word; bytes += sizeof word, size -= sizeof word) {
        memcpy(&word, bytes, sizeof word);
        hash = mix(hash, word);
    }
    word = 0;
    memcpy(&word, bytes, size);
    return mix(hash, word);
}

static uint64_t mix_quickly(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * 0x9e3779b97f4a7c15;
    return hash ^ hash >> 29;
}

uint64_t audit_hash_bytes(const void *bytes, size_t size, uint64_t seed)
{
    return fold(mix_quickly(seed, size), bytes, size, mix_quickly);
}

uint64_t audit_key_with(uint64_t key, uint64_t number)
{
    key = (key + 0x9e3779b97f4a7c15) * 0xd6e8feb86659fd93;
    key = ((key ^ key >> 32) + number) * 0xbf58476d1ce4e5b9;
    key = (key ^ key >> 29) * 0x94d049bb133111eb;
    return key ^ key >> 32;
}

uint64_t audit_key_with_text(uint64_t key, const char *text)
{
    return fold(key, text, strlen(text), audit_key_with);
}

/* The index of the key's entry, or else of the free entry that it would get. */
static size_t find(const struct hash_table *table, uint64_t key)
{
    size_t at = audit_key_with(0, key) & (table->capacity - 1);
    while (table->entries[at].value && table->entries[at].key != key)
        at = (at + 1) & (table->capacity - 1);
    return at;
}

uint64_t audit_table_get(const struct hash_table *table, uint64_t key)
{
    return table->count ? table->entries[find(table, key)].value : 0;
}

static bool grow(struct hash_table *table)
{
    struct hash_table larger = *table;
    larger.capacity = table->capacity ? 2 * table->capacity : 8;
    larger.entries =
        (table->allocate ? table->allocate : calloc)(larger.capacity, sizeof *larger.entries);
    if (!larger.entries)
        return false;
    for (size_t i = 0; i < table->capacity; i++)
        if (table->entries[i].value)
            larger.entries[find(&larger, table->entries[i].key)] = table->entries[i];
    audit_table_free(table);
    *table = larger;
    return true;
}

/* A search would stop at the new gap, so the entries up to the next gap are put in again. */
static void forget(struct hash_table *table, size_t at)
{
    table->entries[at].value = 0;
    table->count--;
    while (table->entries[at = (at + 1) & (table->capacity - 1)].value) {
        const struct hash_entry moved = table->entries[at];
        table->entries[at].value = 0;
        table->entries[find(table, moved.key)] = moved;
    }
}

bool audit_table_put(struct hash_table *table, uint64_t key, uint64_t value)
{
    const bool known = audit_table_get(table, key) != 0;
    if (!value) {
        if (known)
            forget(table, find(table, key));
        return true;
    }
    if (!known && 4 * table->count >= 3 * table->capacity && !grow(table))
        return false;
    table->entries[find(table, key)] = (struct hash_entry){key, value};
    table->count += !known;
    return true;
}

void audit_table_free(struct hash_table *table)
{
    if (!table->allocate)
        free(table->entries);
    *table = (struct hash_table){.allocate = table->allocate};
}
