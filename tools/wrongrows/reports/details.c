#include "details.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { ROWS_WIDTH = 14 };

const char *row_ranges(const char *rows, size_t width)
{
    const char *ranges = "";
    for (char *end;; rows = end) {
        const unsigned long first = strtoul(rows, &end, 10);
        if (end == rows)
            return ranges;
        unsigned long last = first;
        for (char *next; strtoul(end, &next, 10) == last + 1 && next != end; end = next)
            last++;
        const char *longer = joined(
            ranges, ", ", last > first ? text_of("%lu-%lu", first, last) : text_of("%lu", first));
        if (*ranges && strlen(longer) > width)
            return text_of("%s, ...", ranges);
        ranges = longer;
    }
}

const char *excluded_rate(long trials)
{
    /* The rate p at which all trials are clean one time in 20: (1 - p)^trials = 0.05. */
    const double percent = -100 * expm1(log(0.05) / (double)trials);
    const int decimals = percent >= 10 ? 0 : 1 - (int)floor(log10(percent));
    const double scale = pow(10, decimals);
    return text_of("%.*f%%", decimals, ceil(percent * scale - 1e-9) / scale);
}

static void add_counts(struct grid *grid, const struct result *result)
{
    const char *direct = "", *replays = "", *rows = "", *first = "";
    if (result && is_ok(result)) {
        direct = text_of("%ld/%ld", result->direct_wrong, result->direct_trials);
        replays = text_of("%ld/%ld", result->replay_wrong, result->replay_trials);
        rows = text_of("%ld", result->wrong_rows);
        if (result->wrong_padding_rows)
            rows = text_of("%s + %ld padding", rows, result->wrong_padding_rows);
        first = joined(column_text(result, "first_wrong_trial"), ": ",
                       row_ranges(result->rows, ROWS_WIDTH));
    }
    const char *cells[] = {direct, replays, rows, first};
    for (size_t i = 0; i < LENGTH(cells); i++)
        grid_cell(grid, PLAIN, cells[i]);
}

/* A bug with a single case takes a single row. */
static void start_row(struct grid *grid, const struct run *run, const struct result *result,
                      struct strings *named)
{
    size_t cases = 0;
    for (size_t i = 0; i < run->outcomes.count; i++)
        cases += same(run->outcomes.items[i].first->bug, result->bug);
    if (!contains(*named, result->bug))
        grid_row(grid, HEADING, result->bug);
    add_once(named, result->bug);
    if (cases > 1)
        grid_row(grid, PLAIN, result->case_name);
}

static void print_counts(struct page *page, const struct run *run)
{
    struct grid grid =
        grid_with("Unguarded, in detail|Direct|Replays|Wrong rows|First trial: rows|Verdict");
    struct strings named = {0};
    for (size_t i = 0; i < run->outcomes.count; i++) {
        const struct outcome outcome = run->outcomes.items[i];
        const enum verdict verdict = verdict_of(outcome);
        if (verdict == NOT_APPLICABLE)
            continue;
        start_row(&grid, run, outcome.first, &named);
        add_counts(&grid, outcome.variants[VARIANT_BUGGY]);
        for (int fix = VARIANT_FIXED; fix < VARIANTS; fix++) {
            if (outcome.variants[fix] && went_wrong(outcome.variants[fix])) {
                grid_row(&grid, BAD,
                         fix == VARIANT_FIXED ? "... with the fix" : "... with the attempt");
                add_counts(&grid, outcome.variants[fix]);
            }
        }
        grid_cell(&grid, verdict_style(verdict), verdict_name(verdict));
    }
    page_grid(page, &grid);
}

static const char *advice(struct outcome outcome)
{
    const struct result *first = outcome.first;
    const char *race = "";
    if (*first->race) {
        const char *value = result_setting(first, first->race);
        race = text_of(" It is a race, sized by --set %s%s.", first->race,
                       value ? text_of(" (now %s)", value) : "");
    }
    switch (verdict_of(outcome)) {
    case INCONCLUSIVE:
        return text_of("the bug did not show, so a clean fix proves nothing here.%s", race);
    case ABSENT:
        return *race ? text_of("the fault did not show, but may still be there.%s", race) : NULL;
    case REPRODUCED:
        return text_of("no fix is written yet; it goes in fixed/%s/step.cu.", first->bug);
    default:
        return NULL;
    }
}

static void print_remarks(struct page *page, const struct run *run)
{
    for (size_t i = 0; i < run->outcomes.count; i++) {
        const struct outcome outcome = run->outcomes.items[i];
        if (advice(outcome))
            page_item(page, joined(case_title(outcome.first), ": ", advice(outcome)));
    }
}

