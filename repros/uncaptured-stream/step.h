#pragma once
#include "wrongrows.h"

enum { ROWS = 8, COLUMNS = 64, SCALE = 0x01010101, WEIGHT = 3 };

struct state {
    struct rows packed, weights, output; /* 8-bit weights, the same at 32 bits, and the result */
};
