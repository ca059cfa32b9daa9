/* `unordered`: two operations touch the same bytes, one of them writes, and nothing orders them. */
#include "checks.h"

enum { MOST_SIGNAL_BYTES = 8, MOST_SIGNALS_TRIED = 256 };

/* Two unordered operations, one of which may wait in device code for the other. */
struct signal {
    struct operation earlier, later;
};

struct unordered {
    struct audit *audit;
    struct selection selection;
    struct reuses reuses;
    LIST_OF(struct signal) signals; /* in the order of their later operations */
};

static bool is_fenced(const struct audit *audit, const struct memory_access *access)
{
    return judged_as(audit, access->operation)->fenced;
}

static bool is_word_transfer(const struct audit *audit, const struct memory_access *access)
{
    return access->role == ROLE_WRITES && access->extent.rows == 1 &&
           access->extent.width <= MOST_SIGNAL_BYTES &&
           task_of(audit->process, access->operation)->kind != TASK_KERNEL;
}

static bool may_be_volatile(struct audit *audit, const struct memory_access *access)
{
    const struct observed *kernel = judged_as(audit, access->operation);
    for (const struct touch *touch = kernel->volatiles; touch; touch = touch->next, audit->cost++)
        if (extent_bytes_in(access->extent, touch->extent.address, extent_end(touch->extent)))
            return true;
    /* A fence before a plain store of one word is how older code raises a flag. */
    const bool may_raise_flag = access->role == ROLE_WRITES && access->extent.rows == 1 &&
                                access->extent.width <= MOST_SIGNAL_BYTES;
    return !kernel->volatiles_known || may_raise_flag;
}

static bool may_carry_signal(struct audit *audit, const struct memory_access *access)
{
    return access->role == ROLE_UPDATES ||
           (is_fenced(audit, access) && may_be_volatile(audit, access)) ||
           is_word_transfer(audit, access);
}

static bool note_signal(void *context, const struct memory_access *earlier,
                        const struct memory_access *later)
{
    struct unordered *unordered = context;
    struct audit *audit = unordered->audit;
    const struct signal signal = {earlier->operation, later->operation};
    const struct signal *last =
        unordered->signals.count ? &unordered->signals.items[unordered->signals.count - 1] : NULL;
    if ((is_fenced(audit, earlier) || is_fenced(audit, later)) &&
        !(last && same_operation(last->earlier, signal.earlier) &&
          same_operation(last->later, signal.later))) {
        APPEND(unordered->signals, signal);
        audit->cost += 16;
    }
    return false;
}

static void find_signals(struct unordered *unordered)
{
    const struct conflict_rules rules = {
        .conflicts =
            {[ROLE_READS] = WRITING, [ROLE_WRITES] = READING, [ROLE_UPDATES] = READING | WRITING},
        .wanted = may_carry_signal,
        .found = note_signal,
        .context = unordered,
    };
    find_conflicts(unordered->audit, &unordered->selection, &rules);
}

static bool passes_signal(const struct audit *audit, struct operation from, struct signal signal,
                          struct operation to)
{
    return (before_or_same(audit, from, signal.earlier) &&
            before_or_same(audit, signal.later, to)) ||
           (before_or_same(audit, from, signal.later) && before_or_same(audit, signal.earlier, to));
}

/* Whether one of the operations is before a signal that the other is after. */
static bool signalled_between(const struct unordered *unordered, struct operation a,
                              struct operation b)
{
    struct audit *audit = unordered->audit;
    const size_t low =
        LOWER_BOUND(unordered->signals.items, unordered->signals.count, later.op, a.op);
    for (size_t i = low; i < unordered->signals.count && spend_budget(audit, 4); i++) {
        const struct signal signal = unordered->signals.items[i];
        if (signal.later.op > b.op && i >= low + MOST_SIGNALS_TRIED)
            break;
        if (passes_signal(audit, a, signal, b) || passes_signal(audit, b, signal, a))
            return true;
    }
    return false;
}

static bool write_the_same(const struct process *process, struct operation operation_a,
                           struct operation operation_b)
{
    const struct task *a = task_of(process, operation_a), *b = task_of(process, operation_b);
    if (a->kind != b->kind || a->kind != TASK_COPY)
        return a->kind == b->kind && a->kind == TASK_MEMSET && a->value == b->value;
    const struct observed *of_a = observed_of(process, operation_a),
                          *of_b = observed_of(process, operation_b);
    const bool same_layout = a->to.address == b->to.address && a->to.width == b->to.width &&
                             a->to.rows == b->to.rows && a->to.pitch == b->to.pitch;
    if (of_a->hashed && of_b->hashed && same_layout)
        return of_a->hash == of_b->hash;
    const bool same_stride = (a->to.rows == 1 || a->to.pitch == a->from.pitch) &&
                             (b->to.rows == 1 || b->to.pitch == b->from.pitch);
    return a->to.address - a->from.address == b->to.address - b->from.address &&
           (same_stride || (same_layout && a->from.pitch == b->from.pitch));
}

