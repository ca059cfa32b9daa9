/*
 * `escaped`: the capturing thread's work ran at once, and is not in the graph. Setting something up
 * on first use looks the same, so it is an error only if the work would have to run again: it
 * reads what the graph writes, or the graph reads what it made from an input that is then replaced,
 * or it clears what every replay adds to.
 */
#include "checks.h"

/* An input that is not replaced shortly before one of the first launches counts as constant. */
enum { LAUNCHES_WATCHED = 8, OPERATIONS_WATCHED = 1024 };

/* The graph that one capture became, and its first launches. */
struct outcome {
    bool made;
    uint32_t shown; /* the launch that shows its footprint */
    uint32_t launches[LAUNCHES_WATCHED], count;
};

struct escape {
    struct audit *audit;
    const struct capture_span *capture;
    const struct outcome *outcome;
    struct footprint graph_reads, graph_writes;
    struct address_map own;   /* what escaped work wrote so far */
    struct address_map stale; /* the same, from replaced inputs */

    /* From the capture's end to the last launch watched, once they are needed. */
    bool watched;
    struct footprint rewritten;
    struct address_map reallocated;
    struct hash_table redone;
};

/* The first fact after the line. */
static size_t fact_after(const struct process *process, uint32_t line)
{
    return LOWER_BOUND(process->facts.items, process->facts.count, line, (uint64_t)line + 1);
}

static bool overlaps(const struct address_map *map, const struct memory_access *access)
{
    return map_first(map, access->extent.address, extent_end(access->extent)) != NULL;
}

static void cover(struct address_map *map, struct extent extent)
{
    map_add_span(map, (struct span){extent.address, extent_end(extent)});
}

static uint64_t work_key(const struct audit *audit, const struct memory_access *write)
{
    const struct task *task = task_of(audit->process, write->operation);
    return audit_key_with(site_key(audit, write->operation) + task->from.address,
                          write->extent.address);
}

static void watch_later_work(struct escape *escape)
{
    struct audit *audit = escape->audit;
    const struct process *process = audit->process;
    const struct outcome *outcome = escape->outcome;
    escape->watched = true;
    for (size_t i = fact_after(process, escape->capture->ended), next = 0;
         i < process->facts.count && next < outcome->count && spend_budget(audit, 1); i++) {
        const struct fact *fact = &process->facts.items[i];
        if (fact->kind == FACT_MEMORY)
            map_apply_fact(&escape->reallocated, process, fact);
        if (fact->kind != FACT_SUBMISSION)
            continue;
        const struct task *task = process->submissions.items[fact->number]->task;
        if (task && task->kind == TASK_ALLOC)
            map_apply_task(&escape->reallocated, task, (struct operation){fact->number, 0});
        next += fact->number >= outcome->launches[next];
        if (next < outcome->count && fact->number + OPERATIONS_WATCHED >= outcome->launches[next])
            add_submission_matching(audit, &escape->rewritten, fact->number, WRITING | ONLY_EXACT);
    }
    for (size_t i = 0; i < escape->rewritten.count; i++)
        table_put(&escape->redone, work_key(audit, &escape->rewritten.items[i]), escape);
}

static bool is_replaced(struct escape *escape, const struct memory_access *input)
{
    if (overlaps(&escape->own, input))
        return overlaps(&escape->stale, input);
    if (!escape->watched)
        watch_later_work(escape);
    return !overlaps(&escape->reallocated, input) &&
           overlap_with_access(escape->audit, &escape->rewritten, input).shared.bytes;
}

struct dependence {
    struct overlap needs_graph; /* `ours` is the graph's access in each */
    bool has_inputs, stale, redone;
};

