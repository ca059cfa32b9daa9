#pragma once
#include "wrongrows.h"

enum { ROWS = 8, COLUMNS = 32 };

struct state {
    struct rows hidden, weights;
    struct rows tokens;  /* its host copy is the pinned buffer that they are read back into */
    struct rows replies; /* on the host: what the server sends to each request */
};
