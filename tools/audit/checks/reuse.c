/*
 * The order that a caching allocator adds. PyTorch holds a released tensor back until the streams
 * that record_stream() named are done with it, and finds that out by polling events. The same goes
 * for pinned memory. Such a poll orders the next use of those bytes and nothing else. To take it
 * for a wait would hide every other race behind a poll that happened to succeed.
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
