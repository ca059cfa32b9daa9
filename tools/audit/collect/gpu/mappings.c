/*
 * The audit compares addresses, so it misses a race through two addresses of the same memory. A
 * program gets those by mapping one handle twice. Every mapping starts at its handle's first byte.
 */
#include "handlers.h"

static struct hash_table addresses;      /* by handle, while it is mapped */
static struct hash_table handles, sizes; /* by address */

/* A handle that was released while it was mapped may be given out again. */
void after_new_handle(void)
{
    const cuMemCreate_params *made = call.parameters; /* an import starts alike */
    audit_put(&addresses, *made->handle, 0);
}

void after_map(void)
{
    const cuMemMap_params *map = call.parameters;
    if (audit_table_get(&addresses, map->handle))
        audit_once("unseen races through memory that is mapped at two addresses");
    audit_put(&addresses, map->handle, map->ptr);
    audit_put(&handles, map->ptr, map->handle);
    audit_put(&sizes, map->ptr, map->size);
}

/* One call can end several mappings that follow each other. */
void after_unmap(void)
{
    const cuMemUnmap_params *range = call.parameters;
    for (uint64_t at = range->ptr, size;
         at - range->ptr < range->size && (size = audit_table_get(&sizes, at)); at += size) {
        const uint64_t handle = audit_table_get(&handles, at);
        if (audit_table_get(&addresses, handle) == at)
            audit_put(&addresses, handle, 0);
        audit_put(&sizes, at, 0);
    }
}
