/*
 * Which steps can be in a conflict that no other shows. A server repeats the same launch a million
 * times, and most of what it copies is in memory that only its own stream ever touches.
 */
#ifndef WRONGROWS_AUDIT_SELECTION_H
#define WRONGROWS_AUDIT_SELECTION_H

#include "audit.h"

struct selection {
    bool *alone;           /* by operation: every other one is either before it or after it */
    struct nodes *exposed; /* by a graph's index: the transfers that another stream may meet */
};

struct selection select_operations(struct audit *audit);

/* Those of nodes_of() that are selected. */
struct nodes selected_nodes(const struct audit *audit, const struct selection *selection,
                            uint32_t op);

#endif
