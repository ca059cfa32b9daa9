/* How `run` and `survey` end: the required driver, the verdicts for machines, and the exit code. */
#ifndef WRONGROWS_SIGN_OFF_H
#define WRONGROWS_SIGN_OFF_H

#include "runs.h"
#include "wrongrows/cli/options.h"

struct terms {
    const char *command;
    enum verdict also_fails; /* exits with 1, as FAILED does */
    const char *unsaved;     /* why --csv was not written, or NULL */
    int audit_status;
};

/* The page for people: standard output, or standard error where JSON or JUnit takes that. */
struct page page_for(const struct options *options);

/* Prints what is wrong beyond the cases, and the JSON or JUnit if asked. Returns the exit code. */
int sign_off(struct page *page, struct runs runs, struct terms terms,
             const struct options *options);

#endif
