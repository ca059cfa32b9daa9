/*
 * Catches the host's own accesses to the pinned memory of pending copies: the `host` lines.
 * A guard is the protection of one copy's pages. A system call fails on such a page, so a guard is
 * lifted as soon as the host could know that its copy is complete.
 */
#ifndef WRONGROWS_AUDIT_GUARDS_H
#define WRONGROWS_AUDIT_GUARDS_H

#include "audit/recording/recording.h"

/* Call before the task can run, unless the host will wait for it. The host may poll the target, so
 * its bytes are kept. */
void audit_before_copy(const struct task *task);

/*
 * Call once the task has been recorded. For a flag, `holds_still` is asked to make sure that the
 * device will not write it while the program runs, and returns whether it could.
 */
void audit_guard_copy(uint32_t op, uint32_t node, uint32_t stream, const struct task *task,
                      bool (*holds_still)(void));

/* Call instead if a pending host function may use the task's memory. The summary names the gap. */
void audit_skip_guard(const struct task *task);

/*
 * Call for every task, after audit_guard_copy() for all of its submission. If the host could learn
 * of progress from what it writes, unseen, this lifts the guards of the copies that come before it.
 */
void audit_lift_if_signal(uint32_t op, uint32_t node, uint32_t stream, const struct task *task);

/* The same for an address that a traced kernel has written. */
void audit_lift_if_written(uint32_t op, uint64_t address);

bool audit_has_guards(void);

/* These lift the guards of complete copies; of operations up to `op`; and of memory that goes. */
void audit_lift_complete(void);
void audit_lift_up_to(uint32_t op);
void audit_lift_within(uint64_t address, uint64_t size);

/* As audit_lift_complete(), for copies that only a host function knows to be complete. */
void audit_lift_for_host_function(void);

/* Lifts all, and sets no more. */
void audit_stop_guarding(void);

/* The program asks CUDA whether work is complete, as a loop that polls a flag may also do. */
void audit_host_queries(void);

/* These open pages until they are armed again: for the collector to read, or all for the model. */
void audit_before_reading(uint64_t address, uint64_t size);
void audit_open_guards(void);

/* Protects the pages. Call it before going back to the program. */
void audit_arm_guards(void);

/* Records what has been caught. Call it as a call begins. It may let go of the collector's lock. */
void audit_record_host_accesses(void);

#endif
