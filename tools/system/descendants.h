/* The processes that a command leaves running when it ends. */
#ifndef WRONGROWS_DESCENDANTS_H
#define WRONGROWS_DESCENDANTS_H

#include "base/text.h"

#include <sys/types.h>

struct descendant {
    pid_t pid, parent;
    const char *name;
};

struct descendants {
    struct descendant *items;
    size_t count;
};

/*
 * Call before starting the command. Its orphans then become our children, even those that leave
 * its session. Returns the descendants that we have already.
 */
struct descendants adopt_orphans(void);

/* Waits that long at most, or until an ending signal. Returns the new ones that still run. */
struct descendants await_orphans(struct descendants earlier, int seconds);

bool has_descendant(struct descendants descendants, pid_t pid);

#endif
