#pragma once
#include "wrongrows.h"

enum { ROWS = 8, COLUMNS = 64, ROUTER_WEIGHT = 3, EXPERT_WEIGHT = 5 };

struct state {
    struct rows cache, hidden, scores, output;
    int length; /* of each request's cache */
    cudaStream_t side;
    cudaEvent_t forked, joined;
};
