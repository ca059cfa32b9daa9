/* The user's COMMAND, which `audit`, `reorder` and `bundle` run under a collector. */
#ifndef WRONGROWS_SUBJECT_H
#define WRONGROWS_SUBJECT_H

#include "collection.h"
#include "system/spawn.h"

/* The options that concern it, for a command's list of those it accepts. */
#define SUBJECT_OPTIONS "backend define include schedule seed "

struct subject {
    struct strings command, environment;
};

/*
 * From `options->command`, which is built first if it is a .cu file. Dies if it cannot be watched.
 * On the model it gets that schedule, unless the options or the environment choose one.
 */
struct subject subject_prepare(const struct options *options, const char *schedule);

/* Runs it with our own input and output. */
struct ending subject_run(const struct subject *subject, const struct collector *collector);

#endif
