/* report.md, for a bundle that was cut from a program. */
#ifndef WRONGROWS_ACCOUNT_H
#define WRONGROWS_ACCOUNT_H

#include "tryout.h"

#define PICTURE_NAME "finding.svg"

/* `names` are the files of the pack's folder that go with it. */
const char *account_text(const struct pack *pack, const struct tryout *tryout,
                         struct strings names);

#endif
