/* `reorder` on the CPU model, outside graphs: these are members of its observer. */
#ifndef WRONGROWS_AUDIT_MODEL_HOLDS_H
#define WRONGROWS_AUDIT_MODEL_HOLDS_H

#include "model/graph.h"

void hold_before_work(cudaStream_t stream, struct work *work);
void hold_before_launch(cudaStream_t stream, cudaGraphExec_t exec);
void hold_work_starts(const struct work *work);
void hold_before_return(void);

#endif
