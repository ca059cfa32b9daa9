/* The commands. Each is defined in its command_*.c, and listed in main.c. */
#ifndef WRONGROWS_COMMAND_H
#define WRONGROWS_COMMAND_H

#include "options.h"

#include <stdint.h>

#define ANY_NUMBER SIZE_MAX

/* Which words belong to another program, and so go to `options.command`. */
enum passing { PASSES_NOTHING, PASSES_AFTER_DASHES, PASSES_AFTER_OPTIONS };

struct command {
    const char *name, *arguments, *summary;
    size_t min_arguments, max_arguments;
    enum passing passing;
    const char *options;                 /* the names of those it accepts, space-separated */
    const char *help;                    /* more to say, and examples */
    int (*main)(const struct options *); /* returns the exit code */
};

extern const struct command list_command, show_command, run_command, table_command, compare_command,
    sweep_command, try_command, bundle_command, model_command, audit_command, reorder_command,
    survey_command;

#endif
