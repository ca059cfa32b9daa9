#pragma once
#include "wrongrows.h"

enum { HEADS = 4, MAX_LENGTH = 64, COLUMNS = 64 };

/* All that the launch is made from. */
struct operation {
    uint32_t *output;
    const uint32_t *cache;
    int heads, length;
};

struct state {
    struct rows cache, output;
    struct operation now, captured;
};
