/*
 * Lists a program's calls for `bundle`, and in a later run saves the chosen ones: their machine
 * code, and the memory before them. The calls are untouched. These do nothing unless `bundle`
 * asked.
 */
#ifndef WRONGROWS_AUDIT_SAVE_CALL_H
#define WRONGROWS_AUDIT_SAVE_CALL_H

#include "audit/collect/gpu/call.h"

void read_save_request(void);

/* For the start and the end of a call that is not captured. */
void save_before(void);
void save_after(void);

#endif
