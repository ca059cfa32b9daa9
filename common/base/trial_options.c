#include "trial_options.h"

#include "parse.h"
#include "result.h"

#include <stdint.h>

struct trial_options default_trial_options(void)
{
    return (struct trial_options){
        .direct = DEFAULT_DIRECT, .replays = DEFAULT_REPLAYS, .seed = NO_NUMBER};
}

void add_trial_rules(struct option_rules *rules, struct trial_options *options)
{
    const struct option_rule shared[] = {
        {"direct", "N", "trials that call the step's work directly (3)", .number = &options->direct,
         .max = MAX_TRIALS},
        {"replays", "N", "trials that replay it as a graph (30)", .number = &options->replays,
         .max = MAX_TRIALS},
        {"set", "KEY=VALUE", "change a bug's setting; may be repeated", .list = &options->settings},
        {"schedule", "late|in-order|random|replays",
         "the model's order (late; in-order in audit, replays in reorder)",
         .choice = &options->schedule},
        {"seed", "N", "the seed of the random schedule, which it implies", .number = &options->seed,
         .max = INT32_MAX},
        {"explain", NULL, "say what each wrong row of the first wrong trial holds",
         .flag = &options->explain},
        {"canary", NULL, "watch for writes outside the pages that a step may change",
         .flag = &options->canary},
        {"differential", NULL, "compare each replay with a direct call",
         .flag = &options->differential},
        {"dot", "DIR", "write each captured graph there as a DOT file", .text = &options->dot},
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
    if (options->seed != NO_NUMBER && !options->schedule)
        options->schedule = "random";
    if (options->seed != NO_NUMBER && !same(options->schedule, "random"))
        die("--seed belongs to --schedule random, not %s", options->schedule);
}
