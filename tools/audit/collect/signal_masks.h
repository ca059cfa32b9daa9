/* Whether a fault on a protected page would kill the process, and not reach a handler. */
#ifndef WRONGROWS_AUDIT_SIGNAL_MASKS_H
#define WRONGROWS_AUDIT_SIGNAL_MASKS_H

#include <signal.h>
#include <stdbool.h>

/* Blocks every signal, in a way that the function below knows to be for a moment only. */
void audit_fill_passing_mask(sigset_t *mask);

/* Whether any thread that may touch the program's memory blocks SIGSEGV or SIGTRAP. */
bool audit_some_thread_blocks_faults(void);

#endif
