/*
 * What this thread's call is about to do, from its parameters. The driver says so too, but too late
 * to save the memory first.
 */
#ifndef WRONGROWS_AUDIT_DIRECT_CALL_H
#define WRONGROWS_AUDIT_DIRECT_CALL_H

#include "audit/collect/gpu/nodes.h"

bool is_direct_work(void);

/*
 * As a node; release it with free_node(). A memset has only its first address. A rare form of copy
 * gives an empty node.
 */
struct graph_node read_direct_call(void);

#endif
