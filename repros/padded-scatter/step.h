#pragma once
#include "wrongrows.h"

#include "cache.h"

enum { MAX_BATCH = PAGES };

struct state {
    struct rows keys, cache;
    int *slots, *live; /* on the device: each token's slot, and how many tokens are live */
    int batch, tokens; /* the live tokens, and how many the launch covers */
};
