/*
 * The options of `bundle` and `show`. Once those have tables of their own, as try.c has, delete
 * this folder, and `options` and `main` in struct command.
 */
#ifndef WRONGROWS_OPTIONS_H
#define WRONGROWS_OPTIONS_H

#include "audit/launch/subject.h"
#include "wrongrows/command.h"

struct options {
    struct strings arguments, command;
    struct run_options run;
    struct compiler_options compiler;
    struct trace_options trace;
    const char *output;
    bool fix, pytorch, force;
    long finding, graph, standalone;
};

struct options options_parse(int argc, char **argv, const struct command *command);

#endif
