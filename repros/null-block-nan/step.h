#pragma once
#include "wrongrows.h"

/* A request attends to PICKS slots, of which LIVE are its tokens' and the rest are masked. */
enum { REQUESTS = 4, PICKS = 8, LIVE = 4, TOKENS = REQUESTS * LIVE, COLUMNS = 64, MASKED = -1 };

struct state {
    struct rows values, cache,
        output; /* floats. Slot 0 of the cache is nobody's, and starts as 0 */
    int *slots, *picks;
    struct rows dummy_values; /* the dummy batch is all zeros, and so are its slots */
    int *dummy_slots;
};
