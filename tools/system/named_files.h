/* The files that a user's command may mean, so that no output of ours replaces one. */
#ifndef WRONGROWS_NAMED_FILES_H
#define WRONGROWS_NAMED_FILES_H

#include "base/text.h"

/*
 * Whether the path is the command's program or one of its words. Any word may be an option with a
 * value, a list or a line for a shell, so the pieces of each count too.
 */
bool command_names(struct strings command, const char *path);

#endif
