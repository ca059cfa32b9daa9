#pragma once
#include "wrongrows.h"

enum { BATCH = 4, MAX_LENGTH = 288, COLUMNS = 64 };

struct state {
    struct rows cache, output; /* the cache has MAX_LENGTH rows for each request */
    int length;                /* tokens so far in each request */
    int *device_length;        /* spare: one zeroed int of device memory */
};
