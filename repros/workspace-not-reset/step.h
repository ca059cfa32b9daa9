#pragma once
#include "wrongrows.h"

enum { ROWS = 8, SPLITS = 4, COLUMNS = 64 };

struct state {
    struct rows partials;  /* SPLITS rows for each result */
    struct rows workspace; /* where they are summed */
};
