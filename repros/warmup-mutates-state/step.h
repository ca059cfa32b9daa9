#pragma once
#include "wrongrows.h"

enum { ROWS = 8, COLUMNS = 64, DECAY = 3 };

struct state {
    struct rows input, memory; /* a token for each request, and each request's recurrent state */
    struct rows saved;         /* spare: as large as `memory` */
};
