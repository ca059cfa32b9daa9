#pragma once
#include "wrongrows.h"

#include "cache.h"

enum { BATCH = 8 };

struct state {
    struct rows terms, cache, output;
    int *slots;
    bool early_trigger;
};
