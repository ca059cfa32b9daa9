/*
 * A graph runs more slowly if it is launched while the Sanitizer API reports launches, even with no
 * patch. So those callbacks are off during the launch of a graph that does not need them, unless
 * another thread is in a call that does.
 */
#ifndef WRONGROWS_AUDIT_LAUNCH_CALLBACKS_H
#define WRONGROWS_AUDIT_LAUNCH_CALLBACKS_H

#include <stdbool.h>

/* At the start and the end of each call that the collector follows. Both may release the lock. */
void choose_launch_callbacks(bool are_needed);
void restore_launch_callbacks(void);

#endif
