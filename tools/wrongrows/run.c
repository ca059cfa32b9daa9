#include "command.h"
#include "system/files.h"
#include "wrongrows/reports/details.h"
#include "wrongrows/reports/export.h"
#include "wrongrows/reports/grouping.h"
#include "wrongrows/reports/layouts.h"
#include "wrongrows/run/audited.h"
#include "wrongrows/run/execute.h"

struct run_command_options {
    struct strings arguments;
    struct run_options run;
    bool audit, reorder;
    struct trace_options trace;
    const char *csv, *required_driver;
    enum format format;
};

static struct run_command_options read_options(int argc, char **argv)
{
    struct run_command_options options = {.run = default_run_options(), .trace = DEFAULT_TRACE};
    struct option_rule rules[] = {
        ANY_FORMAT_RULE(options),
        TRIAL_COUNT_RULES(options.run.trials),
        SET_RULE(options.run.trials),
        SCHEDULE_RULES(options.run.trials),
        INSTRUMENT_RULES(options.run.trials),
        MACHINE_RULES(options.run),
        STRICT_RULE(options.run),
        {"audit", NULL, "also audit each program, against its own direct calls",
         .flag = &options.audit},
        {"reorder", NULL, "run each graph as one chain, in every order, and keep the worst",
         .flag = &options.reorder},
        TRACE_RULES(options.trace),
        LABEL_RULE(options.run),
        CSV_RULE(options),
        DRIVER_RULE(options),
    };
    options.arguments = command_parse(&run_command, argc, argv, RULES(rules)).own;
    settle_run_options(&options.run, options.required_driver);
    return options;
}

static void check_collector_options(const struct run_command_options *options)
{
    if (!options->audit && (options->trace.launches || options->trace.skip != NO_NUMBER))
        die("--launches and --skip belong to --audit");
    if (!options->audit && !options->reorder)
        return;
    const char *option = options->audit ? "--audit" : "--reorder";
    if (options->run.trials.replays == 0)
        die("%s works on graphs, so it needs replays", option);
    const bool on_gpu =
        options->run.backend == BACKEND_GPU ||
        (options->run.backend == BACKEND_AUTO && gpu_is_present() && file_exists(home_path("gpu")));
    if (on_gpu && why_no_gpu_collector())
        die("%s on a GPU: %s. Or add --backend model", option, why_no_gpu_collector());
}

static void print_tables(struct page *page, struct runs runs, struct strings orders,
                         const struct run_command_options *options)
{
    struct grouping grouping = {0};
    grouping_add(&grouping, runs, "");
    table_by_gpu(page, grouping_columns(&grouping));
    if (options->run.trials.settings.count)
        page_item(page, text_of("Settings changed: %s.", join(options->run.trials.settings, " ")));
    page_items(page, orders);
    report_details(page, runs);
}

static int run(int argc, char **argv)
{
    const struct run_command_options options = read_options(argc, argv);
    check_collector_options(&options);
    struct strings orders = {0};
    const struct bugs bugs = catalogue_choose(options.arguments, &options.run);
    const struct execution execution = options.reorder
                                           ? execute_reordered(bugs, &options.run, &orders)
                                           : execute(bugs, RUN_BUGGY | RUN_FIXED, &options.run);
    /* Saved first, so that a closed pipe cannot cost the measurement. */
    const char *unsaved = results_save(execution.results, options.csv);
    const struct audits audits =
        options.audit ? audit_results(bugs, execution.results, &options.run, options.trace, true)
                      : (struct audits){0};

    const struct runs runs = runs_of(execution.results);
    struct page page = page_for(options.format);
    page_paragraph(&page, PLAIN, fallback_notice(execution.no_gpu));
    if (!exporter_for(options.format))
        print_tables(&page, runs, orders, &options);
    const int audit_status = audit_overview(&page, audits, runs, bugs.count == 1);
    report_summary(&page, runs);
    const struct conclusion conclusion = {.command = "run",
                                          .also_fails = options.run.strict ? INCONCLUSIVE : FAILED,
                                          .format = options.format,
                                          .label = options.run.label,
                                          .required_driver = options.required_driver,
                                          .unsaved = unsaved,
                                          .audit_status = audit_status};
    return conclude_runs(&page, runs, conclusion);
}

const struct command run_command = {
    .name = "run",
    .arguments = "[BUG|FAMILY...]",
    .summary = "run bugs and their fixes, and count the wrong rows",
    .max_arguments = ANY_NUMBER,
    .help =
        "Runs the buggy and the fixed variant of each bug named, or of all, and gives each case a\n"
        "verdict. Exits with 1 if a fix FAILED, and with 2 on an error or if nothing ran.\n"
        "\n"
        "  wrongrows run\n"
        "  wrongrows run in-place-gather --set lengths=3,3,3,3 --explain\n"
        "  wrongrows run incident --direct 33 --replays 0\n"
        "  wrongrows run side-stream-pool-alias --audit\n"
        "  wrongrows run --strict --replays 10000 --csv new-driver.csv\n",
    .run = run,
};
