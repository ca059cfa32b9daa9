#include "command.h"
#include "system/build.h"
#include "system/spawn.h"

static struct compiler_options compiler;
static struct trial_options trials = DEFAULT_TRIALS;

static const struct option_rule rules[] = {
    SCHEDULE_RULES(trials),
    COMPILER_RULES(compiler),
};

/* The default schedule is harsher than a GPU, so a failure may be the first sign of a race. */
static void say_what_to_try_next(void)
{
    if (trials.schedule && same(trials.schedule, "in-order")) {
        complain("the program failed even with its work in order; `wrongrows audit` may tell why");
        return;
    }
    complain("the program failed on the CPU model, which runs work in any order that CUDA allows");
    complain("`--schedule in-order` will tell whether a race is the cause, and `wrongrows audit` "
             "where it is");
}

static int model(struct arguments arguments)
{
    settle_trial_options(&trials);
    struct strings command = STRINGS(build_or_die(arguments.own, compiler, NULL));
    extend(&command, arguments.passed);
    const struct ending ending =
        run_in_foreground(command, schedule_environment(trials.schedule, trials.seed));
    if (ending.signal && ending.signal == ending.interruption)
        raise(ending.signal);
    if (ending.signal && ending.signal != SIGPIPE)
        complain(text_of("the program %s", ending.how));
    if (ending.status != 0 && ending.signal != SIGPIPE)
        say_what_to_try_next();
    return ending.status;
}

const struct command model_command = {
    .name = "model",
    .arguments = "FILE... [-- ARG...]",
    .summary = "build a CUDA program for the CPU model, and run it",
    .min_arguments = 1,
    .max_arguments = ANY_NUMBER,
    .passing = PASSES_AFTER_DASHES,
    .help = "Builds ordinary .cu and .c files for the CPU model, with only a C++ compiler, and\n"
            "runs the program with the ARGs. Exits with the program's own code, or with 2 if it\n"
            "does not build.\n"
            "\n"
            "  wrongrows model fork.cu\n"
            "  wrongrows model fork.cu -DFIXED --schedule replays\n"
            "  wrongrows model main.c kernels.cu -I include --seed 7 -- --steps 100\n",
    .rules = RULES(rules),
    .run = model,
};
