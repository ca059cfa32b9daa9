#pragma once
#include "wrongrows.h"

enum { ROWS = 8, COLUMNS = 64 };

struct state {
    struct rows draws;
    int offset;         /* how many steps have drawn so far */
    int *device_offset; /* spare: one zeroed int of device memory */
};

/* A counter-based generator, like Philox: the same offset gives the same numbers. */
static inline HOST_DEVICE uint32_t draw(int offset, int row, int column)
{
    return (uint32_t)hash64(((uint64_t)offset * ROWS + row) * COLUMNS + column);
}
