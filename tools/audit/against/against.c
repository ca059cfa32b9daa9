#include "difference.h"

static bool has_arguments(const struct op *op)
{
    return op->task->arguments && !op->task->abridged;
}

/* Returns how many nodes were paired with direct operations. */
static uint64_t compare_processes(const struct process *graphed, const struct process *eager,
                                  struct comparison *comparison)
{
    const struct compared_run ours = run_of(graphed), theirs = run_of(eager);
    if (ours.truncated || theirs.truncated)
        add_once(&comparison->notes,
                 text_of("only a run's first %d operations are compared", MAX_OPERATIONS));
    pair_runs(&ours, &theirs);
    uint64_t compared = 0;
    for (size_t i = 0; i < ours.ops.count; i++) {
        const struct op *op = ours.ops.items[i];
        comparison->nodes += is_node(op);
        if (!is_node(op) || !op->partner)
            continue;
        comparison->nodes_paired++;
        compared += !is_node(op->partner);
        if (op->kind == OP_KERNEL && !(has_arguments(op) && has_arguments(op->partner)))
            add_once(&comparison->notes, "some kernels' arguments were not recorded");
    }
    if (!compared)
        return 0;
    struct hash_table known = {0};
    follow_data(&ours, &theirs);
    compare_numbers(&known, &ours);
    compare_data(&known, &ours, &theirs);
    find_padding_stores(&known, &ours, &theirs);
    judge(&ours, &theirs, comparison);
    return compared;
}

static bool did_work(const struct process *process)
{
    return process->submissions.count > 1;
}

/* The first of its rank that is not `taken` yet, or NULL. Ranks start in any order. */
static const struct process *take_partner(const struct recording *eager, bool *taken,
                                          const struct process *ours)
{
    for (size_t i = 0; i < eager->processes.count; i++) {
        const struct process *theirs = eager->processes.items[i];
        const bool ranks_differ =
            ours->rank.count && theirs->rank.count && ours->rank.number != theirs->rank.number;
        if (taken[i] || !did_work(theirs) || ranks_differ)
            continue;
        taken[i] = true;
        return theirs;
    }
    return NULL;
}

static bool is_same_mistake(const struct frozen *a, const struct frozen *b)
{
    const struct finding *first = &a->finding, *second = &b->finding;
    bool alike = a->kind == b->kind && first->level == second->level &&
                 first->participant_count == second->participant_count;
    for (size_t i = 0; alike && i < first->participant_count; i++)
        alike = same(first->participants[i].name, second->participants[i].name) &&
                same(first->participants[i].location, second->participants[i].location);
    return alike;
}

/* The findings from `first` on are one process's. One that an earlier process has is kept once. */
static void merge_findings(struct comparison *comparison, size_t first)
{
    struct frozen *findings = comparison->findings.items;
    size_t kept = first;
    for (size_t i = first; i < comparison->findings.count; i++) {
        const struct process *process = findings[i].finding.process;
        size_t at = 0;
        while (at < first && !is_same_mistake(&findings[at], &findings[i]))
            at++;
        if (at < first)
            findings[at].finding.count += findings[i].finding.count;
        else
            findings[at = kept++] = findings[i];
        APPEND(findings[at].finding.processes, process);
    }
    comparison->findings.count = kept;
}

struct comparison compare_with_eager(const struct recording *graphed, const struct recording *eager)
{
    struct comparison comparison = {0};
    for (size_t i = 0; i < eager->notes.count; i++) {
        const struct note *note = eager->notes.items[i];
        if (note->kind == NOTE_LOST)
            return (struct comparison){
                .refusal = text_of("the eager recording lost data: %s", note->text)};
        if (note->kind == NOTE_UNSEEN &&
            strncmp(note->text, UNWATCHED_PINNED, strlen(UNWATCHED_PINNED)) != 0)
            add_once(&comparison.notes, text_of("not traced in the eager run: %s", note->text));
    }
    uint64_t compared = 0;
    bool launched = false;
    bool *taken = allocate(eager->processes.count, sizeof *taken);
    for (size_t i = 0; i < graphed->processes.count; i++) {
        const struct process *ours = graphed->processes.items[i];
        if (!did_work(ours))
            continue;
        const struct process *theirs = take_partner(eager, taken, ours);
        if (ours->dropped.gaps || (theirs && theirs->dropped.gaps))
            return (struct comparison){
                .refusal = "a run was too long to record whole; compare two shorter runs"};
        const size_t earlier_findings = comparison.findings.count;
        launched |= ours->graphs.count > 0;
        if (theirs)
            compared += compare_processes(ours, theirs, &comparison);
        else
            add_once(&comparison.notes,
                     "the eager run has fewer processes, so the last of these were not compared");
        merge_findings(&comparison, earlier_findings);
    }
    if (!launched)
        comparison.refusal = "this run has no graph; audit the run with graphs, against a "
                             "recording of the run without";
    else if (!compared && comparison.nodes_paired)
        comparison.refusal = "the other recording replays graphs too; record it with graphs off";
    else if (!compared)
        comparison.refusal =
            "the other recording ran none of the graphs' operations; is it of the same program?";
    else if (!comparison.read_backs)
        APPEND(comparison.notes,
               "the runs share no read-back, so a frozen value can be no more than possible");
    else if (comparison.read_backs_differing && !comparison.findings.count)
        APPEND(comparison.notes, "the results differ, and no frozen value explains it");
    return comparison;
}
