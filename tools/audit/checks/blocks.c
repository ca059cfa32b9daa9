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

/* A compare-and-swap loop starts from a plain read, and mends whatever that got wrong. */
static bool starts_swap(const struct observed *kernel, const struct clash *clash)
{
    return clash->kind == CLASH_ATOMIC && !clash->both_write && kernel->swaps;
}

/* A plain access meets a strong one, as it does on a flag or a lock in older code. */
static bool may_be_signal(const struct observed *kernel, const struct clash *clash)
{
    if (clash->kind == CLASH_UNKNOWN)
        return kernel->fenced || kernel->atomic;
    if (clash->kind == CLASH_ATOMIC)
        return kernel->fenced || kernel->swaps || !clash->both_write;
    return clash->kind == CLASH_VOLATILE && kernel->fenced;
}

static const char *doubt_about(const struct observed *kernel, const struct clash *clash,
                               bool has_signal)
{
    if (clash->kind == CLASH_UNKNOWN && may_be_signal(kernel, clash))
        return "the kernel has a fence or an atomic, so its blocks may take turns";
    if (may_be_signal(kernel, clash))
        return "one of the accesses is atomic or volatile, so the word may be a counter or a flag";
    if (has_signal)
        return "the blocks may take turns, by a flag that they do not always access as volatile";
    if (clash->kind == CLASH_FLAG)
        return "the bytes hold only 0 or 1, so they may be a flag that any block can set";
    if (clash->both_write && clash->kind != CLASH_ATOMIC)
        return "the blocks only write there, perhaps the same value";
    return NULL;
}

static void check_kernel(struct audit *audit, struct operation operation)
{
    const struct observed *kernel = observed_of(audit->process, operation);
    bool has_signal = false;
    for (const struct clash *clash = kernel->clashes; clash; clash = clash->next, audit->cost++)
        has_signal |= kernel->fenced && !starts_swap(kernel, clash) && may_be_signal(kernel, clash);
    /* The first of a level is the one that is shown, and a read says more than a second write. */
    for (int both_write = 0; both_write < 2; both_write++)
        for (const struct clash *clash = kernel->clashes; clash; clash = clash->next)
            if (clash->both_write == both_write && !starts_swap(kernel, clash))
                report(audit, operation, doubt_about(kernel, clash, has_signal),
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
            if (task->kind == TASK_COPY && task->to_space == task->from_space)
                check_copy(audit, operation, task);
            else if (task->kind == TASK_KERNEL)
                check_kernel(audit, operation);
        }
    }
}
