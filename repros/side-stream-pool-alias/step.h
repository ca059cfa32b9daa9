#pragma once
#include "wrongrows.h"

#include "cache.h"

enum { QUERY_WEIGHT = 3, UP_WEIGHT = 5, DOWN_WEIGHT = 7 };

struct state {
    struct rows hidden, terms, cache, scores, output;
    int *slots;
    struct pool pool;
    bool bf16, overlap;
    cudaStream_t side;
    cudaEvent_t forked, joined;
};
