/*
 * Writes this process's part of a recording, for either collector. All of this folder runs inside
 * the user's program, so it needs only libc and never exits. It takes one thread at a time.
 */
#ifndef WRONGROWS_AUDIT_RECORDER_H
#define WRONGROWS_AUDIT_RECORDER_H

#include "audit/recording/recording.h"

#define AUDIT_PRINTF(position) __attribute__((format(printf, position, (position) + 1)))

/* What the command asked for. `order` is 0 unless it is `reorder`. */
extern struct audit_settings {
    uint64_t launches, skip;
    uint32_t order;
    bool values;
} audit_settings;

/* Opens the part of a "gpu" or a "model" process. False if no audit was asked for. */
bool audit_start(const char *backend);

/* Whether lines are being written. If they are not, the calls below do nothing. */
bool audit_recording(void);

/* Ends the part early, with a `lost` line. */
void audit_stop(const char *reason);

/* Call before going back to the program, which may then be killed. */
void audit_flush(void);

/* Any line of the format, without its line end. A control character in it becomes a '?'. */
void audit_line(const char *format, ...) AUDIT_PRINTF(1);

/* The same, unless it has been said already: for `unseen`, `unfollowed` and `lost`. */
void audit_once(const char *format, ...) AUDIT_PRINTF(1);

/* The number of a text, which is defined on first use. */
uint32_t audit_text(const char *text);

/* The place of the C or C++ code that called CUDA. The command finds its line later. */
uint32_t audit_caller(void);

/*
 * The same, for a caller that holds a lock. That is let go while the dynamic loader is asked, since
 * a thread in dlopen() holds the loader's lock, and its constructors may call CUDA.
 */
uint32_t audit_caller_unlocked(void (*unlock)(void), void (*lock)(void));

/* These two return the operation's number. */
uint32_t audit_op(uint32_t stream, uint32_t thread, const struct task *task);
uint32_t audit_launch(uint32_t stream, uint32_t thread, uint32_t location, uint32_t graph,
                      bool traced);

/* The number of the latest operation. */
uint32_t audit_last_op(void);

void audit_node(uint32_t graph, uint32_t node, const struct task *task);

/* Appends one argument to a task's `arguments`, which start as NULL and are the caller's to free.
 */
char *audit_add_argument(char *arguments, const void *bytes, size_t size);

#endif
