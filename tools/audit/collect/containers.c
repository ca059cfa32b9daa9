#include "containers.h"

#include "recorder.h"

#include <stdlib.h>

static void *checked(void *memory)
{
    if (!memory)
        audit_stop(OUT_OF_MEMORY);
    return memory;
}

void audit_put(struct hash_table *table, uint64_t key, uint64_t value)
{
    if (!audit_table_put(table, key, value))
        audit_stop(OUT_OF_MEMORY);
}

void *audit_resize(void *memory, size_t size)
{
    return checked(realloc(memory, size ? size : 1));
}

void *audit_zeroed(size_t size)
{
    return checked(calloc(1, size ? size : 1));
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
