/*
 * The bundle of a bug: a folder that nvcc alone builds, and a report. Its repro.cu is the bug's
 * standalone.cu, or else includes the bug's sources from SOURCES_FOLDER. With --pytorch, it has the
 * bug's twin as repro.py instead.
 */
#ifndef WRONGROWS_BUNDLE_H
#define WRONGROWS_BUNDLE_H

#include "wrongrows/run/execute.h"

#define SOURCES_FOLDER "repro-sources"

struct bundle_file {
    const char *path, *text;
};

struct bundle_files {
    struct bundle_file *items;
    size_t count;
};

struct bundle {
    bool is_twin;
    const char *repro;           /* the text of repro.cu or repro.py */
    struct strings summary;      /* the lines of the comment that says what goes wrong in it */
    struct bundle_files sources; /* by their paths in SOURCES_FOLDER; a standalone has none */
    bool has_fix;                /* under -DFIXED, or --fixed */
    const char *flags;           /* for nvcc, beside the architecture */
    const char *libraries;       /* LDLIBS, as words of a shell command */
    struct strings commands;     /* shell commands that build and run each variant */
};

/* ---- contents.c */

/* With the bug's --set values. `number` is that of --standalone, or 0. It may not compile. */
struct bundle bundle_make(const struct entry *bug, long number);

/* The bundle of the bug's PyTorch twin. Dies if it has none. */
struct bundle bundle_make_twin(const struct entry *bug);

/* "repro.cu" or "repro.py". */
const char *bundle_file_name(const struct bundle *bundle);

/* What a variant's executable is called. */
const char *bundle_program(bool fixed);

/* The arguments with which nvcc builds a variant. `folder` is a prefix of the two paths. */
const char *bundle_nvcc_arguments(const struct bundle *bundle, bool fixed, const char *architecture,
                                  const char *folder);

/* ---- output.c */

/* Dies unless a bundle can be written to the folder, which it makes if need be. */
void bundle_require_folder(const struct bundle *bundle, const char *folder, bool force);

/* Writes the bundle in place of any earlier one, or dies. `report` may be NULL. */
void bundle_write(const struct bundle *bundle, const char *report, const char *folder);

/* ---- build_and_run.c */

enum builder { NOT_BUILT, BY_NVCC, FOR_MODEL, BY_PYTHON };

struct bundle_run {
    enum builder builder;
    struct strings errors;     /* the compiler's, if a variant does not compile */
    struct strings transcript; /* the commands that were run, and what they printed; may be none */
    const char *failure;       /* why a run ended in an error, or NULL */
    const char *lacking;       /* why a twin could not run here, or NULL */
    const char *driver;        /* the version that a twin ran on, or NULL if that is not known */
};

/*
 * Builds each variant in a temporary folder, with nvcc or else for the CPU model. Runs them if they
 * were built for the backend that the bug's own programs ran on, as their `results` tell.
 */
struct bundle_run bundle_build_and_run(const struct bundle *bundle, struct results results,
                                       const struct run_options *options);

/* Runs both variants of a twin with python3, in a temporary folder, if this machine can. */
struct bundle_run bundle_run_twin(const struct bundle *bundle, const struct run_options *options);

/* The sentence that says how the file was compiled, and whether it was run. */
const char *bundle_run_summary(const struct bundle_run *run);

/* ---- report.c */

/*
 * report.md, which names no machine or user. `execution` is that of the bug's own programs, and is
 * empty for a twin. It gives the environment, and results only if the bundle holds their sources.
 */
const char *bundle_report(const struct entry *bug, const struct bundle *bundle,
                          struct execution execution, const struct bundle_run *run);

#endif
