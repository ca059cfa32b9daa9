#include "runs.h"

#include <string.h>

enum { MAX_RUNS = 1000, MAX_CASES = 1000 };
#define TOO_MANY_CASES "there are more than the limit of %d cases"

static struct outcome *find(struct outcomes outcomes, const struct result *like)
{
    for (size_t i = 0; i < outcomes.count; i++) {
        const struct result *first = outcomes.items[i].first;
        if (same(first->bug, like->bug) && same(first->case_name, like->case_name))
            return &outcomes.items[i];
    }
    return NULL;
}

/* NULL if the list is full. */
static struct outcome *find_or_add(struct outcomes *outcomes, const struct result *like)
{
    struct outcome *found = find(*outcomes, like);
    if (found)
        return found;
    if (outcomes->count == MAX_CASES)
        return NULL;
    APPEND(*outcomes, (struct outcome){.first = like});
    return &outcomes->items[outcomes->count - 1];
}

struct outcome outcome_in(const struct run *run, const struct result *like)
{
    const struct outcome *found = find(run->outcomes, like);
    return found ? *found : (struct outcome){0};
}

const struct result *any_measured(struct outcome outcome)
{
    for (int variant = 0; variant < VARIANTS; variant++)
        if (outcome.variants[variant] && is_ok(outcome.variants[variant]))
            return outcome.variants[variant];
    return NULL;
}

/* A second record for a case and variant is another run's, however alike the two are. */
static bool belongs(const struct result *result, const struct run *run)
{
    const struct result *first = run->first;
    return result->device == first->device && same(result->date, first->date) &&
           same(result->label, first->label) && result->backend == first->backend &&
           same(result->gpu, first->gpu) && same(result->driver, first->driver) &&
           same(result->commit, first->commit) &&
           !outcome_in(run, result).variants[result->variant];
}

const char *gather_runs(struct results results, struct runs *runs)
{
    for (size_t i = 0; i < results.count; i++) {
        const struct result *result = &results.items[i];
        size_t r = 0;
        while (r < runs->count && !belongs(result, &runs->items[r]))
            r++;
        if (r == MAX_RUNS)
            return text_of("there are more than the limit of %d runs in one file", MAX_RUNS);
        if (r == runs->count)
            APPEND(*runs, (struct run){.first = result});
        struct outcome *outcome = find_or_add(&runs->items[r].outcomes, result);
        if (!outcome)
            return text_of(TOO_MANY_CASES, MAX_CASES);
        outcome->variants[result->variant] = result;
    }
    return NULL;
}

struct runs runs_of(struct results results)
{
    struct runs runs = {0};
    const char *fault = gather_runs(results, &runs);
    if (fault)
        die("%s", fault);
    return runs;
}

static bool goes_before(const struct result *a, const struct result *b)
{
    return !same(a->bug, b->bug) && display_order(a->family, a->bug, b->family, b->bug) < 0;
}

struct outcomes cases_in(struct runs runs)
{
    struct outcomes cases = {0};
    for (size_t r = 0; r < runs.count; r++)
        for (size_t i = 0; i < runs.items[r].outcomes.count; i++)
            if (!find_or_add(&cases, runs.items[r].outcomes.items[i].first))
                die(TOO_MANY_CASES, MAX_CASES);
    /* An insertion sort, because a bug's cases must keep their order. */
    for (size_t i = 1; i < cases.count; i++) {
        const struct outcome moved = cases.items[i];
        size_t index = i;
        for (; index > 0 && goes_before(moved.first, cases.items[index - 1].first); index--)
            cases.items[index] = cases.items[index - 1];
        cases.items[index] = moved;
    }
    return cases;
}

const struct result *fix_of(struct outcome outcome)
{
    return outcome.variants[outcome.variants[VARIANT_FIXED] ? VARIANT_FIXED : VARIANT_ATTEMPT];
}

enum verdict verdict_of(struct outcome outcome)
{
    return verdict_as(outcome,
                      outcome.variants[VARIANT_BUGGY] ? outcome.variants[VARIANT_BUGGY]->kind : "");
}

