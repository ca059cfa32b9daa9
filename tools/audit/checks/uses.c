#include "uses.h"

#include <stdlib.h>

struct nodes nodes_of(const struct audit *audit, uint32_t op)
{
    static uint32_t direct[] = {0};
    const struct submission *submission = audit->process->submissions.items[op];
    if (!submission->graph)
        return (struct nodes){direct, 1};
    if (!submission->observed)
        return audit->transfers[submission->graph->index];
    return (struct nodes){(uint32_t *)submission->graph->sorted, submission->graph->node_count};
}

void uses_add(struct uses *uses, struct use use)
{
    use.extent = extent_normal(use.extent);
    if (!use.extent.width)
        return;
    if (uses->count == uses->capacity) {
        uses->capacity = 2 * uses->capacity + 8;
        uses->items = reallocate(uses->items, uses->capacity * sizeof use);
    }
    uses->items[uses->count++] = use;
}

void uses_of_touches(struct audit *audit, struct operation operation, const struct touch *touches,
                     struct uses *uses)
{
    static const struct use forms[ACCESSES] = {
        [ACCESS_READ] = {.role = ROLE_READS, .exact = true},
        [ACCESS_WRITE] = {.role = ROLE_WRITES, .exact = true},
        [ACCESS_ATOMIC] = {.role = ROLE_UPDATES, .exact = true},
        [ACCESS_EARLY_READ] = {.role = ROLE_READS, .exact = true, .early = true},
        [ACCESS_NEAR_READ] = {.role = ROLE_READS},
        [ACCESS_NEAR_WRITE] = {.role = ROLE_WRITES},
    };
    for (const struct touch *touch = touches; touch; touch = touch->next, audit->cost++) {
        struct use use = forms[touch->access];
        use.extent = touch->extent;
        use.operation = operation;
        uses_add(uses, use);
    }
}

static void add_derived(struct audit *audit, struct operation operation, enum role role,
                        struct uses *uses)
{
    const struct touch *touch = table_get(&audit->derived, operation_key(operation));
    for (; touch; touch = touch->next, audit->cost++)
        uses_add(uses, (struct use){touch->extent, operation, role, role == ROLE_FREES, false});
}

void uses_of(struct audit *audit, struct operation operation, struct uses *uses)
{
    const struct task *task = task_of(audit->process, operation);
    audit->cost++;
    if (task->kind == TASK_KERNEL) {
        const struct observed *observed = observed_of(audit->process, operation);
        uses_of_touches(audit, operation, observed->touches, uses);
        if (observed->tracing == PARTLY_TRACED)
            add_derived(audit, operation, ROLE_MAY_TOUCH, uses);
    }
    /* A direct copy is done with pageable memory when its call returns. */
    if (task->kind == TASK_COPY && (operation.node || task->from_space != SPACE_PAGEABLE))
        uses_add(uses, (struct use){task->from, operation, ROLE_READS, true, false});
    if (task->kind == TASK_MEMSET ||
        (task->kind == TASK_COPY && (operation.node || task->to_space != SPACE_PAGEABLE)))
        uses_add(uses, (struct use){task->to, operation, ROLE_WRITES, true, false});
    if (task->kind == TASK_FREE && task->to.width)
        uses_add(uses, (struct use){task->to, operation, ROLE_FREES, true, false});
    else if (task->kind == TASK_FREE)
        add_derived(audit, operation, ROLE_FREES, uses);
}

void area_add(struct audit *audit, struct area *area, struct operation operation, unsigned filter)
{
    struct uses *uses = &area->uses;
    size_t kept = uses->count;
    uses_of(audit, operation, uses);
    for (size_t i = kept; i < uses->count; i++) {
        const struct use use = uses->items[i];
        if (filter & ROLE_BIT(use.role) && (use.exact || !(filter & ONLY_EXACT)) &&
            (use.early || !(filter & ONLY_EARLY))) {
            uses->items[kept++] = use;
            audit->cost += 32; /* to sort it, and so that no area outgrows the memory */
        }
    }
    uses->count = kept;
}

void area_add_submission(struct audit *audit, struct area *area, uint32_t op, unsigned filter)
{
    const struct nodes nodes = nodes_of(audit, op);
    for (size_t i = 0; i < nodes.count && spend_budget(audit, 1); i++)
        area_add(audit, area, (struct operation){op, nodes.items[i]}, filter);
}

static int by_address(const void *left, const void *right)
{
    const struct extent *a = &((const struct use *)left)->extent;
    const struct extent *b = &((const struct use *)right)->extent;
    if (a->address != b->address)
        return a->address < b->address ? -1 : 1;
    return (a->pitch > b->pitch) - (a->pitch < b->pitch);
}

/* A step may report the same bytes twice, as a read and as an early read. They count once. */
static bool absorb(struct use *kept, const struct use *next)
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

static void sort_area(struct area *area)
{
    struct uses *uses = &area->uses;
    if (area->reach || !uses->count)
        return;
    qsort(uses->items, uses->count, sizeof *uses->items, by_address);
    size_t kept = 1;
    for (size_t i = 1; i < uses->count; i++)
        if (!absorb(&uses->items[kept - 1], &uses->items[i]))
            uses->items[kept++] = uses->items[i];
    uses->count = kept;
    area->reach = reallocate(NULL, kept * sizeof *area->reach);
    for (size_t i = 0; i < kept; i++) {
        const uint64_t end = extent_end(uses->items[i].extent);
        area->reach[i] = i && area->reach[i - 1] > end ? area->reach[i - 1] : end;
    }
}

static void add_overlap(struct overlap *total, struct overlap more)
{
    const uint64_t bytes = total->shared.bytes + more.shared.bytes;
    if (more.shared.bytes && (!total->shared.bytes || more.shared.address < total->shared.address))
        *total = more;
    total->shared.bytes = bytes < more.shared.bytes ? UINT64_MAX : bytes;
}

size_t area_first(struct area *area, uint64_t address)
{
    sort_area(area);
    return lower_bound(area->reach, sizeof *area->reach, sizeof *area->reach, area->uses.count,
                       address + 1);
}

struct overlap area_meets_use(struct audit *audit, struct area *area, const struct use *theirs)
{
    struct overlap overlap = {0};
    for (size_t i = area_first(area, theirs->extent.address);
         i < area->uses.count && spend_budget(audit, 1); i++) {
        const struct use *ours = &area->uses.items[i];
        if (ours->extent.address >= extent_end(theirs->extent))
            break;
        const struct shared shared = extents_share(ours->extent, theirs->extent, &audit->cost);
        if (shared.bytes)
            add_overlap(&overlap, (struct overlap){shared, *ours, *theirs});
    }
    return overlap;
}

struct overlap area_meets_operation(struct audit *audit, struct area *area,
                                    struct operation operation, unsigned filter)
{
    struct overlap overlap = {0};
    struct area theirs = {0};
    if (area->uses.count)
        area_add(audit, &theirs, operation, filter);
    sort_area(&theirs);
    for (size_t i = 0; i < theirs.uses.count; i++)
        add_overlap(&overlap, area_meets_use(audit, area, &theirs.uses.items[i]));
    area_free(&theirs);
    return overlap;
}

void area_free(struct area *area)
{
    free(area->uses.items);
    free(area->reach);
}

struct overlap operations_share(struct audit *audit, struct operation a, unsigned filter_a,
                                struct operation b, unsigned filter_b)
{
    struct area ours = {0};
    area_add(audit, &ours, a, filter_a);
    const struct overlap overlap = area_meets_operation(audit, &ours, b, filter_b);
    area_free(&ours);
    return overlap;
}
