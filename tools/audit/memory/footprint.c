#include "footprint.h"

#include <assert.h>
#include <stdlib.h>

void footprint_add(struct footprint *footprint, struct memory_access access)
{
    assert(!footprint->reach);
    access.extent = extent_normal(access.extent);
    if (access.extent.width)
        HEAP_APPEND(*footprint, access);
}

size_t footprint_add_touches(struct footprint *footprint, struct operation operation,
                             const struct touch *touches)
{
    static const struct memory_access forms[ACCESSES] = {
        [ACCESS_READ] = {.role = ROLE_READS, .exact = true},
        [ACCESS_WRITE] = {.role = ROLE_WRITES, .exact = true},
        [ACCESS_ATOMIC] = {.role = ROLE_UPDATES, .exact = true},
        [ACCESS_EARLY_READ] = {.role = ROLE_READS, .exact = true, .early = true},
        [ACCESS_NEAR_READ] = {.role = ROLE_READS},
        [ACCESS_NEAR_WRITE] = {.role = ROLE_WRITES},
    };
    size_t count = 0;
    for (const struct touch *touch = touches; touch; touch = touch->next, count++) {
        if (touch->access == ACCESS_EARLY_WRITE) /* it may be an atomic, and has a plain line too */
            continue;
        struct memory_access access = forms[touch->access];
        access.extent = touch->extent;
        access.operation = operation;
        footprint_add(footprint, access);
    }
    return count;
}

void footprint_add_transfer(struct footprint *footprint, struct operation operation,
                            const struct task *task)
{
    /* A direct copy is done with pageable memory when its call returns. */
    if (task->kind == TASK_COPY && (operation.node || task->from_space != SPACE_PAGEABLE))
        footprint_add(footprint,
                      (struct memory_access){task->from, operation, ROLE_READS, true, false});
    if (task->kind == TASK_MEMSET ||
        (task->kind == TASK_COPY && (operation.node || task->to_space != SPACE_PAGEABLE)))
        footprint_add(footprint,
                      (struct memory_access){task->to, operation, ROLE_WRITES, true, false});
}

static int by_address(const void *left, const void *right)
{
    const struct extent *a = &((const struct memory_access *)left)->extent;
    const struct extent *b = &((const struct memory_access *)right)->extent;
    if (a->address != b->address)
        return a->address < b->address ? -1 : 1;
    return (a->pitch > b->pitch) - (a->pitch < b->pitch);
}

/* An operation may report the same bytes twice, as a read and as an early read. They count once. */
static bool absorb(struct memory_access *kept, const struct memory_access *next)
{
    struct extent *a = &kept->extent;
    const struct extent *b = &next->extent;
    if (!same_operation(kept->operation, next->operation) || kept->role != next->role ||
        a->pitch != b->pitch)
        return false;
    if (a->rows > 1)
        return a->address == b->address && a->width >= b->width && a->rows >= b->rows;
    if (b->address > extent_end(*a))
        return false;
    if (extent_end(*b) > extent_end(*a))
        a->width = extent_end(*b) - a->address;
    return true;
}

void footprint_sort(struct footprint *footprint)
{
    if (footprint->reach || !footprint->count)
        return;
    qsort(footprint->items, footprint->count, sizeof *footprint->items, by_address);
    size_t kept = 1;
    for (size_t i = 1; i < footprint->count; i++)
        if (!absorb(&footprint->items[kept - 1], &footprint->items[i]))
            footprint->items[kept++] = footprint->items[i];
    footprint->count = kept;
    footprint->reach = reallocate(NULL, kept * sizeof *footprint->reach);
    for (size_t i = 0; i < kept; i++) {
        const uint64_t end = extent_end(footprint->items[i].extent);
        footprint->reach[i] = i && footprint->reach[i - 1] > end ? footprint->reach[i - 1] : end;
    }
}

size_t footprint_first(struct footprint *footprint, uint64_t address)
{
    footprint_sort(footprint);
    return lower_bound(footprint->reach, sizeof *footprint->reach, sizeof *footprint->reach,
                       footprint->count, address + 1);
}

void footprint_empty(struct footprint *footprint)
{
    free(footprint->reach);
    footprint->reach = NULL;
    footprint->count = 0;
}

void footprint_free(struct footprint *footprint)
{
    free(footprint->items);
    free(footprint->reach);
}
