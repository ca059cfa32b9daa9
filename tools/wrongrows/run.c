#include "audit/reorder/chains.h"
#include "system/files.h"
#include "wrongrows/cli/command.h"
#include "wrongrows/reports/details.h"
#include "wrongrows/reports/grouping.h"
#include "wrongrows/reports/layouts.h"
#include "wrongrows/reports/sign_off.h"
#include "wrongrows/run/execute.h"
#include "wrongrows/run/overview.h"

static void check_watching(const struct options *options)
{
    if (!options->audit && (options->launches || options->skip != NO_NUMBER))
        die("--launches and --skip belong to --audit");
    if (!options->audit && !options->reorder)
        return;
    const char *option = options->audit ? "--audit" : "--reorder";
    if (options->trials.replays == 0)
        die("%s looks at graphs, so it needs replays", option);
    const bool on_gpu =
        same(options->backend, "gpu") ||
        (same(options->backend, "auto") && gpu_is_present() && file_exists(home_path("gpu")));
    if (on_gpu && why_no_gpu_collector())
        die("%s on a GPU: %s. Or add --backend model", option, why_no_gpu_collector());
}

static void print_tables(struct page *page, struct runs runs, struct strings orders,
                         const struct options *options)
{
    struct grouping grouping = {0};
    grouping_add(&grouping, runs, "");
    table_by_gpu(page, grouping_columns(&grouping));
    if (options->trials.settings.count)
        page_item(page, text_of("Settings changed: %s.", join(options->trials.settings, " ")));
    page_items(page, orders);
    report_details(page, runs);
}

static int run(const struct options *options)
{
    check_watching(options);
    struct strings orders = {0};
    const struct bugs bugs = catalogue_choose(options->arguments, options);
    const struct execution execution = options->reorder ? execute_reordered(bugs, options, &orders)
                                                        : execute(bugs, "buggy fixed", options);
    /* Saved first, so that a closed pipe cannot cost the measurement. */
    const char *unsaved = results_save(execution.results, options->csv);
    const struct audits audits =
        options->audit ? audit_results(bugs, execution.results, options, true) : (struct audits){0};

    const struct runs runs = runs_of(execution.results);
    struct page page = page_for(options);
    page_paragraph(&page, PLAIN, fallback_notice(execution.no_gpu));
    if (!options->export_format)
        print_tables(&page, runs, orders, options);
    const int audit_status = audit_overview(&page, audits, runs, bugs.count == 1);
    report_summary(&page, runs);
    const struct terms terms = {.command = "run",
                                .also_fails = options->strict ? INCONCLUSIVE : FAILED,
                                .unsaved = unsaved,
                                .audit_status = audit_status};
    return sign_off(&page, runs, terms, options);
}

const struct command run_command = {
    .name = "run",
    .arguments = "[BUG|FAMILY...]",
    .summary = "run bugs and their fixes, and count the wrong rows",
    .max_arguments = ANY_NUMBER,
    .options =
        RUNNING_OPTIONS "schedule seed strict explain canary differential dot any-format label "
                        "csv require-driver audit launches skip reorder",
    .help =
        "Runs the buggy and the fixed variant of each bug named, or of all, and gives each case a\n"
        "verdict. Exits with 1 if a fix FAILED, and with 2 on an error or if nothing ran.\n"
        "\n"
        "  wrongrows run\n"
        "  wrongrows run in-place-gather --set lengths=3,3,3,3 --explain\n"
        "  wrongrows run incident --direct 33 --replays 0\n"
        "  wrongrows run side-stream-pool-alias --audit\n"
        "  wrongrows run --strict --replays 10000 --csv new-driver.csv\n",
    .main = run,
};
