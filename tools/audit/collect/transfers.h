/* The host's side of copies: the `data` and `changed` lines. Other tasks are passed over. */
#ifndef WRONGROWS_AUDIT_TRANSFERS_H
#define WRONGROWS_AUDIT_TRANSFERS_H

#include "audit/recording/recording.h"

/* Call when a copy is issued, or its graph launched, and has been recorded. */
void audit_copy_issued(uint32_t op, uint32_t node, uint32_t stream, const struct task *task);

/* Whether audit_copy_finished() has something to say of this task. Call that once it has run. */
bool audit_wants_result(const struct task *task);
void audit_copy_finished(uint32_t op, uint32_t node, const struct task *task);

/* Says which sources have changed. Call it before the host waits, or may learn of progress. */
void audit_check_sources(void);

/* Stops watching the copies that the host may now know to be complete, and all of that stream. */
void audit_release_sources(uint32_t stream);

/* Stops watching sources in host memory that is about to be freed. */
void audit_forget_sources(uint64_t address, uint64_t size);

#endif
