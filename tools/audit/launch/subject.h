/* The user's COMMAND, which `audit`, `reorder` and `bundle` run under a collector. */
#ifndef WRONGROWS_SUBJECT_H
#define WRONGROWS_SUBJECT_H

#include "collection.h"
#include "system/build.h"
#include "system/spawn.h"

struct subject_options {
    struct strings command;
    struct compiler_options compiler; /* if the command is a .cu file */
    enum backend backend;
    const char *schedule; /* of the CPU model, or NULL */
    long seed;            /* or NO_NUMBER */
};

struct subject {
    struct strings command, environment;
    const struct meanwhile *meanwhile; /* what to do while it runs, or NULL */
};

/*
 * From `options->command`, which is built first if it starts with source files. Dies if no
 * collector can run. On the model it gets that schedule, unless the options or the environment
 * choose one.
 */
struct subject subject_prepare(const struct subject_options *options, const char *schedule);

/* Runs it with our own input and output, and waits a few seconds for what it leaves running. */
struct ending subject_run(const struct subject *subject, const struct collector *collector);

#endif
