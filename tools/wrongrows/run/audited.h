/* The audit, turned on the kit's own programs. */
#ifndef WRONGROWS_AUDITED_H
#define WRONGROWS_AUDITED_H

#include "audit/launch/collection.h"
#include "audit/report/report.h"
#include "job.h"
#include "wrongrows/reports/runs.h"

/* One case of one program. */
struct audited {
    const struct result *result; /* of its plain run */
    struct strings command;      /* that was audited */
    struct report report;
    const char *fault; /* why the report is blank or falls short, or NULL */
};

struct audits {
    struct audited *items;
    size_t count;
};

/*
 * Runs the case of each record that is ok once more, under a collector. With `against` that run is
 * all replays, and it is compared with another in which the same trials are direct calls.
 */
struct audits audit_results(struct bugs bugs, struct results results,
                            const struct run_options *options, struct trace_options trace,
                            bool against);

/* Its first error finding, or NULL. */
const struct reported *first_error(const struct audited *audited);

/*
 * The kinds of finding in each case, then the findings themselves: all of them if `in_full`, and
 * otherwise those that are errors in a fix. Returns EXIT_ERROR if an audit fell short, and
 * otherwise EXIT_WRONG if a fix has an error finding.
 */
int audit_overview(struct page *page, struct audits audits, struct runs runs, bool in_full);

#endif
