/* Kernels and source locations, as people read them. Results live in the arena, and are not yet
 * escaped. */
#ifndef WRONGROWS_AUDIT_NAMES_H
#define WRONGROWS_AUDIT_NAMES_H

#include "base/text.h"

/* The symbol as C++ spells it, or as it is if it is not a C++ symbol. */
const char *full_name(const char *symbol);

/*
 * Without namespaces and parameters. Long template arguments give way to the operation that they
 * name: "vectorized_elementwise_kernel<add>".
 */
const char *short_name(const char *symbol);

/* The type of each parameter. Empty if the symbol does not say. */
struct strings parameter_types(const char *symbol);

/* Relative to the current folder, if it is under it. */
const char *short_location(const char *location);

#endif
