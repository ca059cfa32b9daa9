/* The command line: every option of every command, its checks and its help. */
#ifndef WRONGROWS_OPTIONS_H
#define WRONGROWS_OPTIONS_H

#include "base/trial_options.h"

/* The options that decide how programs are run, for a command's list of those it accepts. */
#define RUNNING_OPTIONS "backend device direct replays set timeout "

enum { ALL_DEVICES = -2 };

/* What was not given is NULL, 0 or its default. Only numbers that may be 0 are NO_NUMBER. */
struct options {
    struct strings arguments; /* what is not an option */
    struct strings command;   /* the words that the command passes on; see `enum passing` */
    struct trial_options trials;
    struct strings environment; /* changes to that of the bugs' programs; never typed */
    const char *backend;        /* "auto", "gpu" or "model" */
    long device;
    double timeout;
    const char *label, *csv, *plot, *from, *output, *attempt;
    bool strict, markdown, by_tree, fix, pytorch, force;
    const char *export_format; /* "json" or "junit" */
    const char *required_driver;
    bool verdicts, all;

    struct strings defines, include_folders;
    const char *json, *record, *against, *ignore, *draw;
    long launches, skip, order, finding, graph, standalone;
    bool audit, reorder;
};

struct command;

struct options options_default(void);

/* Parses argv[1...] for the command, or dies. With --help it prints that, and exits. */
struct options options_parse(int argc, char **argv, const struct command *command);

/* Dies unless each output that the options name can be written, and is no other file of theirs. */
void options_require_outputs(const struct options *options);

#endif
