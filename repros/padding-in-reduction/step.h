#pragma once
#include "wrongrows.h"

enum { BUCKET = 32, COLUMNS = 64 };

struct state {
    struct rows input, scales, output;
    int batch, tokens; /* the live rows, and how many the launch covers */
    int *live;         /* `batch`, in device memory */
};

/* The divisor that brings a channel's largest value within 16 bits. */
static inline HOST_DEVICE uint32_t channel_scale(struct rows input, int rows, int column)
{
    uint32_t largest = 0;
    for (int row = 0; row < rows; row++)
        largest = get(input, row, column) > largest ? get(input, row, column) : largest;
    return largest / 65536 + 1;
}
