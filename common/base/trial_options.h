/* The options that a bug's program takes, and that the command takes on its behalf. */
#ifndef WRONGROWS_TRIAL_OPTIONS_H
#define WRONGROWS_TRIAL_OPTIONS_H

#include "arguments.h"
#include "result.h"

#include <stdint.h>

enum { DEFAULT_DIRECT = 3, DEFAULT_REPLAYS = 30, MAX_TRIALS = 100000000, MAX_DEVICE = 255 };

/* Strings are NULL, and `seed` is NO_NUMBER, when they were not given. */
struct trial_options {
    long direct, replays, seed;
    struct strings settings; /* KEY=VALUE */
    const char *schedule, *dot;
    bool explain, canary, differential, without_graph, twice;
};

/* clang-format off */
#define DEFAULT_TRIALS {.direct = DEFAULT_DIRECT, .replays = DEFAULT_REPLAYS, .seed = NO_NUMBER}

/* Rows for a table of rules. Each macro takes the struct that holds the values. */
#define TRIAL_COUNT_RULES(to) \
    {"direct", "N", "trials that call the step's work directly (3)", .number = &(to).direct, \
     .max = MAX_TRIALS}, \
    {"replays", "N", "trials that replay it as a graph (30)", .number = &(to).replays, \
     .max = MAX_TRIALS}
#define SET_RULE(to) \
    {"set", "KEY=VALUE", "change a bug's setting; may be repeated", .list = &(to).settings}
#define SCHEDULE_RULES(to) \
    {"schedule", "late|in-order|random|replays", \
     "the CPU model's order (late; in-order in audit, replays in reorder)", \
     .choice = &(to).schedule}, \
    {"seed", "N", "the seed of the random schedule, which it implies", .number = &(to).seed, \
     .max = INT32_MAX}
#define INSTRUMENT_RULES(to) \
    {"explain", NULL, "say what each wrong row of the first wrong trial holds", \
     .flag = &(to).explain}, \
    {"canary", NULL, "watch for writes outside the pages that a step may change", \
     .flag = &(to).canary}, \
    {"differential", NULL, "compare each replay with a direct call", .flag = &(to).differential}, \
    {"dot", "DIR", "write each captured graph there as a DOT file", .text = &(to).dot, \
     .path = OUTPUT_FOLDER}
#define ALL_TRIAL_RULES(to) \
    TRIAL_COUNT_RULES(to), SET_RULE(to), SCHEDULE_RULES(to), INSTRUMENT_RULES(to), \
    {"without-graph", NULL, "withhold graph launches: a step that relies on its graph must fail", \
     .flag = &(to).without_graph}, \
    {"twice", NULL, "call the step twice in each trial, with no wait between", .flag = &(to).twice}
/* clang-format on */

/* Dies if the options contradict each other, and fills in what one implies for another. */
void settle_trial_options(struct trial_options *options);

/* The schedule that --schedule and --seed choose, or NULL. Dies if they contradict each other. */
const char *chosen_schedule(const char *schedule, long seed);

#endif
