#pragma once
#include "wrongrows.h"

enum { ROWS = 8, COLUMNS = 64, WEIGHT = 3 };
enum { SHORT = 1, LONG = 4 }; /* an input's length: how many of its rows go into one output row */

struct state {
    struct rows prompt, keys;   /* the prefill's input, and its result as the step leaves it */
    struct rows tokens, logits; /* the decode's input and result */
    int prompt_length;
    uint32_t *workspace; /* from cudaMallocAsync; prefill and decode share it */
    int workspace_length;
};
