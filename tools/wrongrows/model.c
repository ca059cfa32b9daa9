#include "system/build.h"
#include "system/spawn.h"
#include "wrongrows/cli/command.h"

static int model(const struct options *options)
{
    struct strings command = {0};
    APPEND(command, build_or_die(options->arguments, options, NULL));
    extend(&command, options->command);
    const struct ending ending = run_in_foreground(command, schedule_environment(&options->trials));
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
    .options = "define include schedule seed",
    .help = "Builds ordinary .cu and .c files for the CPU model, with only a C++ compiler, and "
            "runs the\n"
            "program with the ARGs. Exits with the program's own code, or with 2 if it does not "
            "build.\n"
            "\n"
            "  wrongrows model fork.cu\n"
            "  wrongrows model fork.cu -DFIXED --schedule replays\n"
            "  wrongrows model main.c kernels.cu -I include --seed 7 -- --steps 100\n",
    .main = model,
};
