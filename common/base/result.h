/*
 * One record of a results file: what one variant of one case did. Programs write these, and the
 * runner reads, completes and saves them. docs/results-format.md describes each column.
 */
#ifndef WRONGROWS_RESULT_H
#define WRONGROWS_RESULT_H

#include "link_names.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

enum { RESULT_FORMAT = 1 };

/* A number that was not measured. It is written as an empty field, never as 0. */
enum { NO_NUMBER = -1 };

/* What the survey's records have in their `bug` column. No bug's name has a space. */
#define SURVEY "graph survey"

/* Which step a program was linked with. */
enum variant { VARIANT_BUGGY, VARIANT_FIXED, VARIANT_ATTEMPT, VARIANTS };
enum status { STATUS_OK, STATUS_SKIPPED, STATUS_ERROR };

/* BACKEND_AUTO is only ever asked for. No record has it. */
enum backend { BACKEND_AUTO, BACKEND_GPU, BACKEND_MODEL };

/* The word for each value, in files, paths and output. */
extern const char *const variant_names[], *const status_names[], *const backend_names[];

struct result {
    long format;
    const char *bug, *case_name;
    enum variant variant;
    enum status status;
    const char *note;
    long direct_trials, direct_wrong, replay_trials, replay_wrong;
    long wrong_rows, wrong_padding_rows, first_wrong_trial;
    const char *rows;
    const char *family, *kind, *race, *jit, *check;
    enum backend backend;
    const char *gpu;
    long sm, device;
    const char *driver, *runtime, *compiler, *schedule, *environment;
    const char *uuid, *pci, *libcuda, *machine_code;
    const char *commit, *date, *label, *settings;
    const char *explanation;
    long canary_alarms;
    const char *canary;
    long differing_replays;
    const char *differential;
    long remaining;
};

/* Where a column lives in struct result: a long if `numeric`, an enum if it has `words`, and
 * otherwise a string. */
struct column {
    const char *name;
    size_t offset;
    bool numeric;
    const char *const *words;
    unsigned first, last; /* the values of the enum that a record may have */
};

/* Every column, in the order written. The entry after the last has no name. */
extern const struct column result_columns[];

/* There must be such a column. */
const struct column *column_called(const char *name);

/* An error record of the current format, with every string empty and every other number NO_NUMBER.
 */
struct result result_blank(void);

long *result_number(struct result *result, const struct column *column);

/* These are for a column that is not numeric. Setting fails if the text is none of its words. */
const char *result_text(const struct result *result, const struct column *column);
bool result_set_text(struct result *result, const struct column *column, const char *text);

void result_write_header(FILE *out);
void result_write(FILE *out, struct result result);

#endif
