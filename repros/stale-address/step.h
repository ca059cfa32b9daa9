#pragma once
#include "wrongrows.h"

enum { ROWS = 8, COLUMNS = 64, WEIGHT = 3, BUFFERS = 4 };

struct state {
    struct rows input, output;        /* what the model reads and writes */
    struct rows batch;                /* this trial's data, at a new address */
    struct rows buffers[1 + BUFFERS]; /* the model's own input, and then the data loader's */
};
