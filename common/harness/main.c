/* The main() of every program: runs each case's trials, and reports them. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"
#include "bug.h"
#include "describe.h"
#include "instruments.h"
#include "output.h"
#include "platform.h"
#include "program_options.h"
#include "settings.h"
#include "stop.h"
#include "trial.h"

static struct result shared_columns;
static int current_case;
static bool any_wrong;

static int flush_and(int status)
{
    FILE *out = results_output();
    if (fflush(out) != 0 || ferror(out))
        die("cannot write to standard output");
    return status;
}

/* After a CUDA error the context may be dead, so the later cases share this one's fate. */
void stop(int status, const char *format, ...)
{
    struct result result = shared_columns;
    va_list arguments;
    va_start(arguments, format);
    result.note = text_of_list(format, arguments);
    va_end(arguments);
    result.status = status == EXIT_SKIPPED ? STATUS_SKIPPED : STATUS_ERROR;
    for (int i = current_case; i <= options.last_case; i++) {
        result.case_name = case_name(i);
        print_result(&result);
    }
    if (status != EXIT_SKIPPED)
        exit(flush_and(EXIT_ERROR));
    exit(flush_and(any_wrong ? EXIT_WRONG_ROWS : EXIT_SKIPPED));
}

static void run_case(void)
{
    static struct trial trial;
    struct state *s = new_state();
    start_instruments(s, current_case);
    start_case(s, &trial, current_case);
    const long trials = options.trials.direct + options.trials.replays;
    for (long i = 0; i < trials; i++) {
        if (options.trials.differential)
            run_direct_twin();
        start_trial(s, &trial, i >= options.trials.direct);
        if (options.trials.canary)
            canary_snapshot(trial.stream);
        step(s, &trial);
        if (options.trials.twice)
            step(s, &trial);
        if (options.trials.canary)
            canary_compare(trial.stream);
        finish_trial(&trial);
        instruments_after_trial(&trial);
        count_progress(trials * (options.last_case - options.first_case + 1));
    }
    struct result result = shared_columns;
    result.case_name = case_name(current_case);
    record_tally(&result, &trial.tally);
    record_instruments(&result);
    any_wrong |= trial.tally.first_wrong_trial != 0;
    print_result(&result);
}

int main(int argc, char **argv)
{
    check_descriptor();
    read_options(argc, argv);
    if (options.describe) {
        print_description();
        return flush_and(EXIT_SUCCESS);
    }
    if (options.count_devices)
        return flush_and(print_device_count());

    shared_columns = result_blank();
    shared_columns.bug = bug.name;
    result_set_text(&shared_columns, column_called("variant"), variant);
    shared_columns.family = bug.family;
    shared_columns.kind = bug_kind();
    shared_columns.race = bug.signature.race ? bug.signature.race : "";
    shared_columns.settings = all_settings();
    current_case = (int)options.first_case;
    keep_results_apart();
    attach_instruments();
    start_platform(&shared_columns);
    for (; current_case <= options.last_case; current_case++)
        run_case();
    return flush_and(any_wrong ? EXIT_WRONG_ROWS : EXIT_SUCCESS);
}
