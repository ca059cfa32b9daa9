#pragma once
#include "wrongrows.h"

#include "cache.h"

enum { BATCH = 32 };

struct state {
    struct rows cache, output;
    struct rows pages; /* the part of the cache to load; its host copy is the host's cache */
    int *wanted;       /* on the device: the key that each request reads */
    cudaStream_t load_stream;
    cudaEvent_t loaded, read; /* spare */
};
