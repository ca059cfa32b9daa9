#include "wrongrows/reports/sweep.h"
#include "command.h"
#include "wrongrows/results/results_reader.h"
#include "wrongrows/run/execute.h"

#include <string.h>

static struct run_options options = {.trials = DEFAULT_TRIALS};
static const char *plot, *from;
static enum format format;

static const struct option_rule rules[] = {
    TRIAL_COUNT_RULES(options.trials),
    SET_RULE(options.trials),
    SCHEDULE_RULES(options.trials),
    MACHINE_RULES(options),
    LABEL_RULE(options),
    CSV_RULE(options),
    {"plot", "FILE.svg|png", "draw the rates with gnuplot", .text = &plot, .path = OUTPUT_FILE},
    FROM_RULE(from),
    FORMAT_RULE(format),
};

enum { MAX_VALUES = 200 };

/* Runs each value in turn, once every one of them has been checked. */
static struct execution measure(const char *name, const char *key, const char *list)
{
    const struct strings values = split(list, strchr(list, '/') ? '/' : ',');
    if (!values.count || values.count > MAX_VALUES)
        die("a sweep takes 1 to %d values, as in %s=1,2,4", MAX_VALUES, key);
    if (options.device == ALL_DEVICES)
        die("a sweep runs on one GPU; give --device a number");
    APPEND(options.trials.settings, "");
    struct entry *bugs = allocate(values.count, sizeof *bugs);
    for (size_t i = 0; i < values.count; i++) {
        options.trials.settings.items[options.trials.settings.count - 1] =
            text_of("%s=%s", key, values.items[i]);
        bugs[i] = catalogue_find(name, &options);
    }
    return execute((struct bugs){bugs, values.count}, RUN_BUGGY, &options);
}

static struct execution obtain(struct strings arguments, const char **key)
{
    const char *last = arguments.items[arguments.count - 1], *equals = strchr(last, '=');
    if (from ? arguments.count != 1 || equals : arguments.count != 2 || !equals)
        die("usage: wrongrows sweep BUG KEY=V1,V2,... or wrongrows sweep --from FILE.csv KEY");
    *key = text_copy(last, strcspn(last, "="));
    if (equals)
        return measure(arguments.items[0], *key, equals + 1);
    if (options.csv || options.trials.settings.count || options.label)
        die("--from runs nothing, so it takes no --csv, --set or --label");
    return (struct execution){.results = results_load(from)};
}

static int sweep(struct arguments arguments)
{
    settle_run_options(&options);
    if (plot)
        plot_require_format(plot);
    const char *key;
    const struct execution execution = obtain(arguments.own, &key);
    const char *unsaved = results_save(execution.results, options.csv);

    const struct sweep rates = sweep_of(execution.results, key);
    struct page page = page_for(format);
    page_paragraph(&page, PLAIN, fallback_notice(execution.no_gpu));
    sweep_print(&page, &rates);
    if (unsaved)
        complain(unsaved);
    if (!any_result(rates.results, is_ok))
        die("nothing was measured");
    const char *undrawn = plot ? plot_sweep(&rates, plot) : NULL;
    if (undrawn)
        die("%s", undrawn);
    return unsaved || any_result(rates.results, is_error) ? EXIT_ERROR : EXIT_CLEAN;
}

const struct command sweep_command = {
    .name = "sweep",
    .arguments = "BUG KEY=V1,V2,...",
    .summary = "failure rate against a setting, as a table or a plot",
    .min_arguments = 1,
    .max_arguments = 2,
    .help =
        "Runs the buggy variant with each value of a setting, and gives the failure rates of\n"
        "direct calls and replays. If the values have commas in them, separate them with /.\n"
        "\n"
        "  wrongrows sweep in-place-gather columns=64,1024,16384 --csv sweep.csv --plot sweep.svg\n"
        "  wrongrows sweep in-place-gather lengths=3,3,3,3/1,7,2,2\n"
        "  wrongrows sweep --from sweep.csv columns --plot sweep.png\n",
    .rules = RULES(rules),
    .run = sweep,
};
