/* The line of Python behind a launch or a tensor. It is asked for thousands of times a step. */
#ifndef WRONGROWS_AUDIT_PYTHON_LOCATION_H
#define WRONGROWS_AUDIT_PYTHON_LOCATION_H

#include <stdint.h>

/*
 * This thread's source location, or 0 if no line of Python leads here. The work of PyTorch's
 * backward pass counts as called from the backward() call that waits for it.
 */
uint32_t python_location(void);

#endif
