/* What `run --audit` adds below the table. */
#ifndef WRONGROWS_OVERVIEW_H
#define WRONGROWS_OVERVIEW_H

#include "audited.h"

/*
 * The kinds of finding in each case, then the findings themselves: all of them if `in_full`, and
 * otherwise those that are errors in a fix. Returns EXIT_ERROR if an audit fell short, and
 * otherwise EXIT_WRONG if a fix has an error finding.
 */
int audit_overview(struct page *page, struct audits audits, struct runs runs, bool in_full);

#endif
