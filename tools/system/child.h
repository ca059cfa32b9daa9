/* Running other programs under a time limit, and collecting what they print. */
#ifndef WRONGROWS_CHILD_H
#define WRONGROWS_CHILD_H

#include "base/text.h"

enum { DEFAULT_SILENCE_SECONDS = 60, MAX_OUTPUT_MIB = 4 };

struct child {
    struct strings command;     /* the program, which is looked for in PATH, and its arguments */
    struct strings environment; /* changes to ours: NAME=VALUE, or a NAME to clear */
    bool jit;                   /* CUDA_FORCE_PTX_JIT is set to 1 if so, and otherwise cleared */
    FILE *input;                /* its stdin, or NULL for none */
    double total_seconds;       /* limits the whole run; if 0, silence_seconds applies */
    double silence_seconds;     /* limits the time without a progress line; 0 for the default */
    const char *title;          /* shown with its progress if stderr is a terminal; may be NULL */

    /* Filled in by children_run. */
    int start_error; /* an errno if it could not be started */
    int exit_code;
    const char *failure;   /* why it did not exit by itself, or NULL if it did */
    const char *out, *err; /* `err` lacks the progress lines */
    size_t out_size;
};

/*
 * Runs the children in order, up to `at_once` at a time. On a signal that ends this process, they
 * and whatever they started are killed first.
 */
void children_run(struct child *children, size_t count, size_t at_once);

/* Runs a shell command in the folder, for `seconds` or else 10 minutes. All its output is `out`. */
struct child shell_run(const char *folder, const char *command, struct strings environment,
                       double seconds);

/* The same child, not yet run. */
struct child shell_child(const char *folder, const char *command, struct strings environment,
                         double seconds);

size_t core_count(void);

/* How the child ended, with the gist of its stderr: "exited with 3: no such thing". */
const char *child_ending(const struct child *child);

#endif
