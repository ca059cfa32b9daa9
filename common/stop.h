/* How a program ends. Whatever holds main() defines stop(), since it knows how to report. */
#ifndef WRONGROWS_STOP_H
#define WRONGROWS_STOP_H

#include <stdlib.h>
#include <string.h>

#include "base/exit_codes.h"

/* Ends the program with EXIT_ERROR or EXIT_SKIPPED, and the reason. */
__attribute__((noreturn, format(printf, 2, 3))) void stop(int status, const char *format, ...);

/* For work that is known to fault some GPUs: the reason to skip it, or NULL if the user asked. */
static inline const char *why_not_risk_a_fault(void)
{
    const char *allowed = getenv("WRONGROWS_MAY_FAULT");
    return allowed && strcmp(allowed, "1") == 0
               ? NULL
               : "it can fault the GPU; WRONGROWS_MAY_FAULT=1 runs it";
}

#endif
