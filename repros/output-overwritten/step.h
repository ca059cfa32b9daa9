#pragma once
#include "wrongrows.h"

enum { MICROBATCHES = 2, ROWS = 8, COLUMNS = 64, WEIGHT = 3 };

struct state {
    struct rows batches[MICROBATCHES], gradients[MICROBATCHES]; /* the step's inputs and results */
    struct rows input, output;         /* what backward() reads, and the tensor it returns */
    struct rows tensors[MICROBATCHES]; /* it returns these in turn, as an allocator would */
    int calls;
    struct rows copies[MICROBATCHES]; /* spare */
};
