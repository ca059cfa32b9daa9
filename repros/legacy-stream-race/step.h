#pragma once
#include "wrongrows.h"

enum { COLUMNS = 256, WEIGHT = 3 }; /* a row is 1 KiB */

struct state {
    struct rows input, output; /* the input starts out in pageable host memory */
};