static const char *doubt_about(struct audit *audit, const struct memory_access *a,
                               const struct memory_access *b)
{
    if (a->role == ROLE_MAY_TOUCH || b->role == ROLE_MAY_TOUCH)
        return GUESS_DOUBT;
    if (!a->exact || !b->exact)
        return NEAR_DOUBT;
    if (skipped_launch_doubt(audit, a->operation))
        return skipped_launch_doubt(audit, a->operation);
    if (skipped_launch_doubt(audit, b->operation))
        return skipped_launch_doubt(audit, b->operation);
    if (a->role == ROLE_WRITES && b->role == ROLE_WRITES &&
        write_the_same(audit->process, a->operation, b->operation))
        return "both write the same value";
    if (told_complete(audit->process, a->operation,
                      audit->process->submissions.items[b->operation.op]->line))
        return TOLD_DOUBT;
    return may_signal(audit, a->operation, b->operation) ? SIGNAL_DOUBT : NULL;
}

/* How other work may order the operations after all, or NULL. */
static const char *hidden_order(const struct unordered *unordered, struct operation a,
                                struct operation b)
{
    struct audit *audit = unordered->audit;
    const char *wait = hidden_wait(audit, a, audit->process->submissions.items[b.op]->line, false);
    if (wait || !signalled_between(unordered, a, b))
        return wait;
    return "a signal through memory may order them, as a kernel with a fence can wait for one";
}

/* A compare-and-swap loop starts from a plain read, and mends whatever that got wrong. */
static bool starts_swap(struct audit *audit, const struct memory_access *read,
                        const struct memory_access *update)
{
    if (read->role != ROLE_READS || update->role != ROLE_UPDATES || !read->exact ||
        !judged_as(audit, read->operation)->swaps)
        return false;
    struct footprint own_updates = {0};
    add_matching(audit, &own_updates, read->operation, ROLE_BIT(ROLE_UPDATES));
    const uint64_t shared = extents_share(read->extent, update->extent, &audit->cost).bytes;
    const bool swapped = overlap_with_access(audit, &own_updates, update).shared.bytes >= shared;
    footprint_free(&own_updates);
    return swapped;
}

static unsigned like(const struct memory_access *access)
{
    return ROLE_BIT(access->role) | (access->exact ? ONLY_EXACT : 0);
}

static bool is_reuse(void *context, const struct memory_access *earlier,
                     const struct memory_access *later)
{
    const struct unordered *unordered = context;
    return ordered_by_recycling(unordered->audit, earlier, later) ||
           ordered_by_allocator(unordered->audit, &unordered->reuses, earlier, later);
}

static bool report(void *context, const struct memory_access *earlier,
                   const struct memory_access *later)
{
    const struct unordered *unordered = context;
    struct audit *audit = unordered->audit;
    const struct occurrence occurrence = {FINDING_UNORDERED, later->operation,
                                          site_key(audit, earlier->operation),
                                          earlier->operation.op == later->operation.op};
    if (starts_swap(audit, earlier, later) || starts_swap(audit, later, earlier) ||
        finding_is_settled(audit, occurrence))
        return false;
    const char *doubt = doubt_about(audit, earlier, later);
    const char *hidden =
        doubt ? NULL : hidden_order(unordered, earlier->operation, later->operation);
    struct finding *finding = record_finding(audit, occurrence, doubt ? doubt : hidden);
    if (hidden)
        keep_possible(audit, occurrence);
    if (!finding)
        return false;
    const struct shared shared =
        operations_share(audit, earlier->operation, like(earlier), later->operation, like(later))
            .shared;
    finding->bytes = earlier->exact && later->exact ? shared.bytes : 0;
    finding->address = shared.address;
    finding_add_participant(finding, earlier->operation, earlier->role);
    finding_add_participant(finding, later->operation, later->role);
    return true;
}

void check_unordered(struct audit *audit)
{
    enum {
        READS = ROLE_BIT(ROLE_READS),
        WRITES = ROLE_BIT(ROLE_WRITES),
        GUESSES = ROLE_BIT(ROLE_MAY_TOUCH),
        FREES = ROLE_BIT(ROLE_FREES),
        LIFETIME = FREES | ROLE_BIT(ROLE_ALLOCATES)
    };
    judge_skipped_launches(audit);
    struct unordered unordered = {.audit = audit,
                                  .selection = select_operations(audit),
                                  .reuses = find_reuses(audit->process)};
    /* A guess may be a read, so it conflicts only with what would spoil one: inputs are shared. */
    const struct conflict_rules rules = {
        .conflicts = {[ROLE_READS] = WRITING | LIFETIME,
                      [ROLE_WRITES] = READING | WRITES | GUESSES | LIFETIME,
                      [ROLE_UPDATES] = READS | WRITES | LIFETIME,
                      [ROLE_MAY_TOUCH] = WRITES | LIFETIME,
                      [ROLE_FREES] = READING | WRITES | GUESSES},
        .ordered = is_reuse,
        .found = report,
        .context = &unordered,
    };
    if (audit->process->fenced)
        find_signals(&unordered);
    find_conflicts(audit, &unordered.selection, &rules);
    audit->graph_histories = (struct hash_table){0};
}
