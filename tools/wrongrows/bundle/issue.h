/* A bundle's report.md: the text of an issue, with nothing in it that names the machine or user. */
#ifndef WRONGROWS_ISSUE_H
#define WRONGROWS_ISSUE_H

#include "rehearsal.h"
#include "wrongrows/run/execute.h"

/* `execution` is the run of the kit's pair, and `rehearsal` that of the bundle itself. */
const char *issue_text(const struct entry *bug, const struct bundle *bundle,
                       struct execution execution, const struct rehearsal *rehearsal);

#endif
