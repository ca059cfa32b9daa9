#pragma once
#include "wrongrows.h"

enum { ROWS = 8, COLUMNS = 64, DROPPED_BITS = 8 };

struct layer {
    struct rows weights, quantised, output;
};

struct state {
    struct rows input;
    struct layer frozen, trained; /* only the second's weights change */
    int *frozen_is_quantised;     /* on the device: not 0 once the frozen layer has run */
    const int *capture_skip_flag; /* a library's global, which layers read only under capture */
};
