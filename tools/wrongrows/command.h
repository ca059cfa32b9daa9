/*
 * What the commands share. Each command has a file of its own in this folder, with its options and
 * its table of rules, and `commands` in command.c lists it. --help, the manual page and the shells'
 * completion are all made from these tables.
 */
#ifndef WRONGROWS_COMMAND_H
#define WRONGROWS_COMMAND_H

#include "audit/launch/subject.h"
#include "wrongrows/reports/export.h"
#include "wrongrows/run/entry.h"

#include <stdint.h>

#define ANY_NUMBER SIZE_MAX
#define KIT_SUMMARY                                                                                \
    "Runs programs that corrupt rows under CUDA graphs, and their fixes, and counts the wrong "    \
    "rows."

/* Which words belong to another program, and so go to `arguments.passed`. */
enum passing { PASSES_NOTHING, PASSES_AFTER_DASHES, PASSES_AFTER_OPTIONS };

struct command {
    const char *name, *summary;
    const char *arguments; /* as the usage shows them; completion.c says which words it knows */
    size_t min_arguments, max_arguments;
    enum passing passing;
    const char *help; /* paragraphs, and examples, which are indented by two spaces */
    struct option_rules rules;
    int (*run)(struct arguments arguments); /* returns the exit code */
};

extern const struct command list_command;
extern const struct command show_command;
extern const struct command run_command;
extern const struct command table_command;
extern const struct command compare_command;
extern const struct command sweep_command;
extern const struct command learn_command;
extern const struct command try_command;
extern const struct command bundle_command;
extern const struct command model_command;
extern const struct command audit_command;
extern const struct command reorder_command;
extern const struct command survey_command;
extern const struct command doctor_command;
extern const struct command completion_command;
extern const struct command manual_command;

/* Every command, in the order of --help, and then NULL. */
extern const struct command *const commands[];

/* NULL if there is none. */
const struct command *command_named(const char *name);

/* "wrongrows show BUG [OPTION...]". */
const char *command_usage(const struct command *command);

/*
 * Stores the options among argv[1...] where the command's rules say, or dies. It also dies if an
 * output file cannot be written, or is a file that another option, an argument or the user's
 * command names. With --help it prints that, and exits.
 */
struct arguments command_parse(const struct command *command, int argc, char **argv);

/* Rows that several commands have in their tables. base/trial_options.h has more. */
/* clang-format off */
#define BACKEND_RULE(to) \
    {"backend", "auto|gpu|model", "where to run; auto takes the GPU if it can (auto)", \
     .index = &(to).backend}
#define MACHINE_RULES(to) \
    BACKEND_RULE(to), \
    {"device", "N|all", "which GPU (0)", .target = &(to).device, .parse = parse_device}, \
    {"timeout", "SECONDS", "limit each program's whole run (else: 60 s without progress)", \
     .target = &(to).timeout, .parse = parse_timeout}
#define STRICT_RULE(to) \
    {"strict", NULL, "never fall back to the CPU model; exit 1 if a case is inconclusive", \
     .flag = &(to).strict}
#define COMPILER_RULES(to) \
    {"define", "NAME[=VALUE]", "define a macro; may be repeated", .list = &(to).defines, \
     .letter = 'D'}, \
    {"include", "DIR", "look for headers there; may be repeated", .list = &(to).include_folders, \
     .letter = 'I'}
#define TRACE_RULES(to) \
    {"launches", "N", "launches of each graph to trace, and again after an update (3)", \
     .number = &(to).launches, .min = 1, .max = MAX_TRIALS}, \
    {"skip", "N", "launches of each graph to skip first (0)", .number = &(to).skip, \
     .max = MAX_TRIALS}
#define LABEL_RULE(to) \
    {"label", "TEXT", "name this run in its results", .text = &(to).label, .max = 200, \
     .may_be_empty = true}
#define CSV_RULE(to) {"csv", "FILE", "save the results", .text = &(to).csv, .path = OUTPUT_FILE}
#define FROM_RULE(variable) \
    {"from", "FILE", "take what an earlier run saved, and run nothing", .text = &(variable), \
     .path = INPUT_FILE}
#define ALL_RULE(variable) {"all", NULL, "leave nothing out to fit the screen", .flag = &(variable)}
#define DRIVER_RULE(variable) \
    {"require-driver", "VERSION[+]", "exit 1 for a GPU on another driver; + allows a newer one", \
     .target = &(variable), .parse = parse_required_driver}
#define FORMAT_RULE(variable) {"format", "text|markdown", "how to print (text)", .index = &(variable)}
#define ANY_FORMAT_RULE(variable) \
    {"format", "text|markdown|json|junit", "how to print (text)", .index = &(variable)}
/* clang-format on */

void parse_device(const char *value, void *device);
void parse_timeout(const char *value, void *seconds);
void parse_required_driver(const char *value, void *requirement);

/* These die if the options contradict each other, and fill in what one implies for another. */
void settle_run_options(struct run_options *options);
void settle_subject_options(struct subject_options *options);

#endif
