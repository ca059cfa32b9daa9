/* `wrongrows bundle -- COMMAND`: cutting a reproducer out of the user's own program. */
#ifndef WRONGROWS_CUT_H
#define WRONGROWS_CUT_H

#include "wrongrows/cli/options.h"

/* Returns the exit code. */
int cut_bundle(const struct options *options);

#endif
