#pragma once
#include "wrongrows.h"

enum { ROWS = 8, COLUMNS = 64, MOST_TAPS = 1024 };

struct state {
    struct rows image, blurred, output;
    struct rows blur, sharpen; /* each filter's taps, in one row */
    cudaStream_t side;
    cudaEvent_t forked, joined;
};
