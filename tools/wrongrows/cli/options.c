#include "options.h"

#include "base/parse.h"
#include "base/result.h"
#include "command.h"
#include "system/files.h"
#include "wrongrows/reports/driver.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_LABEL = 200, MAX_TIMEOUT = 100000000 };

/* Where the rules put the values. The loose ones need a second look to become options. */
static struct options given;
static const char *device = "0", *timeout, *by = "gpu", *format = "text";
static bool help;

static const struct option_rule own_rules[] = {
    {"backend", "auto|gpu|model", "where to run; auto takes the GPU if it can (auto)",
     .choice = &given.backend},
    {"device", "N|all", "which GPU (0)", .text = &device},
    {"timeout", "SECONDS", "limit each program's whole run (else: 60 s without progress)",
     .text = &timeout},
    {"strict", NULL, "never fall back to the model; exit 1 if a case is inconclusive",
     .flag = &given.strict},
    {"audit", NULL, "also audit each program, against its own direct calls", .flag = &given.audit},
    {"reorder", NULL, "run each graph as one chain, in every order, and keep the worst",
     .flag = &given.reorder},
    {"attempt", "ID", "which of the attempts that were built (the latest)", .text = &given.attempt},
    {"define", "NAME[=VALUE]", "define a macro; may be repeated", .list = &given.defines,
     .letter = 'D'},
    {"include", "DIR", "look for headers there; may be repeated", .list = &given.include_folders,
     .letter = 'I'},
    {"launches", "N", "how many launches of each graph to look at (3)", .number = &given.launches,
     .min = 1, .max = MAX_TRIALS},
    {"skip", "N", "how many launches of each graph to let by first (0)", .number = &given.skip,
     .max = MAX_TRIALS},
    {"against", "FILE", "a recording of the same program with graphs off, to find frozen values",
     .text = &given.against},
    {"ignore", "FILE", "findings that are known, by kind and name", .text = &given.ignore},
    {"order", "N", "run only this order, counted from 1", .number = &given.order, .min = 1,
     .max = INT32_MAX},
    {"finding", "N", "which of the audit's findings, counted from 1", .number = &given.finding,
     .min = 1, .max = INT32_MAX},
    {"graph", "N", "which graph, counted from 1", .number = &given.graph, .min = 1,
     .max = INT32_MAX},
    {"standalone", "N", "which of the bug's standalone files, if it has several (1)",
     .number = &given.standalone, .min = 1, .max = INT32_MAX},
    {"label", "TEXT", "name this run in its results", .text = &given.label, .may_be_empty = true},
    {"csv", "FILE", "save the results", .text = &given.csv},
    {"plot", "FILE.svg|png", "draw the rates with gnuplot", .text = &given.plot},
    {"json", "FILE", "save the findings, and what was and was not seen", .text = &given.json},
    {"draw", "FILE.svg|png|pdf|dot", "draw the operations, their order and the conflicts",
     .text = &given.draw},
    {"record", "FILE", "save the recording", .text = &given.record},
    {"from", "FILE", "take what an earlier run saved, and run nothing", .text = &given.from},
    {"by", "gpu|tree", "a column for each GPU, or a row for each label and variant (gpu)",
     .choice = &by},
    {"verdicts", NULL, "show each case's verdict in place of its counts", .flag = &given.verdicts},
    {"all", NULL, "leave nothing out to fit the screen", .flag = &given.all},
    {"require-driver", "VERSION[+]", "exit 1 for a GPU on another driver; + allows a newer one",
     .text = &given.required_driver},
    {"format", "text|markdown", "how to print (text)", .choice = &format},
    {"fix", NULL, "add the fix, as a diff", .flag = &given.fix},
    {"pytorch", NULL, "print the bug's PyTorch twin, and nothing else", .flag = &given.pytorch},
    {"output", "DIR", "the folder to write to", .text = &given.output, .letter = 'o'},
    {"force", NULL, "overwrite files that exist", .flag = &given.force},
    {"help", NULL, "show this help", .flag = &help, .letter = 'h'},
};

/* A command that lists "any-format" takes this in place of the "format" above. */
static const struct option_rule any_format = {"format", "text|markdown|json|junit",
                                              "how to print (text)", .choice = &format};

static struct option_rules rules_of(const struct command *command)
{
    struct option_rules all = {0}, accepted = {0};
    add_trial_rules(&all, &given.trials);
    add_option_rules(&all, own_rules, LENGTH(own_rules));
    if (is_one_of("any-format", command->options))
        APPEND(accepted, any_format);
    for (size_t i = 0; i < all.count; i++)
        if (same(all.items[i].name, "help") || is_one_of(all.items[i].name, command->options))
            APPEND(accepted, all.items[i]);
    return accepted;
}

