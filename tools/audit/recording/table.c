#include "table.h"

#include "base/arena.h"

#include <string.h>

struct table_entry {
    uint64_t key;
    void *value;
};

uint64_t key_with(uint64_t key, uint64_t number)
{
    key = (key + 0x9e3779b97f4a7c15) * 0xd6e8feb86659fd93;
    key = ((key ^ key >> 32) + number) * 0xbf58476d1ce4e5b9;
    key = (key ^ key >> 29) * 0x94d049bb133111eb;
    return key ^ key >> 32;
}

uint64_t key_with_text(uint64_t key, const char *text)
{
    size_t left = strlen(text);
    uint64_t word;
    for (; left >= sizeof word; left -= sizeof word, text += sizeof word) {
        memcpy(&word, text, sizeof word);
        key = key_with(key, word);
    }
    word = 0;
    memcpy(&word, text, left);
    return key_with(key, word);
}

static struct table_entry *entry_for(const struct table *table, uint64_t key)
{
    size_t at = key_with(0, key) & (table->capacity - 1);
    while (table->entries[at].value && table->entries[at].key != key)
        at = (at + 1) & (table->capacity - 1);
    return &table->entries[at];
}

void *table_get(const struct table *table, uint64_t key)
{
    return table->count ? entry_for(table, key)->value : NULL;
}

static void grow(struct table *table)
{
    const struct table old = *table;
    table->capacity = old.capacity ? 2 * old.capacity : 8;
    table->entries = allocate(table->capacity, sizeof *table->entries);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.entries[i].value)
            *entry_for(table, old.entries[i].key) = old.entries[i];
}

void table_put(struct table *table, uint64_t key, void *value)
{
    if (4 * table->count >= 3 * table->capacity)
        grow(table);
    struct table_entry *entry = entry_for(table, key);
    table->count += !entry->value;
    *entry = (struct table_entry){key, value};
}

void *slab_take(struct slab *slab, size_t size)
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
