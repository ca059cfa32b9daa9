#pragma once
#include "wrongrows.h"

enum { ROWS = 8, COLUMNS = 64, SPLITS = 4 };

struct state {
    struct rows shared, routed; /* each expert's terms: SPLITS * `terms` rows for an output row */
    struct rows residual, output;
    struct rows scratch[2]; /* for the sums of the splits */
    int terms;
    cudaStream_t side;
    cudaEvent_t forked, joined;
};