static struct dependence classify(struct escape *escape, struct operation operation)
{
    struct audit *audit = escape->audit;
    struct dependence dependence = {0};
    struct footprint footprint = {0};
    add_matching(audit, &footprint, operation, READING | WRITING | ONLY_EXACT);
    for (size_t i = 0; i < footprint.count; i++) {
        const struct memory_access *access = &footprint.items[i];
        if (access->role == ROLE_WRITES)
            continue;
        dependence.has_inputs = true;
        if (!dependence.needs_graph.shared.bytes && !overlaps(&escape->own, access))
            dependence.needs_graph = overlap_with_access(audit, &escape->graph_writes, access);
        dependence.stale = dependence.stale || is_replaced(escape, access);
    }
    for (size_t i = 0; i < footprint.count; i++) {
        const struct memory_access *access = &footprint.items[i];
        if (changes(access->role) && table_get(&escape->redone, work_key(audit, access)))
            dependence.redone = true;
        if (changes(access->role))
            cover(&escape->own, access->extent);
        if (changes(access->role) && dependence.stale && !dependence.redone)
            cover(&escape->stale, access->extent);
    }
    footprint_free(&footprint);
    return dependence;
}

static bool has_access(struct audit *audit, struct operation operation, enum role role,
                       struct extent bytes)
{
    struct footprint footprint = {0};
    footprint_add(&footprint, (struct memory_access){.extent = bytes});
    const bool found =
        overlap_with_operation(audit, &footprint, operation, ROLE_BIT(role)).shared.bytes;
    footprint_free(&footprint);
    return found;
}

/*
 * Whether the graph's node adds to the first byte of the overlap, and nothing else ever starts that
 * byte afresh. A kernel with a fence, or with an atomic and a store there, may reset its own
 * counter.
 */
static bool clears_a_sum(struct escape *escape, const struct overlap *overlap)
{
    struct audit *audit = escape->audit;
    const struct operation node = overlap->ours.operation;
    const struct extent byte = {overlap->shared.address, 1, 1, 0};
    const bool adds =
        has_access(audit, node, ROLE_UPDATES, byte) != has_access(audit, node, ROLE_WRITES, byte);
    if (!adds || observed_of(audit->process, node)->fenced)
        return false;
    if (!escape->watched)
        watch_later_work(escape);
    const struct footprint *const writes[] = {&escape->graph_writes, &escape->rewritten};
    for (size_t w = 0; w < LENGTH(writes); w++) {
        for (size_t i = 0; i < writes[w]->count && spend_budget(audit, 1); i++) {
            const struct memory_access *write = &writes[w]->items[i];
            if (write->role == ROLE_WRITES &&
                extent_bytes_in(write->extent, byte.address, byte.address + 1) &&
                !has_access(audit, write->operation, ROLE_READS, byte))
                return false;
        }
    }
    return true;
}

static bool has_launches_to_come(const struct escape *escape)
{
    const struct audit *audit = escape->audit;
    struct submission *const *submissions = audit->process->submissions.items;
    const struct outcome *outcome = escape->outcome;
    return audit->unfinished &&
           (outcome->count < LAUNCHES_WATCHED || !submissions[outcome->shown]->traced ||
            submissions[outcome->shown]->line >= audit->unsettled_line ||
            submissions[outcome->launches[LAUNCHES_WATCHED - 1]]->line >= audit->unsettled_line);
}

