#pragma once
#include "wrongrows.h"

enum { ROWS = 4, COLUMNS = 64, OUTPUT_WEIGHT = 3 };

struct state {
    struct rows cache, hidden, output;
    struct rows statistics; /* of a feature that is switched off, so no step needs them cleared */
    int length;
};
