#pragma once
#include "wrongrows.h"

#include "cache.h"

enum { BATCH = 8, TOKENS = 2 * BATCH }; /* each request appends two keys */

struct state {
    struct rows keys, cache, output;
    int *slots;
};
