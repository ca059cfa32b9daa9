#include "layouts.h"

#include "notes.h"

#include <string.h>

/* What both formats say of a record that has no count of trials to show; otherwise NULL. */
static const char *wording_without_count(const struct result *result)
{
    if (lacks_jit(result))
        return "-";
    if (!is_ok(result))
        return status_names[result->status];
    return went_wrong(result) && result->wrong_rows == 0 ? "padding rows only" : NULL;
}

static const char *fraction(const struct result *result)
{
    return text_of("%ld/%ld", wrong_trials_of(result), trials_of(result));
}

/* The first fraction of a table is spelled out, as is any of a fix. */
static const char *gpu_wording(const struct result *result, bool *spelled_out)
{
    if (!result)
        return "not run";
    if (wording_without_count(result))
        return wording_without_count(result);
    if (!went_wrong(result))
        return "0 wrong";
    if (*spelled_out)
        return fraction(result);
    *spelled_out = true;
    return text_of("wrong valid rows in %s trials", fraction(result));
}

static const char *fix_wording(const struct run *run, const struct result *like, enum variant fix)
{
    return gpu_wording(outcome_in(run, like).variants[fix], &(bool){false});
}

static const char *tree_wording(const struct result *result)
{
    if (!result)
        return "-";
    if (wording_without_count(result))
        return wording_without_count(result);
    return text_of(went_wrong(result) ? "%s corrupt" : "%s", fraction(result));
}

static enum style style_of(const struct result *result)
{
    if (!result || lacks_jit(result))
        return PLAIN;
    if (!is_ok(result))
        return is_error(result) ? BAD : DOUBTFUL;
    if (result->variant == VARIANT_BUGGY)
        return PLAIN;
    return went_wrong(result) ? BAD : GOOD;
}

/* "(note 1)" if the result's trials or settings are not those of the first run of its case. */
static const char *mark(const struct result *result, struct runs runs, struct strings *marks)
{
    const struct result *first = NULL;
    for (size_t r = 0; r < runs.count && result && is_ok(result) && !first; r++)
        first = any_measured(outcome_in(&runs.items[r], result));
    if (!first || !*differing_conditions(result, first))
        return "";
    const char *note =
        text_of("run with %s; the case's first result had %s.", differing_conditions(result, first),
                differing_conditions(first, result));
    return text_of("(note %zu)", add_once(marks, note) + 1);
}

static void print_marks(struct page *page, struct strings marks)
{
    for (size_t i = 0; i < marks.count; i++)
        page_item(page, text_of("Note %zu: %s", i + 1, marks.items[i]));
}

static bool has_variant(struct runs runs, enum variant variant)
{
    for (size_t r = 0; r < runs.count; r++)
        for (size_t i = 0; i < runs.items[r].outcomes.count; i++)
            if (runs.items[r].outcomes.items[i].variants[variant])
                return true;
    return false;
}

/* How many columns the fix needs: none, one that every run shares, or one for each run. */
static size_t columns_for(enum variant fix, struct runs runs, struct outcomes cases)
{
    if (!has_variant(runs, fix) && (fix == VARIANT_ATTEMPT || has_variant(runs, VARIANT_ATTEMPT)))
        return 0;
    for (size_t i = 0; i < cases.count; i++) {
        const struct result *like = cases.items[i].first;
        for (size_t r = 1; r < runs.count; r++)
            if (!same(fix_wording(&runs.items[r], like, fix), fix_wording(runs.items, like, fix)))
                return runs.count;
    }
    return 1;
}

static void add_gpu_headings(struct grid *grid, struct runs runs, const size_t columns[VARIANTS])
{
    static const char *const titles[VARIANTS] = {"Unguarded", "Guarded", "Attempt"};
    const char **names = run_names(runs);
    const char *everywhere = runs.count == 1 ? "" : runs.count == 2 ? "both" : "all";
    for (int variant = 0; variant < VARIANTS; variant++) {
        const bool shared = variant != VARIANT_BUGGY && columns[variant] == 1;
        for (size_t r = 0; r < columns[variant]; r++)
            grid_cell(grid, PLAIN, joined(titles[variant], ", ", shared ? everywhere : names[r]));
    }
}

static void start_case_row(struct grid *grid, struct outcomes cases, size_t i)
{
    const struct result *like = cases.items[i].first;
    if (i == 0 || !same(like->bug, cases.items[i - 1].first->bug))
        grid_row(grid, HEADING, like->bug);
    grid_row(grid, PLAIN, like->case_name);
}

static void print_notes(struct page *page, struct runs runs, struct strings marks,
                        enum verbosity verbosity)
{
    notes_on_terms(page, runs, verbosity);
    print_marks(page, marks);
    notes_on_runs(page, runs, verbosity);
}

void table_of_verdicts(struct page *page, struct runs runs)
{
    const struct outcomes cases = cases_in(runs);
    const char **names = run_names(runs);
    struct grid grid = grid_with("Case");
    struct strings marks = {0};
    for (size_t r = 0; r < runs.count; r++)
        grid_cell(&grid, PLAIN, names[r]);
    for (size_t i = 0; i < cases.count; i++) {
        start_case_row(&grid, cases, i);
        for (size_t r = 0; r < runs.count; r++) {
            const struct outcome outcome = outcome_in(&runs.items[r], cases.items[i].first);
            const enum verdict verdict = verdict_of(outcome);
            grid_cell(
                &grid, verdict_style(verdict),
                joined(verdict_name(verdict), " ", mark(any_measured(outcome), runs, &marks)));
        }
    }
    page_grid(page, &grid);
    print_notes(page, runs, marks, IN_FULL);
}

