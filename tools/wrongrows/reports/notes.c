#include "notes.h"

#include <string.h>

void notes_on_terms(struct page *page, struct runs runs, enum verbosity verbosity)
{
    const struct outcomes cases = cases_in(runs);
    bool jit = false, model = false;
    for (size_t i = 0; i < cases.count; i++)
        jit |= jit_of(cases.items[i].first) != NO_JIT;
    for (size_t r = 0; r < runs.count; r++)
        model |= on_model(runs.items[r].first);
    if (jit)
        page_item(page, "No Inductor here: compile_forward is the driver's JIT of the PTX, "
                        "aot_forward nvcc's machine code.");
    if (model && verbosity == IN_BRIEF)
        page_item(page, joined("The CPU model shows what may happen, not what a GPU does.", " ",
                               jit ? "\"-\" marks a case that needs a JIT." : ""));
    else if (model)
        page_item(page,
                  jit ? MODEL_NOTE " It has no JIT, so compile_forward shows \"-\"." : MODEL_NOTE);
}

const char *provenance(const char *name, const struct result *result)
{
    static const struct {
        const char *column, *prefix;
    } facts[] = {{"label", "label "},  {"driver", "driver "}, {"libcuda", "libcuda "},
                 {"runtime", "CUDA "}, {"compiler", ""},      {"schedule", "schedule "},
                 {"commit", "commit "}};
    const char *text = "";
    for (size_t i = 0; i < LENGTH(facts); i++) {
        const char *value = column_text(result, facts[i].column);
        const bool implied = same(facts[i].column, "libcuda") && same(value, result->driver);
        if (*value && !implied)
            text = joined(text, ", ", text_of("%s%s", facts[i].prefix, value));
    }
    if (*result->environment)
        text = joined(
            text, ". ",
            text_of("Warning: run with %s, which can hide or change a race", result->environment));
    return *text ? text_of("%s: %s.", name, text) : "";
}

const char *reason_of(const struct result *result)
{
    return text_of("%s: %s", status_names[result->status],
                   *result->note ? result->note : "no reason was saved");
}

const char *first_reason(struct outcome outcome)
{
    const struct result *stopped = NULL;
    for (int variant = 0; variant < VARIANTS; variant++) {
        const struct result *result = outcome.variants[variant];
        if (result && !is_ok(result) && !(stopped && is_error(stopped)))
            stopped = result;
    }
    return stopped ? reason_of(stopped) : "";
}

const char *trials_in_words(const struct result *result)
{
    return text_of("%s and %s", counted(result->direct_trials, "direct call"),
                   counted(result->replay_trials, "replay"));
}

const char *verdict_in_full(struct outcome outcome, enum verdict verdict)
{
    const char *name = verdict_name(verdict), *reason = first_reason(outcome);
    if (verdict == FAILED || verdict == AFFECTED) {
        const struct result *wrong =
            verdict == FAILED ? fix_of(outcome) : outcome.variants[VARIANT_BUGGY];
        const char *text = wrong->wrong_rows ? text_of("%s in %ld/%ld trials", name,
                                                       wrong_trials_of(wrong), trials_of(wrong))
                                             : text_of("%s in padding rows only", name);
        return joined(text, "; ", reason);
    }
    if (*reason || !outcome.first)
        return *reason ? reason : name;
    return text_of("%s in %s", name, trials_in_words(any_measured(outcome)));
}

const char *differing_conditions(const struct result *result, const struct result *other)
{
    const bool alike = same(result->settings, other->settings);
    const char *trials = "",
               *settings = alike ? "" : words_not_in(result->settings, other->settings);
    if (result->direct_trials != other->direct_trials ||
        result->replay_trials != other->replay_trials)
        trials = trials_in_words(result);
    if (!alike && !*settings && *words_not_in(other->settings, result->settings))
        settings = "fewer settings";
    if (on_model(result) && on_model(other) && !same(result->schedule, other->schedule))
        trials = joined(trials, ", ", text_of("schedule %s", result->schedule));
    return *trials ? joined(trials, ", ", settings) : settings;
}

/* Whether every record of the result's bug in the run (or of just its case) gives its reason. */
static bool reason_is_shared(const struct run *run, const struct result *result, bool whole_bug)
{
    for (size_t i = 0; i < run->outcomes.count; i++) {
        for (int variant = 0; variant < VARIANTS; variant++) {
            const struct result *other = run->outcomes.items[i].variants[variant];
            if (other && !lacks_jit(other) && same(other->bug, result->bug) &&
                (whole_bug || same(other->case_name, result->case_name)) &&
                !(other->status == result->status && same(other->note, result->note)))
                return false;
        }
    }
    return true;
}

