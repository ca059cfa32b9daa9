/* What the program calls the work that it issues: its NVTX ranges, and pytest's running test. */
#ifndef WRONGROWS_AUDIT_LABELS_H
#define WRONGROWS_AUDIT_LABELS_H

#include <stdint.h>

/*
 * Each thread has its own ranges, so these two need no lock. Ranges nest within their domain, which
 * is any number. As in NVTX, they return the range's depth in it, from 0; or -1 if none is open.
 */
int audit_push_range(uintptr_t domain, const char *name);
int audit_pop_range(uintptr_t domain);

/* This thread's open ranges as a text that lasts, or NULL if there are none. */
const char *audit_kept_range(void);

/* Call before an `op` or a `launch` line. It writes a line for each label that has changed. */
void audit_label_work(uint32_t location);

/* The same before a `node` line, with what audit_kept_range() gave when the node was made. */
void audit_label_node(const char *range);

#endif
