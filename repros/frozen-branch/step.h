#pragma once
#include "wrongrows.h"

enum { ROWS = 8, COLUMNS = 64 };

struct state {
    struct rows logits, noise, output;
    bool greedy; /* whether this batch asks for no randomness */
};
