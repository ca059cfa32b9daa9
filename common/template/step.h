#pragma once
#include "wrongrows.h"

enum { WIDTH = 64 };

/* Whatever main.c and the step share. It starts zeroed, and lasts for a case's trials. */
struct state {
    struct rows input, output;
    int factor;         /* this trial's, on the host */
    int *device_factor; /* the same number, on the device */
};
