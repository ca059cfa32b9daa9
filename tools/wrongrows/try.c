#include "command.h"
#include "wrongrows/reports/details.h"
#include "wrongrows/reports/layouts.h"
#include "wrongrows/run/attempt.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

struct try_options {
    struct strings arguments;
    struct run_options run;
    const char *csv;
    enum format format;
};

static struct try_options read_options(int argc, char **argv)
{
    struct try_options options = {.run = default_run_options()};
    struct option_rule rules[] = {
        TRIAL_COUNT_RULES(options.run.trials),
        SET_RULE(options.run.trials),
        INSTRUMENT_RULES(options.run.trials),
        MACHINE_RULES(options.run),
        STRICT_RULE(options.run),
        {"attempt", "ID", "which of the attempts that were built (the latest)",
         .text = &options.run.attempt},
        LABEL_RULE(options.run),
        CSV_RULE(options),
        FORMAT_RULE(options),
    };
    options.arguments = command_parse(&try_command, argc, argv, RULES(rules)).own;
    settle_run_options(&options.run, NULL);
    const struct named_path paths[] = {{"--csv", options.csv, OUTPUT_FILE},
                                       {"--dot", options.run.trials.dot, OUTPUT_FOLDER}};
    require_outputs(paths, LENGTH(paths));
    return options;
}

static bool is_other_error(const struct result *result)
{
    return !is_attempt(result) && is_error(result);
}

static const char *what_it_passed(const struct attempt *attempt)
{
    if (!attempt->model_ran)
        return "is clean on the GPU. The CPU model cannot run this bug, so no other order was "
               "tried.";
    return text_of("is clean %son the CPU model under late, in-order, replays and %d random "
                   "schedules, where the audit finds no error.%s",
                   attempt->gpu_ran ? "on the GPU, and " : "", SEEDS,
                   attempt->gpu_ran ? "" : " No GPU was tried.");
}

static void print_conclusion(struct page *page, const struct attempt *attempt)
{
    if (attempt->failure) {
        page_paragraph(page, BAD,
                       text_of("The attempt FAILED. %s. To see it again:", attempt->failure));
        page_command(page, attempt->repeat);
    } else if (attempt->doubt) {
        page_paragraph(page, DOUBTFUL, text_of("The attempt is unproven: %s.", attempt->doubt));
    } else {
        page_paragraph(
            page, GOOD,
            text_of("The attempt passed. It needs its graph, and %s", what_it_passed(attempt)));
        if (attempt->back_to_back)
            page_paragraph(page, DOUBTFUL,
                           text_of("It relies on the wait that ends each trial, so do not copy it "
                                   "into a loop that has none. With two steps back to back, %s.",
                                   attempt->back_to_back));
        else if (attempt->unaudited)
            page_paragraph(page, DOUBTFUL,
                           text_of("It may rely on the wait that ends each trial. Two steps back "
                                   "to back could not be audited: %s.",
                                   attempt->unaudited));
    }
}

/* attempt/BUG links to attempt/BUG.ID. It is read once, since the next `make try` moves it. */
static const char *latest_attempt(const char *bug)
{
    char *target = allocate(PATH_MAX, 1);
    if (readlink(program_path(BACKEND_MODEL, VARIANT_ATTEMPT, bug), target, PATH_MAX - 1) < 0)
        return NULL;
    const char *dot = strrchr(target, '.');
    return dot ? dot + 1 : NULL;
}

static int try(int argc, char **argv)
{
    struct try_options options = read_options(argc, argv);
    if (options.run.trials.replays == 0)
        die("try needs replays: a fix that is never replayed is not tested");
    const struct entry bug = catalogue_find(options.arguments.items[0], &options.run);
    if (!options.run.attempt)
        options.run.attempt = latest_attempt(bug.name);
    const struct attempt attempt = judge_attempt(bug, &options.run);
    const char *unsaved = results_save(attempt.results, options.csv);

    const struct runs runs = runs_of(attempt.results);
    struct page page = page_for(options.format);
    page_paragraph(&page, PLAIN, fallback_notice(attempt.no_gpu));
    table_by_gpu(&page, runs);
    report_details(&page, runs);
    print_conclusion(&page, &attempt);
    if (unsaved)
        die("%s", unsaved);
    if (any_result(attempt.results, is_other_error))
        die("the buggy variant ended in an error, so there is nothing to hold the attempt against");
    return attempt.failure || attempt.doubt ? EXIT_WRONG : EXIT_CLEAN;
}

const struct command try_command = {
    .name = "try",
    .arguments = "BUG",
    .summary = "judge your own fix; `make try` builds it and calls this",
    .min_arguments = 1,
    .max_arguments = 1,
    .help =
        "Judges the step that `make try` built. It passes, with exit code 0, only if it needs its\n"
        "graph and is clean on the GPU, if there is one, and under every schedule of the CPU "
        "model,\nand if the audit finds no error in it there.\n"
        "\n"
        "  make try BUG=in-place-gather STEP=my_step.cu\n"
        "  make try BUG=in-place-gather STEP=my_step.cu ARGS='--label second --csv second.csv'\n",
    .run = try,
};
