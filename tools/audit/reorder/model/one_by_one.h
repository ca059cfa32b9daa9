/* `reorder` on the CPU model: an executable graph runs its nodes one by one, in a chosen order. */
#ifndef WRONGROWS_AUDIT_ONE_BY_ONE_H
#define WRONGROWS_AUDIT_ONE_BY_ONE_H

#include "model/graph.h"

/* `number` and `nodes` are for the recording. */
void collector_chain(cudaGraphExec_t exec, uint32_t number, uint32_t nodes);

#endif