static void check_operation(struct escape *escape, struct operation operation)
{
    struct audit *audit = escape->audit;
    const struct dependence dependence = classify(escape, operation);
    struct overlap overlap = dependence.needs_graph;
    if (!overlap.shared.bytes)
        overlap =
            overlap_with_operation(audit, &escape->graph_reads, operation, WRITING | ONLY_EXACT);
    const bool is_needed_again =
        dependence.needs_graph.shared.bytes || dependence.stale ||
        (overlap.shared.bytes && !dependence.has_inputs && clears_a_sum(escape, &overlap));
    const struct suspicion suspicion = {
        .kind = FINDING_ESCAPED,
        .noted = NOTED(GRAPH_IS_INDEPENDENT, !overlap.shared.bytes) |
                 NOTED(DONE_AGAIN, dependence.redone) | NOTED(MAY_BE_SET_UP, !is_needed_again) |
                 NOTED(LOOKS_AHEAD, has_launches_to_come(escape))};
    const char *doubt = doubt_about(audit, &suspicion);
    struct finding *finding = record_finding(
        audit, (struct occurrence){FINDING_ESCAPED, operation, 0, false, NULL}, doubt);
    if (!finding)
        return;
    finding_add_participant(finding, operation,
                            overlap.shared.bytes ? overlap.theirs.role : ROLE_RUNS);
    if (!overlap.shared.bytes)
        return;
    finding_add_participant(finding, overlap.ours.operation, overlap.ours.role);
    overlap = operations_share(audit, operation, ROLE_BIT(overlap.theirs.role) | ONLY_EXACT,
                               overlap.ours.operation, ROLE_BIT(overlap.ours.role) | ONLY_EXACT);
    finding->bytes = overlap.shared.bytes;
    finding->address = overlap.shared.address;
}

static void check_submission(struct escape *escape, uint32_t op)
{
    const struct nodes nodes = nodes_of(escape->audit, op);
    for (size_t i = 0; i < nodes.count && spend_budget(escape->audit, 1); i++) {
        const struct operation operation = {op, nodes.items[i]};
        const enum task_kind kind = task_of(escape->audit->process, operation)->kind;
        if (kind == TASK_KERNEL || kind == TASK_COPY || kind == TASK_MEMSET || kind == TASK_HOST)
            check_operation(escape, operation);
    }
}

static void check_capture(struct escape *escape)
{
    struct audit *audit = escape->audit;
    const struct process *process = audit->process;
    bool first = true;
    for (size_t i = fact_after(process, escape->capture->begun);
         i < process->facts.count && process->facts.items[i].line < escape->capture->ended &&
         spend_budget(audit, 1);
         i++) {
        const struct fact *fact = &process->facts.items[i];
        if (fact->kind != FACT_SUBMISSION ||
            process->submissions.items[fact->number]->thread != escape->capture->thread)
            continue;
        if (first && escape->outcome->shown) {
            add_submission_matching(audit, &escape->graph_reads, escape->outcome->shown,
                                    READING | ONLY_EXACT);
            add_submission_matching(audit, &escape->graph_writes, escape->outcome->shown,
                                    WRITING | ONLY_EXACT);
        }
        first = false;
        check_submission(escape, fact->number);
    }
    footprint_free(&escape->graph_reads);
    footprint_free(&escape->graph_writes);
    footprint_free(&escape->rewritten);
    map_clear(&escape->own);
    map_clear(&escape->stale);
    map_clear(&escape->reallocated);
}

static const struct outcome *find_outcomes(const struct process *process)
{
    struct outcome *outcomes = allocate(process->captures.count, sizeof *outcomes);
    for (size_t i = 0; i < process->graphs.count; i++)
        outcomes[process->graphs.items[i]->capture].made = true;
    for (uint32_t op = 1; op < process->submissions.count; op++) {
        const struct submission *submission = process->submissions.items[op];
        struct outcome *outcome = &outcomes[submission->graph ? submission->graph->capture : 0];
        if (!outcome->shown ||
            (submission->traced && !process->submissions.items[outcome->shown]->traced))
            outcome->shown = op;
        if (outcome->count < LAUNCHES_WATCHED)
            outcome->launches[outcome->count++] = op;
    }
    return outcomes;
}

void check_escaped(struct audit *audit)
{
    const struct process *process = audit->process;
    const struct outcome *outcomes = find_outcomes(process);
    for (size_t i = 1; i < process->captures.count && spend_budget(audit, 1); i++)
        if (outcomes[i].made)
            check_capture(&(struct escape){
                .audit = audit, .capture = &process->captures.items[i], .outcome = &outcomes[i]});
}
