#include "containers.h"

#include "recorder.h"

#include <stdlib.h>
#include <string.h>

struct audit_entry {
    uint64_t key, value;
    bool used;
};

static uint64_t mixed(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 29;
}

uint64_t audit_hash(const void *bytes, size_t size, uint64_t seed)
{
    uint64_t hash = mixed(seed, size), word;
    const char *at = bytes;
    for (; size >= sizeof word; at += sizeof word, size -= sizeof word) {
        memcpy(&word, at, sizeof word);
        hash = mixed(hash, word);
    }
    word = 0;
    memcpy(&word, at, size);
    return mixed(hash, word);
}

void *audit_resize(void *memory, size_t size)
{
    void *resized = realloc(memory, size ? size : 1);
    if (!resized)
        audit_stop("the collector ran out of host memory");
    return resized;
}

bool audit_room(void **items, size_t count, size_t size)
{
    if (count & (count - 1))
        return true;
    void *larger = audit_resize(*items, (count ? 2 * count : 1) * size);
    if (larger)
        *items = larger;
    return larger != NULL;
}

static struct audit_entry *find(const struct audit_table *table, uint64_t key)
{
    size_t at = mixed(mixed(0, key), 0) & (table->capacity - 1);
    while (table->entries[at].used && table->entries[at].key != key)
        at = (at + 1) & (table->capacity - 1);
    return &table->entries[at];
}

uint64_t audit_get(const struct audit_table *table, uint64_t key)
{
    return table->count ? find(table, key)->value : 0;
}

/* Forgotten keys are dropped here, so a table's size follows the keys that it still has. */
static bool grow(struct audit_table *table)
{
    size_t kept = 0;
    for (size_t i = 0; i < table->capacity; i++)
        kept += table->entries[i].value != 0;
    struct audit_table larger = {.capacity = 64};
    while (larger.capacity < 4 * kept)
        larger.capacity *= 2;
    larger.entries = audit_resize(NULL, larger.capacity * sizeof *larger.entries);
    if (!larger.entries)
        return false;
    memset(larger.entries, 0, larger.capacity * sizeof *larger.entries);
    for (size_t i = 0; i < table->capacity; i++) {
        if (table->entries[i].value) {
            *find(&larger, table->entries[i].key) = table->entries[i];
            larger.count++;
        }
    }
    free(table->entries);
    *table = larger;
    return true;
}

void audit_put(struct audit_table *table, uint64_t key, uint64_t value)
{
    if (2 * table->count >= table->capacity && !grow(table))
        return;
    struct audit_entry *entry = find(table, key);
    table->count += !entry->used;
    *entry = (struct audit_entry){key, value, true};
}
