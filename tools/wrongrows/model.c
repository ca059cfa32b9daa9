#include "command.h"
#include "system/build.h"
#include "system/spawn.h"

struct model_options {
    struct arguments arguments;
    struct compiler_options compiler;
    const char *schedule;
    long seed;
};

static int model(int argc, char **argv)
{
    struct model_options options = {.seed = NO_NUMBER};
    struct option_rule rules[] = {
        SCHEDULE_RULES(options),
        COMPILER_RULES(options.compiler),
    };
    options.arguments = command_parse(&model_command, argc, argv, RULES(rules));
    options.schedule = chosen_schedule(options.schedule, options.seed);

    struct strings command = {0};
    APPEND(command, build_or_die(options.arguments.own, options.compiler, NULL));
    extend(&command, options.arguments.passed);
    const struct ending ending =
        run_in_foreground(command, schedule_environment(options.schedule, options.seed));
    if (ending.signal && ending.signal == ending.interruption)
        raise(ending.signal);
    if (ending.signal && ending.signal != SIGPIPE)
        complain(text_of("the program %s", ending.how));
    return ending.status;
}

const struct command model_command = {
    .name = "model",
    .arguments = "FILE... [-- ARG...]",
    .summary = "build a CUDA program for the CPU model, and run it",
    .min_arguments = 1,
    .max_arguments = ANY_NUMBER,
    .passing = PASSES_AFTER_DASHES,
    .help = "Builds ordinary .cu and .c files for the CPU model, with only a C++ compiler, and "
            "runs the\n"
            "program with the ARGs. Exits with the program's own code, or with 2 if it does not "
            "build.\n"
            "\n"
            "  wrongrows model fork.cu\n"
            "  wrongrows model fork.cu -DFIXED --schedule replays\n"
            "  wrongrows model main.c kernels.cu -I include --seed 7 -- --steps 100\n",
    .run = model,
};
