/* What `run --audit` adds below the table. */
#include "audited.h"

static bool is_fix(const struct audited *audited)
{
    return audited->result->variant != VARIANT_BUGGY;
}

static const struct audited *audit_of(struct audits audits, const struct result *result)
{
    for (size_t i = 0; i < audits.count; i++)
        if (audits.items[i].result == result)
            return &audits.items[i];
    return NULL;
}

/* "unordered, possible frozen". */
static const char *kinds_in(const struct audited *audited)
{
    struct strings kinds = {0};
    for (size_t i = 0; i < audited->report.findings.count; i++) {
        const struct finding *finding = &audited->report.findings.items[i].finding;
        const char *kind = kind_word(finding->kind);
        if (!contains(kinds, kind)) /* errors come first */
            add_once(&kinds, finding->level == LEVEL_ERROR ? kind : joined("possible", " ", kind));
    }
    if (audited->fault)
        APPEND(kinds, "not audited");
    if (!kinds.count)
        return audited->report.analysis.coverage.complete ? "none" : "none seen";
    return join(kinds, ", ");
}

static void add_cell(struct grid *grid, const struct audited *audited)
{
    if (!audited)
        grid_cell(grid, PLAIN, "-");
    else
        grid_cell(grid, audited->fault || (is_fix(audited) && first_error(audited)) ? BAD : PLAIN,
                  kinds_in(audited));
}

static void print_kinds(struct page *page, struct audits audits, struct runs runs)
{
    const char **names = run_names(runs);
    for (size_t r = 0; r < runs.count; r++) {
        struct grid grid = grid_with("Findings|Unguarded|Guarded");
        for (size_t i = 0; i < runs.items[r].outcomes.count; i++) {
            const struct outcome *outcome = &runs.items[r].outcomes.items[i];
            if (!any_measured(*outcome))
                continue;
            grid_row(&grid, PLAIN, case_title(outcome->first));
            add_cell(&grid, audit_of(audits, outcome->variants[VARIANT_BUGGY]));
            add_cell(&grid, audit_of(audits, outcome->variants[VARIANT_FIXED]));
        }
        page_paragraph(page, HEADING, text_of("Audit, %s", names[r]));
        page_grid(page, &grid);
    }
}

static const char *title_of(const struct audited *audited)
{
    return joined(case_title(audited->result), ", ", variant_names[audited->result->variant]);
}

static void print_findings(struct page *page, const struct audited *audited)
{
    struct capture capture;
    report_print(&audited->report, capture_begin(&capture));
    page_paragraph(page, PLAIN, text_of("%s:", title_of(audited)));
    page_verbatim(page, split(capture_end(&capture), '\n'));
}

static bool has_error_in_one_run(const struct report *report)
{
    for (size_t i = 0; i < report->findings.count; i++)
        if (is_shown_error(&report->findings.items[i]) &&
            report->findings.items[i].finding.kind != FINDING_FROZEN)
            return true;
    return false;
}

static const char *summary(struct audits audits)
{
    struct strings bugs = {0}, in_one_run = {0}, with_error = {0}, with_any = {0};
    struct strings fixes = {0}, failed = {0};
    for (const struct audited *each = audits.items; each < audits.items + audits.count; each++) {
        const char *bug = each->result->bug;
        add_once(is_fix(each) ? &fixes : &bugs, bug);
        if (first_error(each))
            add_once(is_fix(each) ? &failed : &with_error, bug);
        if (!is_fix(each) && has_error_in_one_run(&each->report))
            add_once(&in_one_run, bug);
        if (!is_fix(each) && each->report.findings.count)
            add_once(&with_any, bug);
    }
    const long only_possible = (long)(with_any.count - with_error.count);
    return text_of("The audit found an error in %zu of %s (%zu from one run), and in %zu of %s.%s",
                   with_error.count, counted((long)bugs.count, "buggy program"), in_one_run.count,
                   failed.count, counted((long)fixes.count, "fixed program"),
                   only_possible ? text_of(" It had only possible findings in %s.",
                                           counted(only_possible, "other buggy one"))
                                 : "");
}

int audit_overview(struct page *page, struct audits audits, struct runs runs, bool in_full)
{
    if (!audits.count)
        return EXIT_CLEAN;
    print_kinds(page, audits, runs);
    bool fell_short = false, fix_failed = false;
    for (const struct audited *each = audits.items; each < audits.items + audits.count; each++) {
        if (each->fault)
            page_item(page, text_of("%s: %s.", title_of(each), each->fault));
        fell_short |= each->fault != NULL;
    }
    for (const struct audited *each = audits.items; each < audits.items + audits.count; each++) {
        const bool failed = is_fix(each) && first_error(each);
        if (failed || (in_full && each->report.findings.count))
            print_findings(page, each);
        fix_failed |= failed;
    }
    page_paragraph(page, fell_short || fix_failed ? BAD : PLAIN, summary(audits));
    return fell_short ? EXIT_ERROR : fix_failed ? EXIT_WRONG : EXIT_CLEAN;
}
