#pragma once
#include "wrongrows.h"

enum { MICROBATCHES = 3, ROWS = 2, COLUMNS = 32 };

struct state {
    struct rows batches, results; /* ROWS rows for each micro-batch; `batches` is on the host */
    struct rows input, output;    /* the graph's own; the input's host copy is the pinned buffer */
    struct rows weights;
    uint32_t sums[COLUMNS]; /* of the weights, on the host */
    cudaEvent_t consumed;
};
