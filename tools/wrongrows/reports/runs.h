/* Results gathered into runs and cases, and the verdict on each case. */
#ifndef WRONGROWS_RUNS_H
#define WRONGROWS_RUNS_H

#include "system/page.h"
#include "wrongrows/results/results.h"

/* In the order of a summary. */
enum verdict {
    FAILED,
    IN_ERROR,
    VERIFIED,
    REPRODUCED,
    AFFECTED,
    ABSENT,
    INCONCLUSIVE,
    SKIPPED,
    MISSING,
    NOT_APPLICABLE, /* compile_forward on the model */
    VERDICTS
};

/* One case in one run. A variant that has no record is NULL. */
struct outcome {
    const struct result *first; /* any of its records, for the names */
    const struct result *variants[VARIANTS];
};

struct outcomes {
    struct outcome *items;
    size_t count;
};

/* What one command measured on one GPU, or on the model. */
struct run {
    const struct result *first; /* any of its records, for the machine */
    struct outcomes outcomes;
    const char *members; /* if it stands for a group of runs in a table, which; otherwise NULL */
    long alike;          /* and how many */
};

struct runs {
    struct run *items;
    size_t count;
};

/* The runs among the results of one command or file. No record is dropped or merged. */
struct runs runs_of(struct results results);

/* The same, but past a limit it does not die. Returns NULL, or which limit. */
const char *gather_runs(struct results results, struct runs *runs);

/* Every case that any of the runs has, once, in display order. */
struct outcomes cases_in(struct runs runs);

/* The run's outcome for the bug and case of `like`. Its pointers are NULL if there is none. */
struct outcome outcome_in(const struct run *run, const struct result *like);

/* The first of its variants that ran, or NULL. */
const struct result *any_measured(struct outcome outcome);

/* The fixed variant, or else the attempt, or NULL. */
const struct result *fix_of(struct outcome outcome);

enum verdict verdict_of(struct outcome outcome);

/* The verdict if the bug were of that kind, whatever its records say. */
enum verdict verdict_as(struct outcome outcome, const char *kind);

/* Whether it shows that a fix holds, or whether the platform has a fault. */
bool is_evidence(enum verdict verdict);

const char *verdict_name(enum verdict verdict);
enum style verdict_style(enum verdict verdict);

/* "NVIDIA H100 (SM90)", or "CPU model". */
const char *machine_name(const struct result *result);

/* "bug (case)". */
const char *case_title(const struct result *result);

/* The text of the column `name`, which is "" for a number that was not measured. */
const char *column_text(const struct result *result, const char *name);

/* Extends the runs' names, where two are alike, by what differs: the driver, the device, ... */
void tell_apart(struct runs runs, const char **names);

/* A name for each run: its machine's, told apart. */
const char **run_names(struct runs runs);

#endif
