#include "trial_options.h"

void settle_trial_options(struct trial_options *options)
{
    if (options->direct + options->replays == 0)
        die("no trials to run: --direct and --replays are both 0");
    options->schedule = chosen_schedule(options->schedule, options->seed);
}

const char *chosen_schedule(const char *schedule, long seed)
{
    if (seed == NO_NUMBER)
        return schedule;
    if (schedule && !same(schedule, "random"))
        die("--seed belongs to --schedule random, not %s", schedule);
    return "random";
}
