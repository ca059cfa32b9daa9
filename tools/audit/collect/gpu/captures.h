/* Captures, and the source location that captured or added each node. */
#ifndef WRONGROWS_AUDIT_CAPTURES_H
#define WRONGROWS_AUDIT_CAPTURES_H

#include "call.h"

bool any_capture(void);
bool is_capturing(CUstream stream);

/* These are 0 if unknown. */
uint32_t capture_of(CUgraph graph);
uint32_t location_of_node(CUgraphNode node);

/* The NVTX ranges in which it was captured or added, or NULL. */
const char *range_of_node(CUgraphNode node);

#endif
