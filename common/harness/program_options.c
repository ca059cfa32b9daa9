#include "program_options.h"

#include <stdlib.h>

#include "bug.h"
#include "describe.h"
#include "platform.h"
#include "settings.h"

struct program_options options = {.trials = DEFAULT_TRIALS};

static void parse_options(int argc, char **argv)
{
    long only_case = 0;
    bool help = false;
    const struct option_rule table[] = {
        ALL_TRIAL_RULES(options.trials),
        {"case", "N", "run only the Nth case", .number = &only_case, .min = 1, .max = case_count()},
        {"device", "N", "the GPU to use (0)", .number = &options.device, .max = MAX_DEVICE},
        {"trace", "FILE", "save every checked row's outcome as CSV", .text = &options.trace},
        {"csv", NULL, "print the results as CSV", .flag = &options.csv},
        {"progress", NULL, "print progress on stderr", .flag = &options.progress},
        {"describe", NULL, "print the cases and settings as CSV, without starting CUDA",
         .flag = &options.describe},
        {"count-devices", NULL, "print the number of GPUs", .flag = &options.count_devices},
        {"help", NULL, "show this help", .flag = &help, .letter = 'h'},
    };
    const struct option_rules rules = RULES(table);
    const struct strings unexpected = read_arguments(argc, argv, rules, true, argv[0]).passed;
    if (help) {
        printf("%s (%s): %s\n\nUsage: %s [OPTION]...\n", bug.name, variant, bug.summary, argv[0]);
        print_option_help(rules);
        puts("Exit: 0 no wrong row, 1 wrong rows, 2 an error, 77 skipped.");
        exit(EXIT_CLEAN);
    }
    if (unexpected.count)
        die("unexpected argument '%s'; see --help", unexpected.items[0]);
    options.first_case = only_case ? only_case - 1 : 0;
    options.last_case = (only_case ? only_case : case_count()) - 1;
}

void read_options(int argc, char **argv)
{
    const char *canary = getenv("WRONGROWS_CANARY");
    program_name = bug.name;
    options.trials.canary = canary && same(canary, "1");
    parse_options(argc, argv);
    settle_trial_options(&options.trials);
    for (size_t i = 0; i < options.trials.settings.count; i++)
        apply_setting(options.trials.settings.items[i]);
    const char *refusal = bug.refuse ? bug.refuse() : NULL;
    if (refusal)
        die("%s", refusal);
    choose_schedule();
}
