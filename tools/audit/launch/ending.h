/* What only the command can tell of a run: how it ended, and which processes were cut short. */
#ifndef WRONGROWS_AUDIT_ENDING_H
#define WRONGROWS_AUDIT_ENDING_H

#include "system/descendants.h"
#include "system/spawn.h"

/* Adds it to the parts in that folder, so that a saved recording says what the live audit did. */
void record_ending(const char *folder, struct ending ending, struct descendants still_running);

#endif
