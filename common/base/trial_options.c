#include "trial_options.h"

#include "result.h"

struct trial_options default_trial_options(void)
{
    return (struct trial_options){
        .direct = DEFAULT_DIRECT, .replays = DEFAULT_REPLAYS, .seed = NO_NUMBER};
}

void add_trial_rules(struct option_rules *rules, struct trial_options *options)
{
    const struct option_rule shared[] = {
        TRIAL_COUNT_RULES(*options),
        SET_RULE(*options),
        SCHEDULE_RULES(*options),
        INSTRUMENT_RULES(*options),
        {"without-graph", NULL,
         "withhold graph launches: a step that relies on its graph must fail",
         .flag = &options->without_graph},
        {"twice", NULL, "call the step twice in each trial, with no wait between",
         .flag = &options->twice},
    };
    add_option_rules(rules, shared, LENGTH(shared));
}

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
