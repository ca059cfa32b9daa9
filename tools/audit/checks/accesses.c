/* What operations access, in one form: traced, implied by a transfer, or guessed. */
#include "checks.h"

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

void add_touches(struct audit *audit, struct operation operation, const struct touch *touches,
                 struct footprint *footprint)
{
    audit->cost += footprint_add_touches(footprint, operation, touches);
}

static void add_derived(struct audit *audit, struct operation operation, enum role role,
                        struct footprint *footprint)
{
    const struct touch *touch = table_get(&audit->derived, operation_key(operation));
    for (; touch; touch = touch->next, audit->cost++)
        footprint_add(footprint, (struct memory_access){touch->extent, operation, role,
                                                        role == ROLE_FREES, false});
}

void add_accesses(struct audit *audit, struct operation operation, struct footprint *footprint)
{
    const struct task *task = task_of(audit->process, operation);
    audit->cost++;
    if (task->kind == TASK_KERNEL) {
        const struct observed *observed = judged_as(audit, operation);
        add_touches(audit, operation, observed->touches, footprint);
        if (observed->tracing == PARTLY_TRACED)
            add_derived(audit, operation, ROLE_MAY_TOUCH, footprint);
    }
    footprint_add_transfer(footprint, operation, task);
    if (task->kind == TASK_ALLOC && audit->process->format > 1)
        footprint_add(footprint,
                      (struct memory_access){task->to, operation, ROLE_ALLOCATES, true, false});
    else if (task->kind == TASK_FREE && task->to.width)
        footprint_add(footprint,
                      (struct memory_access){task->to, operation, ROLE_FREES, true, false});
    else if (task->kind == TASK_FREE)
        add_derived(audit, operation, ROLE_FREES, footprint);
}

void add_matching(struct audit *audit, struct footprint *footprint, struct operation operation,
                  unsigned filter)
{
    size_t kept = footprint->count;
    add_accesses(audit, operation, footprint);
    for (size_t i = kept; i < footprint->count; i++) {
        const struct memory_access access = footprint->items[i];
        if (filter & ROLE_BIT(access.role) && (access.exact || !(filter & ONLY_EXACT)) &&
            (access.early || !(filter & ONLY_EARLY))) {
            footprint->items[kept++] = access;
            audit->cost += 32; /* to sort it, and so that no footprint outgrows the memory */
        }
    }
    footprint->count = kept;
}

void add_submission_matching(struct audit *audit, struct footprint *footprint, uint32_t op,
                             unsigned filter)
{
    const struct nodes nodes = nodes_of(audit, op);
    for (size_t i = 0; i < nodes.count && spend_budget(audit, 1); i++)
        add_matching(audit, footprint, (struct operation){op, nodes.items[i]}, filter);
}

static void add_overlap(struct overlap *total, struct overlap more)
{
    const uint64_t bytes = total->shared.bytes + more.shared.bytes;
    if (more.shared.bytes && (!total->shared.bytes || more.shared.address < total->shared.address))
        *total = more;
    total->shared.bytes = bytes < more.shared.bytes ? UINT64_MAX : bytes;
}

struct overlap overlap_with_access(struct audit *audit, struct footprint *footprint,
                                   const struct memory_access *theirs)
{
    struct overlap overlap = {0};
    for (size_t i = footprint_first(footprint, theirs->extent.address);
         i < footprint->count && spend_budget(audit, 1); i++) {
        const struct memory_access *ours = &footprint->items[i];
        if (ours->extent.address >= extent_end(theirs->extent))
            break;
        const struct shared shared = extents_share(ours->extent, theirs->extent, &audit->cost);
        if (shared.bytes)
            add_overlap(&overlap, (struct overlap){shared, *ours, *theirs});
    }
    return overlap;
}

struct overlap overlap_with_operation(struct audit *audit, struct footprint *footprint,
                                      struct operation operation, unsigned filter)
{
    struct overlap overlap = {0};
    struct footprint theirs = {0};
    if (footprint->count)
        add_matching(audit, &theirs, operation, filter);
    footprint_sort(&theirs);
    for (size_t i = 0; i < theirs.count; i++)
        add_overlap(&overlap, overlap_with_access(audit, footprint, &theirs.items[i]));
    footprint_free(&theirs);
    return overlap;
}

struct overlap operations_share(struct audit *audit, struct operation a, unsigned filter_a,
                                struct operation b, unsigned filter_b)
{
    struct footprint ours = {0};
    add_matching(audit, &ours, a, filter_a);
    const struct overlap overlap = overlap_with_operation(audit, &ours, b, filter_b);
    footprint_free(&ours);
    return overlap;
}
