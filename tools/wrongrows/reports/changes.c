#include "changes.h"

#include "notes.h"

#include <math.h>

const struct change_meaning change_meanings[CHANGE_KINDS] = {
    [FIX_FAILS] = {"fix-fails", "The fix now fails", GRADE_FAILURE},
    [FIX_FAILS_MORE] = {"fix-fails-more", "The fix fails more often", GRADE_FAILURE},
    [FAULT_APPEARED] = {"fault-appeared", "A platform fault appeared", GRADE_FAILURE},
    [WRONG_DRIVER] = {"driver", "Not the required driver", GRADE_FAILURE},
    [GPU_LOST] = {"gpu-lost", "A GPU is missing, so evidence was lost", GRADE_FAILURE},
    [NOT_MEASURED] = {"not-measured", "Not measured, so evidence was lost", GRADE_FAILURE},
    [BUG_HIDDEN] = {"inconclusive", "No fix failed, but the bug did not show, so evidence was lost",
                    GRADE_FAILURE},
    [FEWER_TRIALS] = {"fewer-trials", "Far fewer trials, so evidence was lost", GRADE_FAILURE},
    [NOT_COMPARED] = {"not-compared", "Not compared", GRADE_ERROR},
    [STILL_BAD] = {"still-bad", "Still FAILED or in error", GRADE_SKIPPED},
    [HARMLESS] = {"harmless", "Changed, but not for the worse", GRADE_PASSED},
    [DIFFERENCE] = {"difference", "Other differences", GRADE_PASSED},
    [UNCHANGED] = {"none", "", GRADE_PASSED},
};

/* A two-proportion z-test, one-sided at 1%: a race's count varies by chance from run to run. */
static bool fails_more_often(const struct result *old, const struct result *new)
{
    const double old_trials = (double)trials_of(old), new_trials = (double)trials_of(new);
    const double old_wrong = (double)wrong_trials_of(old), new_wrong = (double)wrong_trials_of(new);
    const double pooled = (old_wrong + new_wrong) / (old_trials + new_trials);
    const double spread = sqrt(pooled * (1 - pooled) * (1 / old_trials + 1 / new_trials));
    return new_wrong / new_trials - old_wrong / old_trials > 2.33 * spread;
}

/* The record that a verdict's strength rests on: the fix's, or a fault's own if it has no fix. */
static const struct result *witness(struct outcome outcome)
{
    return fix_of(outcome) ? fix_of(outcome) : outcome.variants[VARIANT_BUGGY];
}

/* Direct calls are no substitute for replays. */
static bool far_fewer_trials(const struct result *old, const struct result *new)
{
    return 2 * trials_of(new) < trials_of(old) || 2 * new->replay_trials < old->replay_trials;
}

/*
 * How one case changed. The first test that applies decides, and they come in three groups:
 *   1. It is bad now: a fix fails, a platform fault has appeared, or there is an error.
 *   2. The old run showed nothing, so there was no evidence to lose.
 *   3. The old run showed something, and the new one may show less. For example, "verified" and
 *      then "inconclusive" is BUG_HIDDEN: the fix is still clean, but that no longer proves it.
 */
static enum change_kind kind_of(struct outcome old, enum verdict was, struct outcome new,
                                enum verdict now)
{
    if (now == FAILED && was == FAILED)
        return fails_more_often(fix_of(old), fix_of(new)) ? FIX_FAILS_MORE : STILL_BAD;
    if (now == FAILED)
        return FIX_FAILS;
    if (now == AFFECTED && was != AFFECTED)
        return FAULT_APPEARED;
    if (now == IN_ERROR)
        return was == IN_ERROR ? STILL_BAD : NOT_MEASURED;
    if (was != FAILED && !is_evidence(was))
        return was == now ? UNCHANGED : HARMLESS;
    if (now == SKIPPED || now == MISSING || (fix_of(old) && !fix_of(new)))
        return NOT_MEASURED;
    if (now == INCONCLUSIVE && was != FAILED)
        return new.variants[VARIANT_BUGGY] ? BUG_HIDDEN : NOT_MEASURED;
    if (far_fewer_trials(witness(old), witness(new)))
        return FEWER_TRIALS;
    return was == now ? UNCHANGED : HARMLESS;
}

static struct change change_of(enum change_kind kind, struct outcome old,
                               const struct judgement *now)
{
    const struct outcome new = now->outcome;
    const char *was = verdict_name(now->was), *is = verdict_name(now->verdict);
    struct change change = {kind, case_title(now->like), "", 0, 0};
    if (now->verdict == FAILED || kind == FAULT_APPEARED) {
        const struct result *wrong =
            now->verdict == FAILED ? fix_of(new) : new.variants[VARIANT_BUGGY];
        change.wrong = wrong_trials_of(wrong);
        change.trials = trials_of(wrong);
    } else if (*first_reason(new)) {
        is = first_reason(new);
    } else if (kind == NOT_MEASURED && new.first) {
        is = text_of("%s, with no record of the %s", is, fix_of(new) ? "bug" : "fix");
    }
    if (kind == FEWER_TRIALS) {
        was = trials_in_words(witness(old));
        is = trials_in_words(witness(new));
    } else if (now->was == FAILED) {
        was = verdict_in_full(old, FAILED);
    }
    change.what = text_of("was %s, now %s", was, is);
    return change;
}

