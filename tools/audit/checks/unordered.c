/* `unordered`: two operations touch the same bytes, one of them writes, and nothing orders them. */
#include "checks.h"

struct unordered {
    struct audit *audit;
    struct selection selection;
    struct reuses reuses;
};

/* A compare-and-swap loop starts from a plain read, and mends whatever that got wrong. */
static bool starts_swap(struct audit *audit, const struct memory_access *read,
                        const struct memory_access *update)
{
    if (read->role != ROLE_READS || update->role != ROLE_UPDATES || !read->exact)
        return false;
    /* A loop for a maximum swaps only if it must, which depends on which launch ran first. */
    if (task_of(audit->process, read->operation)->name ==
            task_of(audit->process, update->operation)->name &&
        judged_as(audit, update->operation)->swaps)
        return true;
    if (!judged_as(audit, read->operation)->swaps)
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
    const struct occurrence occurrence = {
        FINDING_UNORDERED, later->operation, site_key(audit, earlier->operation),
        earlier->operation.op == later->operation.op, known_issue_of(audit, earlier, later)};
    if (starts_swap(audit, earlier, later) || starts_swap(audit, later, earlier))
        return false;
    note_race(audit, occurrence,
              (struct race){audit->process, earlier->operation, later->operation, NULL});
    if (finding_is_settled(audit, occurrence))
        return false;
    const struct suspicion suspicion = {
        .kind = FINDING_UNORDERED,
        .earlier = *earlier,
        .later = *later,
        .line = audit->process->submissions.items[later->operation.op]->line,
        .noted = NOTED(RESTS_ON_GUESS,
                       earlier->role == ROLE_MAY_TOUCH || later->role == ROLE_MAY_TOUCH) |
                 NOTED(RESTS_ON_PAGES, !earlier->exact || !later->exact)};
    struct finding *finding = record_finding(audit, occurrence, doubt_about(audit, &suspicion));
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
    find_signals(audit, &unordered.selection);
    find_conflicts(audit, &unordered.selection, &rules);
    audit->judging = false;
    map_clear(&audit->changes);
}
