/*
 * The order that a caching allocator adds. PyTorch holds a released tensor back until the streams
 * that record_stream() named are done with it, and finds that out by polling events. The same goes
 * for pinned memory. Such a poll orders the next use of those bytes and nothing else. To take it
 * for a wait would hide every other race behind a poll that happened to succeed.
 *
 * The driver's stream-ordered allocator is alike. A block that one stream freed goes to another
 * only if the free happens to have run, or the driver adds a wait that the program cannot count on.
 */
#include "checks.h"

struct reusable_tensor {
    uint32_t line;
    uint64_t address, size;
};

struct reuses find_reuses(const struct process *process)
{
    struct reuses reuses = {0};
    struct hash_table sizes = {0};
    for (size_t i = 0; i < process->tensor_facts.count && process->polls.count; i++) {
        const struct tensor_fact *fact = &process->tensor_facts.items[i];
        if (fact->kind == FACT_TENSOR)
            table_put_number(&sizes, fact->address, fact->size);
        else if (fact->kind == FACT_REUSABLE)
            APPEND(reuses, ((struct reusable_tensor){fact->line, fact->address,
                                                     audit_table_get(&sizes, fact->address)}));
    }
    return reuses;
}

static bool is_pinned(const struct process *process, const struct memory_access *access)
{
    const struct task *task = task_of(process, access->operation);
    return task->kind == TASK_COPY &&
           (access->role == ROLE_READS ? task->from_space : task->to_space) == SPACE_PINNED;
}

bool ordered_by_allocator(struct audit *audit, const struct reuses *reuses,
                          const struct memory_access *earlier, const struct memory_access *later)
{
    const struct process *process = audit->process;
    const uint32_t from = process->submissions.items[earlier->operation.op]->line;
    const uint32_t to = process->submissions.items[later->operation.op]->line;
    if (!process->polls.count)
        return false;
    if (is_pinned(process, earlier) || is_pinned(process, later))
        return polled_complete(process, earlier->operation, to);
    const uint64_t address = extents_share(earlier->extent, later->extent, &audit->cost).address;
    for (size_t i = LOWER_BOUND(reuses->items, reuses->count, line, from);
         i < reuses->count && reuses->items[i].line < to && spend_budget(audit, 1); i++) {
        const struct reusable_tensor *tensor = &reuses->items[i];
        if (address - tensor->address < tensor->size &&
            polled_complete(process, earlier->operation, tensor->line))
            return true;
    }
    return false;
}

/* The first byte from `low` on that may belong to both, or UINT64_MAX. */
static uint64_t next_shared(struct audit *audit, struct extent a, struct extent b, uint64_t low)
{
    const uint64_t high = extent_end(a) < extent_end(b) ? extent_end(a) : extent_end(b);
    if (low >= high)
        return UINT64_MAX;
    const struct extent rest = {low, high - low, 1, 0};
    const struct shared of_a = extents_share(a, rest, &audit->cost);
    const struct shared of_b = extents_share(b, rest, &audit->cost);
    if (!of_a.bytes || !of_b.bytes)
        return UINT64_MAX;
    return of_a.address > of_b.address ? of_a.address : of_b.address;
}

/* The end of the recycled bytes around that address which lie between the two operations, or 0. */
static uint64_t recycled_up_to(struct audit *audit, uint64_t address, struct operation earlier,
                               struct operation later)
{
    const struct recyclings all = recyclings_of(audit->process);
    const uint32_t from = audit->process->submissions.items[earlier.op]->line;
    const uint32_t to = audit->process->submissions.items[later.op]->line;
    for (size_t i = LOWER_BOUND(all.items, all.count, line, from + 1);
         i < all.count && all.items[i].line <= to && spend_budget(audit, 1); i++) {
        const struct recycling *block = &all.items[i];
        if (block->low <= address && address < block->high &&
            before_or_same(audit, earlier, block->freed_by))
            return block->high;
    }
    return 0;
}

bool ordered_by_recycling(struct audit *audit, const struct memory_access *earlier,
                          const struct memory_access *later)
{
    if (!recyclings_of(audit->process).count)
        return false;
    uint64_t address = extents_share(earlier->extent, later->extent, &audit->cost).address;
    while (address != UINT64_MAX) {
        const uint64_t end = recycled_up_to(audit, address, earlier->operation, later->operation);
        if (!end)
            return false;
        address = next_shared(audit, earlier->extent, later->extent, end);
    }
    return true;
}
