/* The commands that install something, for this machine and for the way the kit was installed. */
#ifndef WRONGROWS_REMEDIES_H
#define WRONGROWS_REMEDIES_H

#include "base/text.h"

/* The Python whose package started this command, or NULL if make built or installed it. */
const char *installing_python(void);

const char *python_install_command(const char *python, const char *package);

/* For any of c++, addr2line, gnuplot and dot. NULL if the machine has no known package manager. */
const char *system_install_command(struct strings programs);

#endif
