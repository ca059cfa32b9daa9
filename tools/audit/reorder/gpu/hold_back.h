/* `reorder --hold` on a GPU: a kernel that only waits goes ahead of a stream's work. */
#ifndef WRONGROWS_AUDIT_HOLD_BACK_H
#define WRONGROWS_AUDIT_HOLD_BACK_H

#include <stdbool.h>

/* For the start and the end of each of the driver's calls. Work goes to the call's stream. */
void hold_before_call(bool issues_work);
void hold_after_call(bool issues_work);

#endif
