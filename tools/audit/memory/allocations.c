#include "allocations.h"

/* A size of 0 stands for the whole allocation at that address. */
static struct mapping release(struct address_map *map, uint64_t address, uint64_t size,
                              struct operation operation)
{
    const struct mapping *found = map_first(map, address, address + 1);
    struct mapping old = found && !found->freed ? *found : (struct mapping){0};
    if (size)
        old.span = (struct span){address, address + size};
    map_put(map, &(struct mapping){old.span, old.space, true, operation}, sizeof old);
    return old;
}

static struct mapping occupy(struct address_map *map, uint64_t address, uint64_t size,
                             enum space space)
{
    const struct mapping mapping = {{address, address + size}, .space = space};
    map_put(map, &mapping, sizeof mapping);
    return (struct mapping){0};
}

struct mapping map_apply_fact(struct address_map *map, const struct process *process,
                              const struct fact *fact)
{
    const struct memory *memory = &process->memories.items[fact->number];
    if (fact->kind == FACT_MEMORY)
        return occupy(map, memory->address, memory->size, memory->space);
    return release(map, memory->address, 0, (struct operation){0});
}

struct mapping map_apply_task(struct address_map *map, const struct task *task,
                              struct operation operation)
{
    if (task->kind == TASK_ALLOC)
        return occupy(map, task->to.address, task->to.width, SPACE_DEVICE);
    if (task->kind == TASK_FREE)
        return release(map, task->to.address, task->to.width, operation);
    return (struct mapping){0};
}
