#pragma once
#include "wrongrows.h"

enum { BATCH = 4, WIDTH = 8, ROWS = BATCH * WIDTH, CAPACITY = 12 };

struct state {
    struct rows packed;           /* the requests' rows, end to end */
    struct rows storage, scratch; /* WIDTH rows for each request, padded */
    int *row_map;                 /* on the device: the packed row that each row should get */

    const int *lengths; /* on the host */
    int map[ROWS];
    bool valid[ROWS];
};
