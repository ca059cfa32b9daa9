/* The calling thread's Python frames, if the process has CPython. */
#ifndef WRONGROWS_PYTHON_FRAMES_H
#define WRONGROWS_PYTHON_FRAMES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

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

/* Frameworks, their generated code and the standard library: all between the user and a launch. */
bool is_python_plumbing(const char *file);

/* A frame and its callers. It can be read only until that frame returns. */
struct python_stack {
    const char *frame; /* NULL if it is empty */
};

struct python_stack own_python_stack(void);

/*
 * The stack of the one other thread that is in a function of that name, from that function
 * outwards. It is empty if there is none, or several. Read it only if that thread waits for this.
 */
struct python_stack only_python_stack_in(const char *function);

/* python_frames(), for any stack. */
size_t read_python_stack(struct python_stack stack, struct python_frame *frames, size_t most);

/* Stacks with the same key have the same frames. It is far quicker to get, and 0 for no frames. */
uint64_t python_stack_key(struct python_stack stack);

#endif
