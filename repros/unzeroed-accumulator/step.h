#pragma once
#include "wrongrows.h"

enum { ROWS = 8, SPLITS = 4, COLUMNS = 64, UP_WEIGHT = 5, DOWN_WEIGHT = 7, OUTPUT_WEIGHT = 3 };

struct state {
    struct rows input, hidden, output;
    struct rows weights; /* a row for each split */
};
