/* `blocks`: the blocks of one kernel race with each other, or a copy overlaps itself. */
#include "checks.h"

static void report(struct audit *audit, struct operation operation, const char *doubt,
                   struct shared shared)
{
    struct finding *finding = record_finding(
        audit, (struct occurrence){FINDING_BLOCKS, operation, 0, operation.node != 0}, doubt);
    if (!finding)
        return;
    finding->bytes = shared.bytes;
    finding->address = shared.address;
    finding_add_participant(finding, operation, ROLE_WRITES);
}

static const char *doubt_about(const struct observed *observed)
{
    if (observed->fenced || observed->atomic)
        return "the kernel has a fence or an atomic, so its blocks may take turns";
    return observed->read_write ? NULL : "the blocks only write there, perhaps the same value";
}

static void check_copy(struct audit *audit, struct operation operation, const struct task *copy)
{
    const struct extent to = extent_normal(copy->to), from = extent_normal(copy->from);
    if (!to.width)
        return;
    const struct shared shared = extents_share(to, from, &audit->cost);
    const bool in_place = to.address == from.address && to.pitch == from.pitch;
    if (shared.bytes)
        report(audit, operation, in_place ? "it copies each byte onto itself" : NULL, shared);
}

void check_blocks(struct audit *audit)
{
    const struct process *process = audit->process;
    for (uint32_t op = 1; op < process->submissions.count; op++) {
        if (is_repeat(process->submissions.items[op]))
            continue;
        const struct nodes nodes = nodes_of(audit, op);
        for (size_t i = 0; i < nodes.count; i++) {
            if (!spend_budget(audit, 1))
                return;
            const struct operation operation = {op, nodes.items[i]};
            const struct task *task = task_of(process, operation);
            const struct observed *observed = observed_of(process, operation);
            if (task->kind == TASK_COPY && task->to_space == task->from_space)
                check_copy(audit, operation, task);
            if (observed->read_write || observed->write_write)
                report(audit, operation, doubt_about(observed),
                       (struct shared){.address = observed->clash_address});
        }
    }
}
