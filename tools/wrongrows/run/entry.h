/* One bug: where its programs are, and what they say of it. */
#ifndef WRONGROWS_ENTRY_H
#define WRONGROWS_ENTRY_H

#include "base/trial_options.h"

#define PROGRAM_MISSING "the program is not built; run `make`, and fix any error that it prints"

enum { ALL_DEVICES = -2 };

/* How to run the bugs' programs. */
struct run_options {
    struct trial_options trials;
    struct strings environment; /* changes to ours */
    enum backend backend;
    long device;
    double timeout; /* in seconds; 0 if not given */
    bool strict;
    const char *label;           /* for the results, or NULL */
    const char *csv;             /* where to save them, or NULL */
    const char *required_driver; /* or NULL */
    const char *attempt;         /* the ID of the attempt to run, or NULL */
};

struct entry_setting {
    const char *name, *value, *allowed, *help;
    const char *numbers; /* the value as space-separated C ints */
};

struct entry {
    const char *name, *family, *kind, *summary;
    const char *direct_signature, *replay_signature; /* "none", "some" or "all" go wrong */
    const char *race;                                /* the setting that sizes it, or "" */
    bool jit;                                        /* it is also run with CUDA_FORCE_PTX_JIT=1 */
    bool needs_gpu;                                  /* the CPU model cannot show it */
    bool has_fix;
    struct strings sources;
    struct strings rechecks;         /* options for further runs of an attempt, space-separated */
    struct strings cases, jit_cases; /* as named without and with JIT */
    struct {
        struct entry_setting *items;
        size_t count;
    } settings;
    struct strings assignments; /* the --set values that are this bug's */
    const char *fault;          /* why it could not describe itself, or NULL */
};

/* Asks a program about the bug of that name and those assignments. Dies if it refuses an option. */
struct entry describe_entry(const struct entry *known, const struct run_options *options);

/* A build folder keeps the programs of attempts. An installed kit leaves them in the user's cache.
 */
bool keeps_attempts(void);

/* Where the program of that backend and variant is. */
const char *program_path(enum backend backend, enum variant variant, const char *bug);

/* Why make left that program out on purpose, as when the model lacks what main.c uses; or NULL. */
const char *why_left_out(const char *path);

/* A program with the options that every backend takes: trials, settings and instruments. */
struct strings program_command(const char *path, const struct entry *bug,
                               const struct run_options *options);

void add_option(struct strings *command, const char *name, const char *value);

#endif
