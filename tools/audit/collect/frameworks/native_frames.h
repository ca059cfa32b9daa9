/* The calling thread's C and C++ frames. */
#ifndef WRONGROWS_NATIVE_FRAMES_H
#define WRONGROWS_NATIVE_FRAMES_H

#include <stddef.h>

/*
 * Gives what backtrace() would: at most `most` return addresses, innermost first. It is many times
 * faster on a stack that it has met before. A signal handler may call it.
 */
size_t audit_native_frames(void **frames, size_t most);

#endif