static double seconds(const char *value)
{
    char *end;
    const double parsed = strtod(value, &end);
    if (*end || !(parsed > 0 && parsed <= MAX_TIMEOUT))
        die("--timeout takes seconds, above 0 and at most %d, not \"%s\"", MAX_TIMEOUT, value);
    return parsed;
}

static void take_loose_values(struct options *options)
{
    options->device = ALL_DEVICES;
    if (!same(device, "all") && !parse_number(device, 0, MAX_DEVICE, &options->device))
        die("--device takes a whole number from 0 to %d or all, not \"%s\"", MAX_DEVICE, device);
    options->timeout = timeout ? seconds(timeout) : 0;
    options->by_tree = same(by, "tree");
    options->markdown = same(format, "markdown");
    options->export_format = is_one_of(format, "json junit") ? format : NULL;
}

/* Refuses options that contradict each other, and fills in what one implies for another. */
static void settle(struct options *options)
{
    settle_trial_options(&options->trials);
    if (options->label && strlen(options->label) > MAX_LABEL)
        die("--label takes at most %d bytes", MAX_LABEL);
    if (options->required_driver && !is_requirement(options->required_driver))
        die("--require-driver takes a version such as 580, 580.178.04 or 580.178+, not \"%s\"",
            options->required_driver);
    if (options->required_driver && same(options->backend, "model"))
        die("--require-driver needs a GPU, but the CPU model was asked for");
    if ((options->strict || options->required_driver) && same(options->backend, "auto"))
        options->backend = "gpu";
    if (options->trials.schedule && same(options->backend, "gpu"))
        die("--schedule and --seed steer the CPU model, not a GPU; use --backend model");
    if (options->trials.schedule)
        options->backend = "model";
    if (options->device > 0 && same(options->backend, "model"))
        die("--device %ld chooses a GPU, but the CPU model was asked for", options->device);
}

struct options options_default(void)
{
    return (struct options){
        .trials = default_trial_options(), .backend = "auto", .skip = NO_NUMBER};
}

struct options options_parse(int argc, char **argv, const struct command *command)
{
    const char *name = joined("wrongrows", " ", command->name);
    const char *usage = command->passing == PASSES_NOTHING
                            ? text_of("%s %s [OPTION...]", name, command->arguments)
                            : text_of("%s [OPTION...] %s", name, command->arguments);
    const struct option_rules rules = rules_of(command);
    given = options_default();
    const struct arguments words =
        read_arguments(argc, argv, rules, command->passing == PASSES_AFTER_OPTIONS, name);
    if (help) {
        printf("Usage: %s\n\n%s\nOptions, with their defaults in brackets:\n", usage,
               command->help);
        print_option_help(rules);
        exit(EXIT_CLEAN);
    }
    given.arguments = words.own;
    extend(command->passing == PASSES_NOTHING ? &given.arguments : &given.command, words.passed);
    take_loose_values(&given);
    settle(&given);
    if (given.arguments.count < command->min_arguments ||
        given.arguments.count > command->max_arguments)
        die("usage: %s; see `%s --help`", usage, name);
    return given;
}

void options_require_outputs(const struct options *options)
{
    enum { FIRST_FOLDER = 5, FIRST_INPUT = 7 };
    const struct {
        const char *name, *path;
    } files[] = {
        {"--csv", options->csv},
        {"--plot", options->plot},
        {"--json", options->json},
        {"--draw", options->draw},
        {"--record", options->record},
        [FIRST_FOLDER] = {"--dot", options->trials.dot},
        {"--output", options->output},
        [FIRST_INPUT] = {"--from", options->from},
        {"--against", options->against},
        {"--ignore", options->ignore},
        {"the command", options->command.count ? options->command.items[0] : NULL},
    };
    for (size_t i = 0; i < FIRST_INPUT; i++)
        for (size_t other = i + 1; other < LENGTH(files) && files[i].path; other++)
            if (files[other].path && same_file(files[i].path, files[other].path))
                die("%s and %s are both %s; give each a file of its own", files[i].name,
                    files[other].name, files[i].path);
    for (size_t i = 0; i < FIRST_FOLDER; i++)
        if (files[i].path)
            file_require_writable(files[i].path);
    if (options->trials.dot)
        folder_require(options->trials.dot);
}
