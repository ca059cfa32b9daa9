/* The calling thread's Python frames, if the process has CPython. */
#ifndef WRONGROWS_PYTHON_FRAMES_H
#define WRONGROWS_PYTHON_FRAMES_H

#include <stddef.h>

struct python_frame {
    char file[512]; /* as the file system has it; a longer name begins with "..." */
    int line;       /* 0 if Python knows none */
};

/*
 * Call it once, at start-up. Returns NULL if there is no Python, or if its frames can be read.
 * Otherwise it says why not, as a clause: "Python 3.15 is newer than the audit knows".
 */
const char *find_python(void);

/*
 * Gives at most `most` frames, innermost first, and returns how many. It leaves out the frames of
 * frameworks and of the standard library. If there are no others, it gives the outermost.
 * It takes no lock, not even the GIL, and allocates nothing. A signal handler may call it.
 */
size_t python_frames(struct python_frame *frames, size_t most);

#endif
