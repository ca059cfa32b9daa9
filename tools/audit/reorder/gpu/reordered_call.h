/* What inject.c calls under `reorder`, in place of the audit's handlers. */
#ifndef WRONGROWS_AUDIT_REORDERED_CALL_H
#define WRONGROWS_AUDIT_REORDERED_CALL_H

#include "audit/collect/gpu/call.h"

/* For the start and the end of each of the driver's calls. `stream` is where its work goes. */
void on_reordered_call(const Sanitizer_CallbackData *data, bool issues_work, CUstream stream);

#endif
