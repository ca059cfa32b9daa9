#include "wrongrows/reports/sweep.h"
#include "command.h"
#include "wrongrows/results/results_reader.h"
#include "wrongrows/run/execute.h"

#include <string.h>

struct sweep_options {
    struct strings arguments;
    struct run_options run;
    const char *csv, *plot, *from;
    enum format format;
};

static struct sweep_options read_options(int argc, char **argv)
{
    struct sweep_options options = {.run = default_run_options()};
    struct option_rule rules[] = {
        TRIAL_COUNT_RULES(options.run.trials),
        SET_RULE(options.run.trials),
        SCHEDULE_RULES(options.run.trials),
        MACHINE_RULES(options.run),
        LABEL_RULE(options.run),
        CSV_RULE(options),
        {"plot", "FILE.svg|png", "draw the rates with gnuplot", .text = &options.plot,
         .path = OUTPUT_FILE},
        FROM_RULE(options),
        FORMAT_RULE(options),
    };
    options.arguments = command_parse(&sweep_command, argc, argv, RULES(rules)).own;
    settle_run_options(&options.run, NULL);
    return options;
}

enum { MAX_VALUES = 200 };

/* Runs each value in turn, once every one of them has been checked. */
static struct execution measure(const char *name, const char *key, const char *list,
                                struct run_options options)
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

static struct execution obtain(const struct sweep_options *options, const char **key)
{
    const struct strings arguments = options->arguments;
    const char *last = arguments.items[arguments.count - 1], *equals = strchr(last, '=');
    if (options->from ? arguments.count != 1 || equals : arguments.count != 2 || !equals)
        die("usage: wrongrows sweep BUG KEY=V1,V2,... or wrongrows sweep --from FILE.csv KEY");
    *key = text_copy(last, strcspn(last, "="));
    if (options->from && (options->csv || options->run.trials.settings.count || options->run.label))
        die("--from runs nothing, so it takes no --csv, --set or --label");
    if (!options->from)
        return measure(arguments.items[0], *key, equals + 1, options->run);
    return (struct execution){.results = results_load(options->from)};
}

static int sweep(int argc, char **argv)
{
    const struct sweep_options options = read_options(argc, argv);
    if (options.plot)
        plot_require_format(options.plot);
    const char *key;
    const struct execution execution = obtain(&options, &key);
    const char *unsaved = results_save(execution.results, options.csv);

    const struct sweep rates = sweep_of(execution.results, key);
    struct page page = page_for(options.format);
    page_paragraph(&page, PLAIN, fallback_notice(execution.no_gpu));
    sweep_print(&page, &rates);
    if (unsaved)
        complain(unsaved);
    if (!any_result(rates.results, is_ok))
        die("nothing was measured");
    const char *undrawn = options.plot ? plot_sweep(&rates, options.plot) : NULL;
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
        "Runs the buggy variant with each value of a setting, and gives the failure rates of "
        "direct\n"
        "calls and replays. Values that hold commas are separated by / instead.\n"
        "\n"
        "  wrongrows sweep in-place-gather columns=64,1024,16384 --csv sweep.csv --plot sweep.svg\n"
        "  wrongrows sweep in-place-gather lengths=3,3,3,3/1,7,2,2\n"
        "  wrongrows sweep --from sweep.csv columns --plot sweep.png\n",
    .run = sweep,
};
