/* Each function that the collector looks for succeeds and does nothing, unless a mock has it. */
#include "audit/collect/gpu/libraries.h"

#define DEFAULT(name)                                                                              \
    __attribute__((weak)) int default_##name(void) __asm__(#name);                                 \
    int default_##name(void)                                                                       \
    {                                                                                              \
        return 0;                                                                                  \
    }
DRIVER_FUNCTIONS(DEFAULT)
SANITIZER_FUNCTIONS(DEFAULT)
