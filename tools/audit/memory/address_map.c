#include "address_map.h"

#include <search.h>
#include <stdlib.h>

/* Mappings never overlap, so one that overlaps the key is its match. */
static int compare(const void *left, const void *right)
{
    const struct mapping *a = left, *b = right;
    return (a->low >= b->high) - (a->high <= b->low);
}

struct mapping *mapping_in(const struct address_map *map, uint64_t low, uint64_t high)
{
    struct mapping *lowest = NULL, key = {.low = low, .high = high};
    for (void *node; key.low < key.high && (node = tfind(&key, &map->root, compare));) {
        lowest = *(struct mapping **)node;
        key.high = lowest->low;
    }
    return lowest;
}

static void insert(struct address_map *map, struct mapping mapping)
{
    if (mapping.low >= mapping.high)
        return;
    struct mapping *kept = reallocate(NULL, sizeof *kept);
    *kept = mapping;
    if (!tsearch(kept, &map->root, compare))
        die("out of memory");
}

static void erase(struct address_map *map, uint64_t low, uint64_t high)
{
    const struct mapping key = {.low = low, .high = high};
    for (void *node; low < high && (node = tfind(&key, &map->root, compare));) {
        struct mapping *old = *(struct mapping **)node, below = *old, above = *old;
        tdelete(old, &map->root, compare);
        free(old);
        below.high = low;
        above.low = high;
        insert(map, below);
        insert(map, above);
    }
}

void map_put(struct address_map *map, struct mapping mapping)
{
    struct mapping *old = mapping_in(map, mapping.low, mapping.high);
    if (old && old->low == mapping.low && old->high == mapping.high) {
        *old = mapping;
        return;
    }
    erase(map, mapping.low, mapping.high);
    insert(map, mapping);
}

static struct mapping release(struct address_map *map, uint64_t address, uint64_t size,
                              struct operation operation, uint32_t location)
{
    const struct mapping *found = mapping_in(map, address, address + 1);
    struct mapping old = found && !found->freed ? *found : (struct mapping){0};
    if (size) {
        old.low = address;
        old.high = address + size;
    }
    map_put(map, (struct mapping){old.low, old.high, old.space, true, operation, location, 0});
    return old;
}

static struct mapping occupy(struct address_map *map, uint64_t address, uint64_t size,
                             enum space space)
{
    map_put(map, (struct mapping){.low = address, .high = address + size, .space = space});
    return (struct mapping){0};
}

struct mapping map_follow_fact(struct address_map *map, const struct process *process,
                               const struct fact *fact)
{
    const struct memory *memory = &process->memories.items[fact->number];
    if (fact->kind == FACT_MEMORY)
        return occupy(map, memory->address, memory->size, memory->space);
    return release(map, memory->address, 0, (struct operation){0}, memory->location);
}

struct mapping map_follow_task(struct address_map *map, const struct task *task,
                               struct operation operation)
{
    if (task->kind == TASK_ALLOC)
        return occupy(map, task->to.address, task->to.width, SPACE_DEVICE);
    if (task->kind == TASK_FREE)
        return release(map, task->to.address, task->to.width, operation, task->location);
    return (struct mapping){0};
}

void map_clear(struct address_map *map)
{
    erase(map, 0, UINT64_MAX);
}
