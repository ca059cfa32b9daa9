#include "command.h"
#include "wrongrows/reports/export.h"
#include "wrongrows/run/execute.h"

static struct run_options options = {.trials = DEFAULT_TRIALS};
static enum format format;

static const struct option_rule rules[] = {
    ANY_FORMAT_RULE(format), SCHEDULE_RULES(options.trials),
    MACHINE_RULES(options),  LABEL_RULE(options),
    CSV_RULE(options),       DRIVER_RULE(options.required_driver),
};

static struct cell verdict_on(const struct result *promise)
{
    if (is_ok(promise))
        return went_wrong(promise) ? (struct cell){"BROKEN", BAD} : (struct cell){"kept", GOOD};
    return (struct cell){status_names[promise->status], is_error(promise) ? BAD : DOUBTFUL};
}

static void print_promises(struct page *page, const struct run *run)
{
    struct grid grid = grid_with("Promise|Verdict|Broken in|Changes");
    for (size_t i = 0; i < run->outcomes.count; i++) {
        const struct result *promise = run->outcomes.items[i].first;
        const struct cell verdict = verdict_on(promise);
        grid_row(&grid, PLAIN, promise->case_name);
        grid_cell(&grid, verdict.style, verdict.text);
        grid_cell(&grid, PLAIN,
                  is_ok(promise) ? text_of("%ld/%ld", promise->replay_wrong, promise->replay_trials)
                                 : "-");
        grid_cell(&grid, PLAIN,
                  is_error(promise) || went_wrong(promise) ? ""
                  : is_ok(promise)                         ? promise->explanation
                                                           : promise->note);
    }
    page_grid(page, &grid);
}

/* Says what broke and what the first error was, and counts the verdicts. */
static void print_findings(struct page *page, const struct run *run)
{
    long kept = 0, broken = 0, skipped = 0, errors = 0;
    for (size_t i = 0; i < run->outcomes.count; i++) {
        const struct result *promise = run->outcomes.items[i].first;
        if (went_wrong(promise)) {
            broken++;
            page_paragraph(page, BAD, text_of("BROKEN: %s", promise->case_name));
            page_items(page, split(promise->explanation, '\n'));
        } else if (is_ok(promise)) {
            kept++;
        } else if (!is_error(promise)) {
            skipped++;
        } else if (!errors++) {
            page_paragraph(page, BAD,
                           text_of("Stopped at \"%s\": %s", promise->case_name, promise->note));
        }
    }
    page_paragraph(page, PLAIN,
                   text_of("%s: %ld kept, %ld broken, %ld skipped%s.",
                           counted((long)run->outcomes.count, "promise"), kept, broken, skipped,
                           errors ? text_of(", %ld not tried to the end", errors) : ""));
}

static const char *heading_of(const struct result *first)
{
    if (on_model(first))
        return text_of("CPU model, schedule %s. This says nothing of any driver.", first->schedule);
    return text_of("%s, device %ld, driver %s", machine_name(first), first->device,
                   *first->driver ? first->driver : "unknown");
}

static int survey(struct arguments arguments)
{
    (void)arguments;
    settle_run_options(&options);
    struct entry program = describe_entry(&(struct entry){.name = SURVEY}, &options);
    if (program.fault)
        die("cannot survey: %s", program.fault);
    const struct bugs bugs = {&program, 1};
    struct execution execution = {0};
    if (options.backend == BACKEND_MODEL)
        execution.results = execute_on_model(bugs, RUN_BUGGY, &options);
    else
        execution = execute_on_gpu(bugs, RUN_BUGGY, &options);
    if (execution.no_gpu)
        die("survey tests a GPU's driver: %s. To see how it works, add --backend model",
            execution.no_gpu);
    /* Saved first, so that a closed pipe cannot cost the measurement. */
    const char *unsaved = results_save(execution.results, options.csv);

    const struct runs runs = runs_of(execution.results);
    struct page page = page_for(format);
    for (size_t i = 0; i < runs.count && !exporter_for(format); i++) {
        page_paragraph(&page, HEADING, heading_of(runs.items[i].first));
        print_promises(&page, &runs.items[i]);
        print_findings(&page, &runs.items[i]);
    }
    const struct conclusion conclusion = {.command = "survey",
                                          .format = format,
                                          .required_driver = options.required_driver,
                                          .also_fails = AFFECTED,
                                          .unsaved = unsaved};
    return conclude_runs(&page, runs, conclusion);
}

const struct command survey_command = {
    .name = "survey",
    .arguments = "",
    .summary = "test that the driver keeps the graph API's documented promises",
    .help =
        "Changes, disables and relaunches graphs in a fixed list of ways. A changed graph must\n"
        "give what a fresh one gives, unless the driver refused the change. It needs a GPU, and\n"
        "takes the CPU model only when told to. Exits with 1 if a promise is BROKEN, and with 2\n"
        "on an error.\n"
        "\n"
        "  wrongrows survey\n"
        "  wrongrows survey --device all --csv new-driver.csv\n",
    .rules = RULES(rules),
    .run = survey,
};
