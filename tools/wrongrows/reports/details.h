/* What follows the table after a run: each case in detail, and the summary. */
#ifndef WRONGROWS_DETAILS_H
#define WRONGROWS_DETAILS_H

#include "notes.h"

/*
 * For each run: advice, and what the instruments and --explain said. In full, a table of counts and
 * verdicts comes first.
 */
void report_details(struct page *page, struct runs runs, enum verbosity verbosity);

/* How many cases got each verdict. In full, also what the clean trials on GPUs rule out. */
void report_summary(struct page *page, struct runs runs, enum verbosity verbosity);

/* "13 14 15 18" as "13-15, 18", cut short after about `width` characters. */
const char *row_ranges(const char *rows, size_t width);

/* The failure rate that so many clean, independent trials rule out at 95%, rounded up: "8.7%". */
const char *excluded_rate(long trials);

#endif
