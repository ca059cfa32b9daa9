#include "command.h"
#include "next_steps.h"
#include "system/files.h"
#include "wrongrows/reports/details.h"
#include "wrongrows/reports/export.h"
#include "wrongrows/reports/grouping.h"
#include "wrongrows/reports/layouts.h"
#include "wrongrows/run/audited.h"
#include "wrongrows/run/execute.h"

static struct run_options options = {.trials = DEFAULT_TRIALS};
static struct trace_options trace = {.skip = NO_NUMBER};
static bool audit, reorder, details;
static enum format format;

static const struct option_rule rules[] = {
    ANY_FORMAT_RULE(format),
    {"details", NULL, "add each case's counts, verdict and notes, as when bugs are named",
     .flag = &details},
    TRIAL_COUNT_RULES(options.trials),
    SET_RULE(options.trials),
    SCHEDULE_RULES(options.trials),
    INSTRUMENT_RULES(options.trials),
    MACHINE_RULES(options),
    STRICT_RULE(options),
    {"audit", NULL, "also audit each program, and compare it with its own direct calls",
     .flag = &audit},
    {"reorder", NULL, "run each graph as one chain, in every order, and keep the worst",
     .flag = &reorder},
    TRACE_RULES(trace),
    LABEL_RULE(options),
    CSV_RULE(options),
    DRIVER_RULE(options.required_driver),
};

static void check_collector_options(void)
{
    if (!audit && (trace.launches || trace.skip != NO_NUMBER))
        die("--launches and --skip belong to --audit");
    if (!audit && !reorder)
        return;
    const char *option = audit ? "--audit" : "--reorder";
    if (options.trials.replays == 0)
        die("%s works on graphs, so it needs replays", option);
    const bool on_gpu =
        options.backend == BACKEND_GPU ||
        (options.backend == BACKEND_AUTO && gpu_is_present() && file_exists(home_path("gpu")));
    if (on_gpu && why_no_gpu_collector())
        die("%s on a GPU: %s. Or add --backend model", option, why_no_gpu_collector());
}

static void print_tables(struct page *page, struct runs runs, struct strings orders,
                         enum verbosity verbosity)
{
    struct grouping grouping = {0};
    grouping_add(&grouping, runs, "");
    if (verbosity == IN_FULL)
        table_by_gpu(page, grouping_columns(&grouping));
    else
        table_in_brief(page, grouping_columns(&grouping));
    if (options.trials.settings.count)
        page_item(page, text_of("Settings changed: %s.", join(options.trials.settings, " ")));
    page_items(page, orders);
    report_details(page, runs, verbosity);
}

/* The first bug that has a case with this verdict, or NULL. */
static const char *bug_with(struct runs runs, enum verdict verdict)
{
    for (const struct run *each = runs.items; each < runs.items + runs.count; each++)
        for (size_t i = 0; i < each->outcomes.count; i++)
            if (verdict_of(each->outcomes.items[i]) == verdict)
                return each->outcomes.items[i].first->bug;
    return NULL;
}

static void print_next_steps(struct page *page, struct runs runs)
{
    const char *failed = bug_with(runs, FAILED), *verified = bug_with(runs, VERIFIED);
    struct next_steps steps = {0};
    if (failed)
        add_next_step(&steps, text_of("run %s --explain", failed), "see what its fix got wrong");
    add_next_step(&steps, "run --details", "see each case's counts and verdict");
    if (verified)
        add_next_step(&steps, text_of("show %s --fix", verified), "read a bug and its fix");
    add_next_step(&steps, "learn", "fix the bugs yourself, with hints");
    add_next_step(&steps, "audit -- python serve.py", "look for such bugs in your own program");
    page_next_steps(page, steps);
}

static int run(struct arguments arguments)
{
    settle_run_options(&options);
    check_collector_options();
    struct strings orders = {0};
    const struct bugs bugs = catalogue_choose(arguments.own, &options);
    const struct execution execution = reorder ? execute_reordered(bugs, &options, &orders)
                                               : execute(bugs, RUN_BUGGY | RUN_FIXED, &options);
    /* Saved first, so that a closed pipe cannot cost the measurement. */
    const char *unsaved = results_save(execution.results, options.csv);
    const struct audits audits =
        audit ? audit_results(bugs, execution.results, &options, trace, true) : (struct audits){0};

    const struct runs runs = runs_of(execution.results);
    struct page page = page_for(format);
    page_paragraph(&page, PLAIN, fallback_notice(execution.no_gpu));
    const enum verbosity verbosity = details || arguments.own.count ? IN_FULL : IN_BRIEF;
    if (!exporter_for(format))
        print_tables(&page, runs, orders, verbosity);
    const int audit_status = audit_overview(&page, audits, runs, bugs.count == 1);
    /* Whoever verifies a platform needs to know how strong the evidence is. */
    report_summary(&page, runs, options.strict || exporter_for(format) ? IN_FULL : verbosity);
    const struct conclusion conclusion = {.command = "run",
                                          .format = format,
                                          .required_driver = options.required_driver,
                                          .also_fails = options.strict ? INCONCLUSIVE : FAILED,
                                          .unsaved = unsaved,
                                          .audit_status = audit_status};
    const int status = conclude_runs(&page, runs, conclusion);
    if (verbosity == IN_BRIEF && format == FORMAT_TEXT && status != EXIT_ERROR)
        print_next_steps(&page, runs);
    return status;
}

const struct command run_command = {
    .name = "run",
    .arguments = "[BUG|FAMILY...]",
    .summary = "run bugs and their fixes, and count the wrong rows",
    .max_arguments = ANY_NUMBER,
    .help =
        "Runs the buggy and the fixed variant of each bug named, or of all, and gives each case a\n"
        "verdict. With no name, it prints one short table. Exits with 1 if a fix FAILED, and\n"
        "with 2 on an error or if nothing ran.\n"
        "\n"
        "  wrongrows run\n"
        "  wrongrows run in-place-gather --set lengths=3,3,3,3 --explain\n"
        "  wrongrows run incident --direct 33 --replays 0\n"
        "  wrongrows run side-stream-pool-alias --audit\n"
        "  wrongrows run --strict --replays 10000 --csv new-driver.csv\n",
    .rules = RULES(rules),
    .run = run,
};
