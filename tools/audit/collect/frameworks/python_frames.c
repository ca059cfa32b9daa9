#include "python_frames.h"

const char *find_python(void)
{
    return "the audit cannot read Python's frames yet";
}

size_t python_frames(struct python_frame *frames, size_t most)
{
    (void)frames, (void)most;
    return 0;
}
