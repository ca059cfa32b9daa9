/* The survey's program. To the command it is a bug's program, with a case for each promise. */
#include <stdarg.h>
#include <stdlib.h>

#include "base/csv.h"
#include "bug.h"
#include "harness/describe.h"
#include "harness/output.h"
#include "harness/platform.h"
#include "harness/program_options.h"
#include "promises.h"
#include "stop.h"

const struct bug bug = {
    .name = SURVEY,
    .family = "survey",
    .summary = "tests the graph API's promises on a driver, each for a fixed number of trials",
};
const char variant[] = "buggy";

static struct result shared_columns;
static long current;
static int exit_code;

int case_count(void)
{
    return promise_count;
}

static void report(struct result result)
{
    result.case_name = promises[current].name;
    print_result(&result);
}

static void report_untried(int status, const char *reason)
{
    struct result result = shared_columns;
    result.status = status == EXIT_SKIPPED ? STATUS_SKIPPED : STATUS_ERROR;
    result.note = reason;
    report(result);
    if (status == EXIT_ERROR || exit_code == EXIT_SUCCESS)
        exit_code = status;
}

/* After an error the device is left alone, so the later promises are not tried. */
void stop(int status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *reason = text_of_list(format, arguments);
    va_end(arguments);
    for (const long first = current; current <= options.last_case; current++)
        report_untried(status, current == first || status == EXIT_SKIPPED
                                   ? reason
                                   : "not tried, after an error");
    exit(exit_code);
}

static const char *answers(const struct score *score)
{
    const char *text = score->changed ? text_of("%ld accepted", score->changed) : "";
    if (score->refused)
        text = joined(text, ", ", text_of("%ld refused", score->refused));
    return score->in_flight ? text_of("%s; %ld in flight", text, score->in_flight) : text;
}

/* One line if the promise was kept. */
static const char *explanation(const struct promise *promise, const struct score *score)
{
    if (!score->broken)
        return answers(score);
    struct strings lines = {0};
    APPEND(lines, text_of("rests on %s", promise->statement));
    APPEND(lines, text_of("trial %ld: %s", score->first_broken, score->difference));
    if (score->routes.count) {
        APPEND(lines, text_of("routes: %s", join(score->routes, ", ")));
        APPEND(lines, text_of("histories: %s", join(score->histories, ", ")));
        APPEND(lines, text_of("shapes: %s", join(score->shapes, ", ")));
        APPEND(lines, text_of("changes: %s", answers(score)));
    }
    return join(lines, "\n");
}

static void try_promise(const struct promise *promise)
{
    struct score score = {.first_broken = NO_NUMBER};
    bench_clear();
    if (promise->sequence)
        try_sequence(promise, &score);
    else
        try_change(promise, &score);

    /* A trial's whole output counts as one row. */
    struct result result = shared_columns;
    result.status = STATUS_OK;
    result.direct_trials = result.direct_wrong = result.wrong_padding_rows = 0;
    result.replay_trials = score.trials;
    result.replay_wrong = result.wrong_rows = score.broken;
    result.first_wrong_trial = score.first_broken;
    result.rows = score.broken ? "0" : "";
    result.check = "exact";
    result.explanation = explanation(promise, &score);
    report(result);
    if (score.broken)
        exit_code = EXIT_WRONG_ROWS;
}

static void describe(void)
{
    csv_write_record(stdout, (const char *const[]){"name", bug.name, NULL});
    csv_write_record(stdout, (const char *const[]){"family", bug.family, NULL});
    csv_write_record(stdout, (const char *const[]){"kind", "platform", NULL});
    for (int i = 0; i < promise_count; i++)
        csv_write_record(stdout, (const char *const[]){"case", promises[i].name, NULL});
}

int main(int argc, char **argv)
{
    read_options(argc, argv);
    if (options.describe) {
        describe();
        return EXIT_SUCCESS;
    }
    if (options.count_devices)
        return print_device_count();

    shared_columns = result_blank();
    shared_columns.bug = bug.name;
    shared_columns.variant = VARIANT_BUGGY;
    shared_columns.family = bug.family;
    shared_columns.kind = "platform";
    current = options.first_case;
    start_platform(&shared_columns);
    bench_start();
    for (; current <= options.last_case; current++) {
        const char *lacking = lacking_for(&promises[current]);
        if (lacking)
            report_untried(EXIT_SKIPPED, lacking);
        else
            try_promise(&promises[current]);
        count_progress(options.last_case - options.first_case + 1);
    }
    return exit_code;
}
