#include "command.h"

#include "system/files.h"
#include "system/named_files.h"
#include "wrongrows/reports/driver.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_TIMEOUT = 100000000 };

/* clang-format off */
const struct command *const commands[] = {
    &list_command,
    &show_command,
    &run_command,
    &table_command,
    &compare_command,
    &sweep_command,
    &learn_command,
    &try_command,
    &bundle_command,
    &model_command,
    &audit_command,
    &reorder_command,
    &survey_command,
    &doctor_command,
    &completion_command,
    &manual_command,
    NULL,
};
/* clang-format on */

const struct command *command_named(const char *name)
{
    const struct command *const *command = commands;
    while (*command && !same((*command)->name, name))
        command++;
    return *command;
}

const char *command_usage(const struct command *command)
{
    const char *options = command->rules.count ? "[OPTION...]" : "";
    const char *rest = command->passing == PASSES_NOTHING
                           ? joined(command->arguments, " ", options)
                           : joined(options, " ", command->arguments);
    return joined(text_of("wrongrows %s", command->name), " ", rest);
}

static void require_unnamed(const char *option, const char *path, struct strings command,
                            const char *whose)
{
    if (command_names(command, path))
        die("%s would replace %s, which %s names; give it a file of its own", option, path, whose);
}

static void require_outputs(struct option_rules rules, struct arguments arguments,
                            enum passing passing)
{
    struct strings names = {0}, paths = {0};
    size_t counts[INPUT_FILE + 1] = {0}; /* of the paths with that use or an earlier one */
    for (enum path_use use = OUTPUT_FILE; use <= INPUT_FILE; counts[use++] = paths.count)
        for (size_t i = 0; i < rules.count; i++)
            if (rules.items[i].path == use && *rules.items[i].text) {
                APPEND(names, text_of("--%s", rules.items[i].name));
                APPEND(paths, *rules.items[i].text);
            }
    for (size_t i = 0; i < counts[OUTPUT_FILE]; i++) {
        if (passing != PASSES_NOTHING)
            require_unnamed(names.items[i], paths.items[i], arguments.passed, "the command");
        for (size_t j = 0; j < arguments.own.count; j++)
            if (file_exists(paths.items[i]) && same_file(paths.items[i], arguments.own.items[j]))
                die("%s would replace the argument %s; give it a file of its own", names.items[i],
                    arguments.own.items[j]);
        for (const struct option_rule *rule = rules.items; rule < rules.items + rules.count; rule++)
            if (rule->path == SHELL_COMMAND && *rule->text)
                require_unnamed(names.items[i], paths.items[i], STRINGS(*rule->text),
                                text_of("--%s", rule->name));
    }
    for (size_t a = 0; a < counts[OUTPUT_FOLDER]; a++)
        for (size_t b = a + 1; b < paths.count; b++)
            if (same_file(paths.items[a], paths.items[b]))
                die("%s and %s are both %s; give each a file of its own", names.items[a],
                    names.items[b], paths.items[a]);
    for (size_t i = 0; i < counts[OUTPUT_FILE]; i++)
        file_require_writable(paths.items[i]);
}

struct arguments command_parse(const struct command *command, int argc, char **argv)
{
    const char *name = joined("wrongrows", " ", command->name);
    const char *usage = command_usage(command);
    bool help = false;
    const struct option_rules rules = command->rules;
    struct option_rule *items = allocate(rules.count + 1, sizeof *items);
    for (size_t i = 0; i < rules.count; i++)
        items[i] = rules.items[i];
    items[rules.count] =
        (struct option_rule){"help", NULL, "show this help", .flag = &help, .letter = 'h'};
    const struct option_rules all = {items, rules.count + 1};
    struct arguments arguments =
        read_arguments(argc, argv, all, command->passing == PASSES_AFTER_OPTIONS, name);
    if (help) {
        printf("Usage: %s\n\n%s\nOptions, with their defaults in brackets:\n", usage,
               command->help);
        print_option_help(all);
        exit(EXIT_CLEAN);
    }
    if (command->passing == PASSES_NOTHING)
        extend(&arguments.own, arguments.passed);
    if (arguments.own.count < command->min_arguments ||
        arguments.own.count > command->max_arguments)
        die("usage: %s; see `%s --help`", usage, name);
    require_outputs(rules, arguments, command->passing);
    return arguments;
}

void parse_device(const char *value, void *device)
{
    if (same(value, "all"))
        *(long *)device = ALL_DEVICES;
    else if (!parse_number(value, 0, MAX_DEVICE, device))
        die("--device takes a whole number from 0 to %d or all, not \"%s\"", MAX_DEVICE, value);
}

void parse_timeout(const char *value, void *seconds)
{
    char *end;
    const double parsed = strtod(value, &end);
    if (*end || !(parsed > 0 && parsed <= MAX_TIMEOUT))
        die("--timeout takes seconds, above 0 and at most %d, not \"%s\"", MAX_TIMEOUT, value);
    *(double *)seconds = parsed;
}

void parse_required_driver(const char *value, void *requirement)
{
    if (!is_requirement(value))
        die("--require-driver takes a version such as 580, 580.178.04 or 580.178+, not \"%s\"",
            value);
    *(const char **)requirement = value;
}

static enum backend backend_for_schedule(enum backend asked, const char *schedule)
{
    if (schedule && asked == BACKEND_GPU)
        die("--schedule and --seed steer the CPU model, not a GPU; use --backend model");
    return schedule ? BACKEND_MODEL : asked;
}

void settle_run_options(struct run_options *options)
{
    settle_trial_options(&options->trials);
    if (options->required_driver && options->backend == BACKEND_MODEL)
        die("--require-driver needs a GPU, but the CPU model was asked for");
    if ((options->strict || options->required_driver) && options->backend == BACKEND_AUTO)
        options->backend = BACKEND_GPU;
    options->backend = backend_for_schedule(options->backend, options->trials.schedule);
    if (options->device > 0 && options->backend == BACKEND_MODEL)
        die("--device %ld chooses a GPU, but the CPU model was asked for", options->device);
}

void settle_subject_options(struct subject_options *options)
{
    options->schedule = chosen_schedule(options->schedule, options->seed);
    options->backend = backend_for_schedule(options->backend, options->schedule);
}