/* One instrument's sentences, with one line for a case whose variants say the same. */
static void print_instrument(struct page *page, const struct run *run, const char *column,
                             const char *title)
{
    struct strings lines = {0};
    for (size_t i = 0; i < run->outcomes.count; i++) {
        const struct outcome outcome = run->outcomes.items[i];
        struct strings said = {0};
        struct results speakers = {0};
        for (int variant = 0; variant < VARIANTS; variant++) {
            const struct result *result = outcome.variants[variant];
            if (result && is_ok(result) && *column_text(result, column)) {
                add_once(&said, column_text(result, column));
                APPEND(speakers, *result);
            }
        }
        for (size_t s = 0; s < speakers.count; s++) {
            const struct result *result = &speakers.items[s];
            const char *who =
                said.count == 1 && speakers.count > 1 ? "both" : variant_names[result->variant];
            add_once(&lines,
                     text_of("%s, %s: %s", case_title(result), who, column_text(result, column)));
        }
    }
    if (lines.count)
        page_paragraph(page, HEADING, title);
    page_items(page, lines);
}

/* What --explain adds. */
static void report_explanations(struct page *page, const struct run *run)
{
    for (size_t i = 0; i < run->outcomes.count; i++) {
        for (int variant = 0; variant < VARIANTS; variant++) {
            const struct result *result = run->outcomes.items[i].variants[variant];
            if (!result || !*result->explanation)
                continue;
            page_paragraph(page, HEADING,
                           text_of("%s, %s, trial %s:", case_title(result),
                                   variant_names[result->variant],
                                   column_text(result, "first_wrong_trial")));
            page_verbatim(page, split(result->explanation, '\n'));
        }
    }
}

/* In the table, a platform's fault looks like any other bug. */
static void print_platform_faults(struct page *page, const struct run *run)
{
    struct strings affected = {0}, absent = {0};
    for (size_t i = 0; i < run->outcomes.count; i++) {
        const struct outcome outcome = run->outcomes.items[i];
        const enum verdict verdict = verdict_of(outcome);
        if (verdict == AFFECTED || (verdict == ABSENT && !advice(outcome)))
            APPEND(*(verdict == AFFECTED ? &affected : &absent), case_title(outcome.first));
    }
    if (affected.count)
        page_item(page, text_of("Affected by a fault of the driver or compiler: %s.",
                                join(affected, ", ")));
    if (absent.count)
        page_item(page, text_of("A fault of some drivers or compilers, absent here: %s.",
                                join(absent, ", ")));
}

void report_details(struct page *page, struct runs runs, enum verbosity verbosity)
{
    const char **names = run_names(runs);
    for (size_t r = 0; r < runs.count; r++) {
        if (runs.count > 1)
            page_paragraph(page, HEADING, names[r]);
        if (verbosity == IN_FULL)
            print_counts(page, &runs.items[r]);
        else
            print_platform_faults(page, &runs.items[r]);
        print_remarks(page, &runs.items[r]);
        print_instrument(page, &runs.items[r], "canary", "Canary");
        print_instrument(page, &runs.items[r], "differential", "Differential");
        report_explanations(page, &runs.items[r]);
    }
}

static size_t count_verdicts(struct runs runs, enum verdict verdict)
{
    size_t count = 0;
    for (size_t r = 0; r < runs.count; r++)
        for (size_t i = 0; i < runs.items[r].outcomes.count; i++)
            count += verdict_of(runs.items[r].outcomes.items[i]) == verdict;
    return count;
}

/* Only a fix whose bug showed on the same GPU counts, and each stands on its own trials. */
static const char *evidence(struct runs runs)
{
    for (size_t r = 0; r < runs.count; r++) {
        for (size_t i = 0; i < runs.items[r].outcomes.count; i++) {
            const struct outcome outcome = runs.items[r].outcomes.items[i];
            const struct result *fix = outcome.variants[VARIANT_FIXED];
            const enum verdict verdict = verdict_of(outcome);
            if (fix && !on_model(fix) && (verdict == VERIFIED || verdict == AFFECTED))
                return text_of("Where a bug showed and its fix held, %s rule out a failure rate "
                               "above %s a trial with 95%% confidence, assuming that trials are "
                               "independent.",
                               counted(trials_of(fix), "clean trial"),
                               excluded_rate(trials_of(fix)));
        }
    }
    return "";
}

void report_summary(struct page *page, struct runs runs, enum verbosity verbosity)
{
    const char *tally = "";
    size_t total = 0;
    for (enum verdict verdict = FAILED; verdict < NOT_APPLICABLE; verdict++) {
        const size_t count = count_verdicts(runs, verdict);
        const char *name = verdict == IN_ERROR ? "in error" : verdict_name(verdict);
        if (count)
            tally = joined(tally, ", ", text_of("%zu %s", count, name));
        total += count;
    }
    const char *where =
        runs.count == 1 ? machine_name(runs.items[0].first) : counted((long)runs.count, "GPU");
    const bool bad = count_verdicts(runs, FAILED) || count_verdicts(runs, IN_ERROR);
    page_paragraph(page, bad ? BAD : PLAIN,
                   text_of("Summary, %s: %s, %s.", where, counted((long)total, "case"), tally));
    if (verbosity == IN_FULL)
        page_paragraph(page, PLAIN, evidence(runs));
}
