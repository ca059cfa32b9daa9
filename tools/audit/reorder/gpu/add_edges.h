/* `reorder` on a GPU: a graph gets the links that make it one chain, while the driver reads it. */
#ifndef WRONGROWS_AUDIT_ADD_EDGES_H
#define WRONGROWS_AUDIT_ADD_EDGES_H

#include "audit/collect/gpu/call.h"

/* For the start and the end of a call that instantiates or updates a graph. */
void make_chain(CUgraph graph);
void undo_chain(bool was_instantiated);

/* Says so in the recording, once a launch has not kept to its chain. */
void note_gate_timeouts(void);

#endif
