#pragma once
#include "wrongrows.h"

enum { BATCH = 8, MAX_LENGTH = 8, COLUMNS = 64 };

struct state {
    struct rows tokens, output; /* the requests' tokens, end to end; each request's last one */
    int *lengths, *plan;        /* on the device; the plan says where each request ends */
    bool planned;               /* whether this step has built its plan, for its layers to share */
};
