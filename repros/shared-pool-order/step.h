#pragma once
#include "wrongrows.h"

enum { TARGET, DRAFT, MODELS };
enum { ROWS = 8, COLUMNS = 64, UP_WEIGHT = 5, DOWN_WEIGHT = 7 };

struct state {
    struct rows inputs[MODELS], outputs[MODELS];
    struct pool pools[MODELS];
    int first, model; /* which model runs first in this trial, and which is running */
};
