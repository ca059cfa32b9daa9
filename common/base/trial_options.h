/* The options that a bug's program takes, and that the command takes on its behalf. */
#ifndef WRONGROWS_TRIAL_OPTIONS_H
#define WRONGROWS_TRIAL_OPTIONS_H

#include "arguments.h"

/* Strings are NULL, and `seed` is NO_NUMBER, when they were not given. */
struct trial_options {
    long direct, replays, seed;
    struct strings settings; /* KEY=VALUE */
    const char *schedule, *dot;
    bool explain, canary, differential, without_graph, twice;
};

struct trial_options default_trial_options(void);

void add_trial_rules(struct option_rules *rules, struct trial_options *options);

/* Dies if the options contradict each other, and fills in what one implies for another. */
void settle_trial_options(struct trial_options *options);

#endif
