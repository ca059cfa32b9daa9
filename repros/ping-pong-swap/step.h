#pragma once
#include "wrongrows.h"

enum { ROWS = 8, COLUMNS = 64, SWEEPS = 3 };

struct state {
    struct rows current, next; /* the solution, and where a sweep writes the next one */
    struct rows force;
    struct rows solution, scratch; /* on the host: where the solver starts, and a spare */
};

/* One point of a sweep, from its right-hand neighbour. */
static inline HOST_DEVICE uint32_t relax(struct rows from, struct rows force, int row, int column)
{
    return 3 * get(from, row, (column + 1) % COLUMNS) + get(force, row, column);
}