/* The widest subject of which the reason is true, so that one line can stand for many records. */
static const char *subject_of(const struct run *run, const struct result *result)
{
    if (reason_is_shared(run, result, true))
        return result->bug;
    if (reason_is_shared(run, result, false))
        return case_title(result);
    return joined(case_title(result), ", ", variant_names[result->variant]);
}

/* Adds each error's reason to `errors`, and each skip's to `skips`. These may be one list. */
static void add_reasons(struct strings *errors, struct strings *skips, const struct run *run,
                        const char *where)
{
    for (size_t i = 0; i < run->outcomes.count; i++) {
        for (int variant = 0; variant < VARIANTS; variant++) {
            const struct result *result = run->outcomes.items[i].variants[variant];
            if (result && !is_ok(result) && !lacks_jit(result))
                add_once(is_error(result) ? errors : skips,
                         text_of("%s: %s", joined(subject_of(run, result), " on ", where),
                                 reason_of(result)));
        }
    }
}

static bool anything_measured(struct runs runs)
{
    for (size_t r = 0; r < runs.count; r++)
        for (size_t i = 0; i < runs.items[r].outcomes.count; i++)
            if (any_measured(runs.items[r].outcomes.items[i]))
                return true;
    return false;
}

/* An exact check of the GPU's rows is usual, so it gets no note. In brief, no exact check does. */
static void add_checks(struct strings *notes, const struct run *run, enum verbosity verbosity)
{
    for (size_t i = 0; i < run->outcomes.count; i++) {
        const struct result *result = any_measured(run->outcomes.items[i]);
        if (!result || !*result->check || same(result->check, "exact"))
            continue;
        const bool is_exact = strncmp(result->check, "exact", strlen("exact")) == 0;
        if (verbosity == IN_FULL || !is_exact)
            add_once(notes, text_of("%s: the check is %s.", case_title(result), result->check));
    }
}

bool aot_ran_ptx(const struct run *run)
{
    for (size_t i = 0; i < run->outcomes.count; i++) {
        const struct result *result = any_measured(run->outcomes.items[i]);
        if (result && lacks_machine_code(result))
            return true;
    }
    return false;
}

/* With the defaults, the CPU model's note would only name its compiler and commit. */
static bool is_default_model(const struct result *result)
{
    return on_model(result) && same(result->schedule, "late") && !*result->label &&
           !*result->environment;
}

static void add_machine(struct strings *notes, const struct run *run, const char *name,
                        enum verbosity verbosity)
{
    if (verbosity == IN_FULL || !is_default_model(run->first))
        APPEND(*notes, provenance(name, run->first));
    if (run->members)
        APPEND(*notes, text_of("%s: %s.", name, run->members));
    if (aot_ran_ptx(run))
        APPEND(*notes, text_of("%s: aot_forward ran the driver's JIT too: %s.", name,
                               is_one_of("CUDA_FORCE_JIT=1", run->first->environment)
                                   ? "CUDA_FORCE_JIT was set"
                                   : "the build has no machine code for this card; see GENCODE"));
    if (strstr(run->first->gpu, " MIG "))
        APPEND(*notes, text_of("%s is one MIG slice. CUDA may hide the others, even from --device "
                               "all; run once for each, with CUDA_VISIBLE_DEVICES.",
                               name));
}

void notes_on_runs(struct page *page, struct runs runs, enum verbosity verbosity)
{
    const char **names = run_names(runs);
    struct strings notes = {0}, skips = {0};
    /* If nothing ran, the reasons are all that the reader gets. */
    const bool fold_skips = verbosity == IN_BRIEF && anything_measured(runs);
    for (size_t r = 0; r < runs.count; r++)
        add_machine(&notes, &runs.items[r], names[r], verbosity);
    for (size_t r = 0; r < runs.count; r++)
        add_reasons(&notes, fold_skips ? &skips : &notes, &runs.items[r],
                    runs.count > 1 ? names[r] : "");
    if (skips.count == 1)
        APPEND(notes, skips.items[0]);
    else if (skips.count)
        APPEND(notes, "The skipped cases cannot run here. --details gives each reason.");
    for (size_t r = 0; r < runs.count; r++)
        add_checks(&notes, &runs.items[r], verbosity);
    page_items(page, notes);
}
