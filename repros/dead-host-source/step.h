#pragma once
#include "wrongrows.h"

enum { ROWS = 8, COLUMNS = 64 };

struct state {
    struct rows input, bias, output;
    struct pool staging; /* used for its blocks' host memory */
};
