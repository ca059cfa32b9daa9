#pragma once
#include "wrongrows.h"

enum { ROWS = 8, COLUMNS = 64 };

struct state {
    struct rows input, mailbox, output;
    uint64_t *flags; /* for each row of the mailbox, the stamp of the launch that filled it */
    int terms;
};
