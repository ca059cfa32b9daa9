/*
 * Verdicts as JSON or JUnit XML, on standard output. They are written GPU by GPU, so a fleet of any
 * size takes no memory. docs/results-format.md describes both.
 */
#ifndef WRONGROWS_EXPORT_H
#define WRONGROWS_EXPORT_H

#include "runs.h"

/* What something does to the exit code: nothing for the first two, then 1, then 2. */
enum grade { GRADE_PASSED, GRADE_SKIPPED, GRADE_FAILURE, GRADE_ERROR, GRADES };

/* One case on one GPU. */
struct judgement {
    const struct result *like; /* for its names */
    struct outcome outcome;
    enum verdict verdict, was;
    const char *change; /* in a comparison, the kind of change; otherwise NULL, and no `was` */
    enum grade grade;
    const char *message;
};

struct judgements {
    struct judgement *items;
    size_t count;
};

/* A failure or an error that belongs to no case. */
struct problem {
    const char *kind, *where, *message;
    enum grade grade;
};

struct problems {
    struct problem *items;
    size_t count;
};

struct exporter {
    void (*begin)(const char *command);
    void (*gpu)(const char *name, const struct run *run, struct judgements cases, bool is_first);
    void (*end)(struct problems problems, int exit_code);
};

extern const struct exporter json_exporter, junit_exporter;

/* The columns that describe a GPU and its software. The last is NULL. */
extern const char *const machine_columns[];

/* In the order of --format's words. */
enum format { FORMAT_TEXT, FORMAT_MARKDOWN, FORMAT_JSON, FORMAT_JUNIT };

/* NULL for a format that is for people. */
const struct exporter *exporter_for(enum format format);

/* The page for people: standard output, or standard error where JSON or JUnit takes that. */
struct page page_for(enum format format);

/* The grade of a verdict that fails nothing: skipped, unless it is evidence. */
enum grade lenient_grade(enum verdict verdict);

/* What decides how `run` and `survey` end, besides their cases. */
struct conclusion {
    const char *command;
    enum format format;
    const char *required_driver; /* or NULL */
    enum verdict also_fails;     /* exits with 1, as FAILED does */
    const char *unsaved;         /* why --csv was not written, or NULL */
    int audit_status;
};

/* Prints what is wrong beyond the cases, and the JSON or JUnit if asked. Returns the exit code. */
int conclude_runs(struct page *page, struct runs runs, struct conclusion conclusion);

#endif
