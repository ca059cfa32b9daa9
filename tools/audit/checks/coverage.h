/* How much of a program the recording shows. */
#ifndef WRONGROWS_AUDIT_COVERAGE_H
#define WRONGROWS_AUDIT_COVERAGE_H

#include "analysis.h"

/* The analysis has all of its notes by now. */
struct coverage coverage_of(const struct recording *recording, const struct analysis *analysis);

#endif
