/* While the user's command runs: reading its recording, and showing progress and errors. */
#ifndef WRONGROWS_AUDIT_WATCHING_H
#define WRONGROWS_AUDIT_WATCHING_H

#include "audit/recording/parts.h"
#include "audit/report/report.h"
#include "system/spawn.h"

/* For a run that begins at that time. */
struct watch *watch_new(struct ignores ignores, time_t recorded);

/* The work to do while a command writes those parts. */
const struct meanwhile *watch_parts(struct watch *watch, struct parts *parts);

/* Marks the report's findings that were shown then. Returns how many of those are not its errors.
 */
size_t watch_mark_shown(const struct watch *watch, struct report *report);

#endif
