/* The commands that an output suggests at its end. */
#ifndef WRONGROWS_NEXT_STEPS_H
#define WRONGROWS_NEXT_STEPS_H

#include "system/page.h"

struct next_steps {
    struct strings commands, purposes;
};

/* Notes how this command was started. It is suggested that way if the PATH does not have it. */
void remember_invocation(const char *argv0);

/* "wrongrows ARGUMENTS", as the user can type it. */
const char *own_command(const char *arguments);

void add_next_step(struct next_steps *steps, const char *arguments, const char *purpose);
void page_next_steps(struct page *page, struct next_steps steps);

#endif
