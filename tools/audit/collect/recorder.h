/*
 * Writes this process's part of a recording, for either collector. All of this folder runs inside
 * the user's program, so it needs only libc and never exits. It takes one thread at a time.
 */
#ifndef WRONGROWS_AUDIT_RECORDER_H
#define WRONGROWS_AUDIT_RECORDER_H

#include "audit/recording/recording.h"

#define AUDIT_PRINTF(position) __attribute__((format(printf, position, (position) + 1)))

#define OUT_OF_MEMORY "the collector ran out of host memory"
enum { AUDIT_MAX_TEXT = 8000 };

/* What the command asked for. `order` is 0 unless it is `reorder`. */
extern struct audit_settings {
    uint64_t launches, skip;
    uint32_t order, hold, delay_ms;
    bool values, keep_all;
    bool launches_given; /* so they hold for heavy work too */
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

/* The same for a line that only repeats earlier work. steady.c may drop it. */
void audit_routine_line(const char *format, ...) AUDIT_PRINTF(1);

/* Either of those, for a line of any length, in two pieces that hold no text of the user's. */
void audit_long_line(bool is_routine, const char *start, const char *rest);

/* Keeps the latest routine lines, as any other line does. Call it as the process exits, too. */
void audit_something_new(void);

/* Like audit_line(), unless it has been said already: for `unseen`, `unfollowed` and `lost`. */
void audit_once(const char *format, ...) AUDIT_PRINTF(1);

/* The number of a text, which is defined on first use. */
uint32_t audit_text(const char *text);

/* The same for a source location, which has a number for each location that it is called from. */
uint32_t audit_called_text(const char *text, uint32_t caller);

/* The same for a kernel's symbol, which has a number for each location that defines it. */
uint32_t audit_defined_text(const char *symbol, uint32_t definition);

/* A hash of that text and its callers. Unlike its number, it is the same in every run. */
uint64_t audit_text_key(uint32_t number);

#endif
