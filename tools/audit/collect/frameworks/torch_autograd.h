/* PyTorch runs a backward pass on threads of its own, which have no Python frames. */
#ifndef WRONGROWS_TORCH_AUTOGRAD_H
#define WRONGROWS_TORCH_AUTOGRAD_H

#include "python_frames.h"

enum { NO_BACKWARD_PASS = -1 };

/* The number of the pass that this thread works on, if it is one of those threads. */
int torch_backward_pass(void);

/*
 * Call it only during such a pass. It gives the stack of the backward() or grad() call that waits
 * for the pass. That is empty if several threads are in such a call, since any could be the one.
 */
struct python_stack torch_backward_call(void);

#endif
