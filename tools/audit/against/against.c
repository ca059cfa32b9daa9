#include "difference.h"

static bool has_arguments(const struct op *op)
{
    return op->task->arguments && !op->task->only_addresses;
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

/* The next process from `*index` on that did any work, or NULL. */
static const struct process *next_worker(const struct recording *recording, size_t *index)
{
    while (*index < recording->processes.count)
        if (recording->processes.items[(*index)++]->submissions.count > 1)
            return recording->processes.items[*index - 1];
    return NULL;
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
    size_t our_index = 0, their_index = 0;
    for (const struct process *ours; (ours = next_worker(graphed, &our_index));) {
        const struct process *theirs = next_worker(eager, &their_index);
        launched |= ours->graphs.count > 0;
        if (theirs)
            compared += compare_processes(ours, theirs, &comparison);
        else
            add_once(&comparison.notes,
                     "the eager run has fewer processes, so the last of these were not compared");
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