static void add_difference(struct changes *changes, const char *subject, const char *was,
                           const char *now)
{
    if (same(was, now))
        return;
    const char *what = text_of("was %s, now %s", *was ? was : "none", *now ? now : "none");
    APPEND(*changes, ((struct change){DIFFERENCE, subject, what, 0, 0}));
}

static void compare_case(struct fleet_comparison *comparison, struct outcome old,
                         struct outcome new, bool for_export)
{
    /* A later version may class a bug otherwise. That is no change in what the GPU did. */
    const struct result *like = new.first ? new.first : old.first;
    const char *bug_kind = *like->kind || !old.first ? like->kind : old.first->kind;
    if (lacks_jit(like) || (old.first && lacks_jit(old.first)))
        return;
    struct judgement judged = {.like = like,
                               .outcome = new,
                               .verdict = verdict_as(new, bug_kind),
                               .was = verdict_as(old, bug_kind)};
    const enum change_kind kind = kind_of(old, judged.was, new, judged.verdict);
    if (kind != UNCHANGED)
        APPEND(comparison->changes, change_of(kind, old, &judged));
    const struct result *was = any_measured(old), *now = any_measured(new);
    if (was && now && kind != FEWER_TRIALS)
        add_difference(&comparison->changes, like->bug, differing_conditions(was, now),
                       differing_conditions(now, was));
    if (!for_export)
        return;
    judged.change = change_meanings[kind].name;
    judged.grade = change_meanings[kind].grade == GRADE_PASSED ? lenient_grade(judged.verdict)
                                                               : change_meanings[kind].grade;
    judged.message = verdict_in_full(new, judged.verdict);
    if (kind != UNCHANGED)
        judged.message = text_of("%s: was %s, now %s", change_meanings[kind].heading,
                                 verdict_in_full(old, judged.was), judged.message);
    APPEND(comparison->cases, judged);
}

static void add_columns(struct changes *changes, const struct run *old, const struct run *new,
                        const char *const *columns)
{
    for (; *columns; columns++) {
        const char *was = column_text(old->first, *columns),
                   *now = column_text(new->first, *columns);
        /* Older files lack these, which does not make them differ. */
        if ((*was && *now) || !is_one_of(*columns, "libcuda uuid pci"))
            add_difference(changes, *columns, was, now);
    }
}

struct fleet_comparison compare_runs(const struct run *old, const struct run *new, bool for_export)
{
    static const char *const software[] = {
        "gpu", "sm", "driver", "libcuda", "runtime", "compiler", "environment", "commit", NULL};
    struct fleet_comparison comparison = {0};
    add_columns(&comparison.changes, old, new, software);
    if (aot_ran_ptx(new) && !aot_ran_ptx(old))
        APPEND(comparison.changes,
               ((struct change){DIFFERENCE, "aot_forward", "now the driver's JIT too", 0, 0}));
    for (size_t i = 0; i < new->outcomes.count; i++) {
        const struct outcome outcome = new->outcomes.items[i];
        compare_case(&comparison, outcome_in(old, outcome.first), outcome, for_export);
    }
    for (size_t i = 0; i < old->outcomes.count; i++)
        if (!outcome_in(new, old->outcomes.items[i].first).first)
            compare_case(&comparison, old->outcomes.items[i], (struct outcome){0}, for_export);
    return comparison;
}

void add_identity_changes(struct changes *changes, const struct run *old, const struct run *new)
{
    add_columns(changes, old, new, (const char *const[]){"device", "uuid", "pci", "label", NULL});
}

const struct run *baseline_for(struct runs baseline, const struct run *run)
{
    const struct run *found = NULL;
    for (size_t i = baseline.count; i-- > 0;) {
        const struct result *first = baseline.items[i].first;
        if (first->backend == run->first->backend &&
            (!found || found->first->device != run->first->device))
            found = &baseline.items[i];
    }
    return found;
}

/* The baseline's GPUs that the node lacks, by address or else by number. */
static struct strings unmatched(struct runs baseline, struct runs node, bool by_address)
{
    struct strings names = {0};
    for (size_t i = 0; i < baseline.count; i++) {
        const struct result *old = baseline.items[i].first;
        bool matched = false;
        for (size_t r = 0; r < node.count; r++)
            matched |= by_address ? same(node.items[r].first->pci, old->pci)
                                  : baseline_for(baseline, &node.items[r]) == &baseline.items[i];
        if (!matched)
            APPEND(names,
                   by_address ? text_of("the card at %s", old->pci) : run_names(baseline)[i]);
    }
    return names;
}

const char *lost_gpus(struct runs baseline, struct runs node)
{
    if (node.count >= baseline.count)
        return NULL;
    /* CUDA numbers the remaining cards anew, so only an address tells which one is gone. */
    struct strings lost = unmatched(baseline, node, true);
    if (lost.count != baseline.count - node.count)
        lost = unmatched(baseline, node, false);
    return text_of("%s in place of %zu, and no run to match %s", counted((long)node.count, "GPU"),
                   baseline.count, first_few(lost, "; ", 2));
}
