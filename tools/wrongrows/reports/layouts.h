/* Runs side by side, in the two formats of the report that the gather comes from. */
#ifndef WRONGROWS_LAYOUTS_H
#define WRONGROWS_LAYOUTS_H

#include "runs.h"

/* A row for each case and an Unguarded column for each run, then the table's notes. */
void table_by_gpu(struct page *page, struct runs runs);

/*
 * The same for a first look, in about a screen. A bug that has one case takes one row. The notes
 * say what the columns mean, and leave out the details.
 */
void table_in_brief(struct page *page, struct runs runs);

/* A row for each case and a column of verdicts for each run, then the notes. */
void table_of_verdicts(struct page *page, struct runs runs);

/* For each bug, a row for each run and variant and a column for each case, then the notes. */
void table_by_tree(struct page *page, struct runs runs);

#endif
