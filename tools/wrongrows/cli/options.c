#include "options.h"

struct options options_parse(int argc, char **argv, const struct command *command)
{
    struct options given = {.run = default_run_options(), .trace = DEFAULT_TRACE};
    const struct option_rule all[] = {
        SET_RULE(given.run.trials),
        MACHINE_RULES(given.run),
        COMPILER_RULES(given.compiler),
        TRACE_RULES(given.trace),
        {"finding", "N", "which of the audit's findings, counted from 1", .number = &given.finding,
         .min = 1, .max = INT32_MAX},
        {"graph", "N", "which graph, counted from 1", .number = &given.graph, .min = 1,
         .max = INT32_MAX},
        {"standalone", "N", "which of the bug's standalone files, if it has several (1)",
         .number = &given.standalone, .min = 1, .max = INT32_MAX},
        {"fix", NULL, "add the fix, as a diff", .flag = &given.fix},
        {"pytorch", NULL, "print the bug's PyTorch twin, and nothing else", .flag = &given.pytorch},
        {"output", "DIR", "the folder to write to", .text = &given.output, .letter = 'o'},
        {"force", NULL, "overwrite files that exist", .flag = &given.force},
    };
    struct option_rules rules = {0};
    for (size_t i = 0; i < LENGTH(all); i++)
        if (is_one_of(all[i].name, command->options))
            APPEND(rules, all[i]);
    const struct arguments arguments = command_parse(command, argc, argv, rules);
    given.arguments = arguments.own;
    given.command = arguments.passed;
    settle_run_options(&given.run, NULL);
    return given;
}
