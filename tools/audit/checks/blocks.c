/* `blocks`: the blocks of one kernel race with each other, or a copy overlaps itself. */
#include "checks.h"

static void report(struct audit *audit, struct operation operation, struct suspicion suspicion,
                   struct shared shared)
{
    suspicion.kind = FINDING_BLOCKS;
    suspicion.earlier.operation = operation;
    const char *doubt = doubt_about(audit, &suspicion);
    struct finding *finding = record_finding(
        audit, (struct occurrence){FINDING_BLOCKS, operation, 0, operation.node != 0, NULL}, doubt);
    if (!finding)
        return;
    finding->bytes = shared.bytes;
    finding->address = shared.address;
    finding_add_participant(finding, operation, ROLE_WRITES);
}

/* A compare-and-swap loop starts from a plain read, and mends whatever that got wrong. */
static bool starts_swap(const struct observed *kernel, const struct clash *clash)
{
    return clash->kind == CLASH_ATOMIC && !clash->both_write && kernel->swaps;
}

/* A plain access meets a strong one, as it does on a flag in older code. */
static bool has_plain_signal(struct audit *audit, const struct observed *kernel)
{
    for (const struct clash *clash = kernel->clashes; clash; clash = clash->next, audit->cost++)
        if ((clash->kind == CLASH_ATOMIC || clash->kind == CLASH_VOLATILE) &&
            !starts_swap(kernel, clash))
            return kernel->fenced;
    return false;
}

static bool is_harmless(struct audit *audit, const struct observed *kernel,
                        const struct clash *clash)
{
    return clash->kind == CLASH_SIGNAL ? !may_have_stale_flags(audit, kernel->operation)
                                       : starts_swap(kernel, clash);
}

static void check_kernel(struct audit *audit, struct operation operation)
{
    const struct observed *kernel = observed_of(audit->process, operation);
    const uint64_t noted = NOTED(HAS_PLAIN_SIGNAL, has_plain_signal(audit, kernel));
    /* The first of a level is the one that is shown, and a read says more than a second write. */
    for (int both_write = 0; both_write < 2; both_write++)
        for (const struct clash *clash = kernel->clashes; clash; clash = clash->next)
            if (clash->both_write == both_write && !is_harmless(audit, kernel, clash))
                report(audit, operation, (struct suspicion){.clash = clash, .noted = noted},
                       (struct shared){.address = clash->address});
}

static void check_copy(struct audit *audit, struct operation operation, const struct task *copy)
{
    const struct extent to = extent_normal(copy->to), from = extent_normal(copy->from);
    if (!to.width)
        return;
    const struct shared shared = extents_share(to, from, &audit->cost);
    const bool in_place = to.address == from.address && to.pitch == from.pitch;
    if (shared.bytes)
        report(audit, operation, (struct suspicion){.noted = NOTED(COPIES_IN_PLACE, in_place)},
               shared);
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
            if (task->kind == TASK_COPY && task->to_space == task->from_space)
                check_copy(audit, operation, task);
            else if (task->kind == TASK_KERNEL)
                check_kernel(audit, operation);
        }
    }
}
