#pragma once
#include "wrongrows.h"

enum { MAX_TOKENS = 32, COLUMNS = 64, WEIGHT = 3 };

struct state {
    struct rows hidden, input; /* the adapter adds its update to `hidden` */
    int tokens;                /* how many rows use the adapter */
    int *device_tokens;        /* the same, in device memory */
};
