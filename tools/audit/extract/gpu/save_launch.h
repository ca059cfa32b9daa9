/*
 * Saves one launch for `bundle`: its machine code, and whole allocations. The launch is untouched.
 * These do nothing unless `bundle` asked.
 */
#ifndef WRONGROWS_AUDIT_SAVE_LAUNCH_H
#define WRONGROWS_AUDIT_SAVE_LAUNCH_H

#include "audit/collect/gpu/call.h"

void read_save_request(void);
void keep_cubin(const Sanitizer_ResourceModuleData *module);

/* For the start and the end of a call that launches a graph. `op` is 0 if it failed. */
void save_before(void);
void save_after(uint32_t op);

#endif
