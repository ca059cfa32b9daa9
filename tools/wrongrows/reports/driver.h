/* Comparing a driver's version with the one that --require-driver names. */
#ifndef WRONGROWS_DRIVER_H
#define WRONGROWS_DRIVER_H

#include <stdbool.h>

/* Whether it is numbers with dots between them, and perhaps a "+" after them. */
bool is_requirement(const char *text);

/*
 * Why the driver does not meet the requirement, or NULL if it does or that is NULL. Only as many
 * numbers count as the requirement has, so 580.178.04 meets "580" and "575.57+".
 */
const char *driver_mismatch(const char *driver, const char *requirement);

#endif
