/* Reading a command line by a table of rules, which also gives the help. */
#ifndef WRONGROWS_ARGUMENTS_H
#define WRONGROWS_ARGUMENTS_H

#include "text.h"

/* What the value is the path of, so that a command can check its outputs before it starts. */
enum path_use { NO_PATH, OUTPUT_FILE, OUTPUT_FOLDER, INPUT_FILE, SHELL_COMMAND };

struct option_rule {
    const char *name, *value, *help; /* `value` is how the help shows it; NULL for a flag */

    /* Where it goes: exactly one of these is set. */
    bool *flag;
    long *number;         /* from `min` to `max` */
    const char **choice;  /* one of the words in `value`, which has "|" between them */
    unsigned *index;      /* an enum: which of those words it is, from 0 */
    const char **text;    /* not empty, unless `may_be_empty`; at most `max` bytes, if not 0 */
    struct strings *list; /* the option may be repeated */
    void *target;         /* `parse` stores the value there, or dies */

    void (*parse)(const char *value, void *target);

    long min, max;
    enum path_use path; /* for `text` */
    bool may_be_empty;
    char letter; /* its short form, if any */
};

struct option_rules {
    const struct option_rule *items;
    size_t count;
};

/* The words that are not options. */
struct arguments {
    struct strings own;
    struct strings passed; /* those after "--", whatever they look like */
};

/* clang-format off */
#define RULES(array) {(array), LENGTH(array)}
/* clang-format on */

/*
 * Stores the options among argv[1...] where the rules say, or dies. With `options_first`, the first
 * word that is no option acts as if "--" stood before it. Messages call argv[0] `invoked_as`.
 */
struct arguments read_arguments(int argc, char **argv, struct option_rules rules,
                                bool options_first, const char *invoked_as);

/* "-o, --output DIR". */
const char *option_as_shown(const struct option_rule *rule);

void print_option_help(struct option_rules rules);

#endif
