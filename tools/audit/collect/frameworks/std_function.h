/* C++'s std::function, as libstdc++ lays it out. An argument of this type is passed by address. */
#ifndef WRONGROWS_STD_FUNCTION_H
#define WRONGROWS_STD_FUNCTION_H

#include <stdbool.h>

enum function_operation { FUNCTION_TYPE, FUNCTION_TARGET, FUNCTION_COPY, FUNCTION_DESTROY };

/* It takes one argument, by address. It may be moved with memcpy(). */
struct std_function {
    void *data[2];
    bool (*manage)(struct std_function *to, const struct std_function *from,
                   enum function_operation operation);
    bool (*invoke)(const struct std_function *self, const void *argument);
};

#endif
