#pragma once
#include "wrongrows.h"

enum { ROWS = 4, COLUMNS = 32, WEIGHT = 3 };

struct state {
    struct rows partials; /* `terms` rows for each output row; the step must leave them zeroed */
    struct rows sums, output;
    int terms;
};
