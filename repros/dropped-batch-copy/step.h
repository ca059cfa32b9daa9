#pragma once
#include "wrongrows.h"

enum { ROWS = 8, COLUMNS = 64, WEIGHT = 3 };

struct state {
    struct rows input, staged, output;
};
