#include "output.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/text.h"
#include "program_options.h"

static FILE *records;

void keep_results_apart(void)
{
    if (!options.csv)
        return;
    records = fdopen(dup(STDOUT_FILENO), "w");
    if (!records || dup2(STDERR_FILENO, STDOUT_FILENO) < 0)
        die("cannot write to standard output: %s", strerror(errno));
}

FILE *results_output(void)
{
    return records ? records : stdout;
}

static const char *first_wrong_rows(const struct tally *tally)
{
    static char list[MAX_ROWS * sizeof " 65535"];
    size_t length = 0;
    for (int row = 0; row < MAX_ROWS; row++)
        if (tally->first_wrong_rows[row])
            length += (size_t)snprintf(list + length, sizeof list - length, " %d", row);
    return length ? text_of("%s", list + 1) : "";
}

void record_tally(struct result *result, const struct tally *tally)
{
    result->status = STATUS_OK;
    result->direct_trials = tally->trials[0];
    result->direct_wrong = tally->wrong_trials[0];
    result->replay_trials = tally->trials[1];
    result->replay_wrong = tally->wrong_trials[1];
    result->wrong_rows = tally->wrong_rows;
    result->wrong_padding_rows = tally->wrong_padding_rows;
    result->first_wrong_trial = tally->first_wrong_trial ? tally->first_wrong_trial : NO_NUMBER;
    result->check = text_of("%s", describe_check(tally));
    result->rows = first_wrong_rows(tally);
}

static void print_heading(const struct result *result)
{
    printf("%s (%s)", result->bug, variant_names[result->variant]);
    if (*result->schedule)
        printf(" on the %s, schedule %s", result->gpu, result->schedule);
    else if (*result->driver)
        printf(" on %s (SM%ld), driver %s", result->gpu, result->sm, result->driver);
    putchar('\n');
}

static void print_text(const struct result *result)
{
    printf("%s: ", result->case_name);
    if (result->status != STATUS_OK) {
        printf("%s: %s\n", status_names[result->status], result->note);
        return;
    }
    printf("wrong valid rows in %ld/%ld direct calls and %ld/%ld replays\n", result->direct_wrong,
           result->direct_trials, result->replay_wrong, result->replay_trials);
    if (result->first_wrong_trial != NO_NUMBER)
        printf("  %ld valid and %ld padding rows in all; first in trial %ld: %s\n",
               result->wrong_rows, result->wrong_padding_rows, result->first_wrong_trial,
               result->rows);
    if (!same(result->check, "exact"))
        printf("  check: %s\n", result->check);
    if (*result->explanation)
        printf("%s\n", result->explanation);
    if (*result->canary)
        printf("  canary: %s\n", result->canary);
    if (*result->differential)
        printf("  differential: %s\n", result->differential);
}

void print_result(const struct result *result)
{
    static bool started;
    if (options.csv) {
        if (!started)
            result_write_header(results_output());
        result_write(results_output(), *result);
    } else {
        if (!started)
            print_heading(result);
        print_text(result);
    }
    started = true;
    fflush(results_output());
}

void count_progress(long total)
{
    static long done;
    static double last;
    if (!options.progress)
        return;
    done++;
    struct timespec clock;
    clock_gettime(CLOCK_MONOTONIC, &clock);
    const double now = (double)clock.tv_sec + (double)clock.tv_nsec * 1e-9;
    if (now - last < 0.2)
        return;
    last = now;
    fprintf(stderr, "\nprogress %ld %ld\n", done, total); /* a step may have left a line open */
}
