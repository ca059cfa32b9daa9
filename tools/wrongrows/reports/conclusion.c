/* How `run` and `survey` end: the required driver, the verdicts for machines, and the exit code. */
#include "export.h"

#include "driver.h"
#include "fleet.h"
#include "notes.h"

static enum grade grade_of(struct outcome outcome, enum verdict also_fails)
{
    for (int variant = 0; variant < VARIANTS; variant++)
        if (outcome.variants[variant] && is_error(outcome.variants[variant]))
            return GRADE_ERROR;
    const enum verdict verdict = verdict_of(outcome);
    return verdict == FAILED || verdict == also_fails ? GRADE_FAILURE : lenient_grade(verdict);
}

static struct judgements judge(const struct run *run, enum verdict also_fails)
{
    struct judgements cases = {0};
    for (size_t i = 0; i < run->outcomes.count; i++) {
        const struct outcome outcome = run->outcomes.items[i];
        const enum verdict verdict = verdict_of(outcome);
        const struct judgement judged = {.like = outcome.first,
                                         .outcome = outcome,
                                         .verdict = verdict,
                                         .grade = grade_of(outcome, also_fails),
                                         .message = verdict_in_full(outcome, verdict)};
        if (verdict != NOT_APPLICABLE)
            APPEND(cases, judged);
    }
    return cases;
}

static bool anything_ran(struct runs runs)
{
    for (size_t r = 0; r < runs.count; r++) {
        for (size_t i = 0; i < runs.items[r].outcomes.count; i++) {
            const struct outcome outcome = runs.items[r].outcomes.items[i];
            if (any_measured(outcome) || verdict_of(outcome) == IN_ERROR)
                return true;
        }
    }
    return false;
}

static void add_problem(struct problems *problems, struct page *page, struct problem problem)
{
    APPEND(*problems, problem);
    if (problem.grade == GRADE_ERROR)
        complain(problem.message);
    else
        page_paragraph(page, BAD, text_of("FAILED: %s.", problem.message));
}

static struct problems problems_of(struct page *page, struct runs runs,
                                   struct conclusion conclusion)
{
    struct problems problems = {0};
    const char *label = runs.count ? runs.items[0].first->label : "";
    const char *where = *label ? label : "wrongrows";
    const char *mismatch = NULL;
    for (size_t r = 0; r < runs.count && !mismatch; r++)
        mismatch = driver_mismatch(runs.items[r].first->driver, conclusion.required_driver);
    if (mismatch)
        add_problem(&problems, page, (struct problem){"driver", where, mismatch, GRADE_FAILURE});
    if (conclusion.unsaved)
        add_problem(&problems, page,
                    (struct problem){"unsaved", where, conclusion.unsaved, GRADE_ERROR});
    if (!anything_ran(runs))
        add_problem(&problems, page,
                    (struct problem){"nothing-ran", where, "nothing ran: every case was skipped",
                                     GRADE_ERROR});
    /* The audit has printed these itself. */
    if (conclusion.audit_status == EXIT_WRONG)
        APPEND(problems,
               ((struct problem){"audit", where, "a fix has an error finding", GRADE_FAILURE}));
    if (conclusion.audit_status == EXIT_ERROR)
        APPEND(problems, ((struct problem){"audit", where, "a case was not audited", GRADE_ERROR}));
    return problems;
}

static enum grade worse_of(enum grade a, enum grade b)
{
    return a > b ? a : b;
}

int conclude_runs(struct page *page, struct runs runs, struct conclusion conclusion)
{
    const struct problems problems = problems_of(page, runs, conclusion);
    const struct exporter *exporter = exporter_for(conclusion.format);
    const struct gpu_id *ids = gpu_ids_of(runs, "");
    enum grade worst = GRADE_PASSED;
    if (exporter)
        exporter->begin(conclusion.command);
    for (size_t r = 0; r < runs.count; r++) {
        const struct judgements cases = judge(&runs.items[r], conclusion.also_fails);
        for (size_t i = 0; i < cases.count; i++)
            worst = worse_of(worst, cases.items[i].grade);
        if (exporter)
            exporter->gpu(joined(gpu_id_name(&ids[r]), ", ", machine_name(runs.items[r].first)),
                          &runs.items[r], cases, r == 0);
    }
    for (size_t i = 0; i < problems.count; i++)
        worst = worse_of(worst, problems.items[i].grade);
    const int exit_code = worst == GRADE_ERROR     ? EXIT_ERROR
                          : worst == GRADE_FAILURE ? EXIT_WRONG
                                                   : EXIT_CLEAN;
    if (exporter)
        exporter->end(problems, exit_code);
    return exit_code;
}