enum verdict verdict_as(struct outcome outcome, const char *kind)
{
    const struct result *buggy = outcome.variants[VARIANT_BUGGY], *fix = fix_of(outcome);
    if (!outcome.first)
        return MISSING;
    if (fix && went_wrong(fix))
        return FAILED;
    if ((buggy && is_error(buggy)) || (fix && is_error(fix)))
        return IN_ERROR;
    if ((buggy && !is_ok(buggy)) || (fix && !is_ok(fix)))
        return lacks_jit(outcome.first) ? NOT_APPLICABLE : SKIPPED;
    if (!buggy)
        return INCONCLUSIVE;
    if (same(kind, "platform"))
        return went_wrong(buggy) ? AFFECTED : ABSENT;
    if (!went_wrong(buggy))
        return INCONCLUSIVE;
    return fix ? VERIFIED : REPRODUCED;
}

static const struct cell verdicts[VERDICTS] = {
    [FAILED] = {"FAILED", BAD},
    [IN_ERROR] = {"error", BAD},
    [VERIFIED] = {"verified", GOOD},
    [REPRODUCED] = {"reproduced", DOUBTFUL},
    [AFFECTED] = {"affected", DOUBTFUL},
    [ABSENT] = {"absent", GOOD},
    [INCONCLUSIVE] = {"inconclusive", DOUBTFUL},
    [SKIPPED] = {"skipped", DOUBTFUL},
    [MISSING] = {"missing", DOUBTFUL},
    [NOT_APPLICABLE] = {"-", PLAIN},
};

bool is_evidence(enum verdict verdict)
{
    return verdict == VERIFIED || verdict == AFFECTED || verdict == ABSENT;
}

const char *verdict_name(enum verdict verdict)
{
    return verdicts[verdict].text;
}

enum style verdict_style(enum verdict verdict)
{
    return verdicts[verdict].style;
}

const char *machine_name(const struct result *result)
{
    if (on_model(result))
        return "CPU model";
    const char *name = *result->gpu ? result->gpu : "unknown GPU";
    return result->sm == NO_NUMBER ? name : text_of("%s (SM%ld)", name, result->sm);
}

const char *case_title(const struct result *result)
{
    return *result->case_name ? text_of("%s (%s)", result->bug, result->case_name) : result->bug;
}

const char *column_text(const struct result *result, const char *name)
{
    struct result copy = *result;
    const struct column *column = column_called(name);
    if (!column->numeric)
        return result_text(&copy, column);
    const long number = *result_number(&copy, column);
    return number == NO_NUMBER ? "" : text_of("%ld", number);
}

/* Adds each run's detail to its name if a run of the same name has another detail. */
static void add_details(size_t count, const char **names, const char **details)
{
    const char **before = memcpy(allocate(count, sizeof *before), names, count * sizeof *names);
    for (size_t i = 0; i < count; i++) {
        size_t other = 0;
        while (other < count &&
               (!same(before[i], before[other]) || same(details[i], details[other])))
            other++;
        if (other < count)
            names[i] = joined(before[i], ", ", details[i]);
    }
}

void tell_apart(struct runs runs, const char **names)
{
    static const struct {
        const char *column, *prefix;
    } traits[] = {{"driver", "driver "}, {"label", ""},    {"device", "device "},
                  {"compiler", ""},      {"schedule", ""}, {"environment", ""},
                  {"commit", "commit "}};
    const char **details = allocate(runs.count, sizeof *details);
    for (size_t t = 0; t < LENGTH(traits); t++) {
        for (size_t i = 0; i < runs.count; i++) {
            const char *value = column_text(runs.items[i].first, traits[t].column);
            details[i] = *value ? text_of("%s%s", traits[t].prefix, value) : "";
        }
        add_details(runs.count, names, details);
    }
    for (size_t i = 0; i < runs.count; i++)
        details[i] = text_of("run %zu", i + 1);
    add_details(runs.count, names, details);
}

const char **run_names(struct runs runs)
{
    const char **names = allocate(runs.count, sizeof *names);
    for (size_t i = 0; i < runs.count; i++)
        names[i] = joined(machine_name(runs.items[i].first), ", ",
                          runs.items[i].members ? counted(runs.items[i].alike, "GPU") : "");
    tell_apart(runs, names);
    return names;
}