/* A bug's only case goes by the bug's name. */
static void start_brief_row(struct grid *grid, struct outcomes cases, size_t i)
{
    const struct result *like = cases.items[i].first;
    const bool has_more = (i > 0 && same(like->bug, cases.items[i - 1].first->bug)) ||
                          (i + 1 < cases.count && same(like->bug, cases.items[i + 1].first->bug));
    if (has_more)
        start_case_row(grid, cases, i);
    else
        grid_row(grid, HEADING, like->bug);
}

static void print_by_gpu(struct page *page, struct runs runs, enum verbosity verbosity)
{
    const struct outcomes cases = cases_in(runs);
    const size_t columns[VARIANTS] = {runs.count, columns_for(VARIANT_FIXED, runs, cases),
                                      columns_for(VARIANT_ATTEMPT, runs, cases)};
    struct grid grid = grid_with("Case");
    struct strings marks = {0};
    bool spelled_out = false;
    add_gpu_headings(&grid, runs, columns);
    for (size_t i = 0; i < cases.count; i++) {
        const struct result *like = cases.items[i].first;
        if (verbosity == IN_FULL)
            start_case_row(&grid, cases, i);
        else
            start_brief_row(&grid, cases, i);
        for (enum variant variant = VARIANT_BUGGY; variant < VARIANTS; variant++) {
            for (size_t r = 0; r < columns[variant]; r++) {
                const struct result *result = outcome_in(&runs.items[r], like).variants[variant];
                const char *text = variant == VARIANT_BUGGY
                                       ? gpu_wording(result, &spelled_out)
                                       : fix_wording(&runs.items[r], like, variant);
                grid_cell(&grid, style_of(result), joined(text, " ", mark(result, runs, &marks)));
            }
        }
    }
    page_grid(page, &grid);
    if (verbosity == IN_BRIEF)
        page_item(page, "Unguarded is the bug, so wrong rows there are intended. Guarded is its "
                        "fix, and must be 0 wrong.");
    print_notes(page, runs, marks, verbosity);
    if (runs.count && runs.items[0].members)
        page_item(page, "GPUs with the same software and verdicts share a column, which has their "
                        "highest counts.");
}

void table_by_gpu(struct page *page, struct runs runs)
{
    print_by_gpu(page, runs, IN_FULL);
}

void table_in_brief(struct page *page, struct runs runs)
{
    print_by_gpu(page, runs, IN_BRIEF);
}

/* "logits, aot_forward" is "aot/logits" in this format. */
static const char *tree_heading(const struct result *result)
{
    const char *case_name = result->case_name, *comma = strrchr(case_name, ',');
    if (jit_of(result) == NO_JIT || !comma || comma[1] != ' ')
        return case_name;
    return text_of("%.*s/%.*s", (int)strcspn(comma + 2, "_"), comma + 2, (int)(comma - case_name),
                   case_name);
}

/* The bug's cases, with those of compile_forward first. */
static struct outcomes tree_columns(struct outcomes cases, const char *bug)
{
    struct outcomes columns = {0};
    for (int compiled = 1; compiled >= 0; compiled--)
        for (size_t i = 0; i < cases.count; i++)
            if (same(cases.items[i].first->bug, bug) &&
                (jit_of(cases.items[i].first) == JIT_FORCED) == compiled)
                APPEND(columns, cases.items[i]);
    return columns;
}

/* Labels. The machine is added where there are several, and always for the model. */
static const char **tree_names(struct runs runs)
{
    struct strings machines = {0};
    for (size_t r = 0; r < runs.count; r++)
        add_once(&machines, machine_name(runs.items[r].first));
    const char **names = allocate(runs.count, sizeof *names);
    for (size_t r = 0; r < runs.count; r++) {
        const struct result *first = runs.items[r].first;
        names[r] = joined(*first->label ? first->label : "no label", ", ",
                          machines.count > 1 || on_model(first) ? machine_name(first) : "");
    }
    tell_apart(runs, names);
    return names;
}

static void print_tree(struct page *page, struct runs runs, const char **names,
                       struct outcomes columns, struct strings *marks)
{
    struct grid grid = grid_with("Tree");
    for (size_t i = 0; i < columns.count; i++)
        grid_cell(&grid, PLAIN, tree_heading(columns.items[i].first));
    for (size_t r = 0; r < runs.count; r++) {
        for (int variant = 0; variant < VARIANTS; variant++) {
            const struct result *any = NULL;
            for (size_t i = 0; i < columns.count && !any; i++)
                any = outcome_in(&runs.items[r], columns.items[i].first).variants[variant];
            if (any)
                grid_row(&grid, PLAIN, joined(names[r], ", ", variant_names[any->variant]));
            for (size_t i = 0; i < columns.count && any; i++) {
                const struct result *result =
                    outcome_in(&runs.items[r], columns.items[i].first).variants[variant];
                grid_cell(&grid, style_of(result),
                          joined(tree_wording(result), " ", mark(result, runs, marks)));
            }
        }
    }
    page_grid(page, &grid);
}

void table_by_tree(struct page *page, struct runs runs)
{
    const struct outcomes cases = cases_in(runs);
    const char **names = tree_names(runs);
    struct strings bugs = {0}, marks = {0};
    for (size_t i = 0; i < cases.count; i++)
        add_once(&bugs, cases.items[i].first->bug);
    for (size_t i = 0; i < bugs.count; i++) {
        page_paragraph(page, HEADING, bugs.items[i]);
        print_tree(page, runs, names, tree_columns(cases, bugs.items[i]), &marks);
    }
    print_notes(page, runs, marks, IN_FULL);
}
