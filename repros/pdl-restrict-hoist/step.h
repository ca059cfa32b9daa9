#pragma once
#include "wrongrows.h"

enum { ROWS = 8, COLUMNS = 64 };

struct state {
    struct rows terms, bias, input, output; /* the producer sums the terms into the bias */
};
