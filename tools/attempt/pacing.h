/* How `wrongrows try` tells an attempt's program on the CPU model to pace its trials. */
#ifndef WRONGROWS_PACING_H
#define WRONGROWS_PACING_H

#include <stdbool.h>

#define PACING_VARIABLE "WRONGROWS_PACING"

/* The host goes on to the next step, and does not wait for the device. */
#define PACING_HOST_AHEAD "host-ahead"

/* The host waits as usual, but its copies of the inputs are spoilt as soon as a step returns. */
#define PACING_SPOILT_INPUTS "spoilt-inputs"

/* A query finds work unfinished for far longer than usual. */
#define PACING_SLOW_ANSWERS "slow-answers"

/* Inside that program: whether this is the pacing that was asked for. */
bool is_paced(const char *pacing);

#endif
