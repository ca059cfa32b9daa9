/* How `run` and `survey` end: the required driver, the verdicts for machines, and the exit code. */
#ifndef WRONGROWS_SIGN_OFF_H
#define WRONGROWS_SIGN_OFF_H

#include "export.h"

struct terms {
    const char *command;
    enum format format;
    const char *label, *required_driver; /* or NULL */
    enum verdict also_fails;             /* exits with 1, as FAILED does */
    const char *unsaved;                 /* why --csv was not written, or NULL */
    int audit_status;
};

/* Prints what is wrong beyond the cases, and the JSON or JUnit if asked. Returns the exit code. */
int sign_off(struct page *page, struct runs runs, struct terms terms);

#endif
