/* Stands in for libtorch_cuda.so and libtorch_python.so: callers of a query, by their real names.
 */
#include "mock_callers.h"

#define CALLER(name, symbol)                                                                       \
    static void name(void (*query)(void)) __asm__(symbol);                                         \
    static void name(void (*query)(void))                                                          \
    {                                                                                              \
        query();                                                                                   \
    }

#ifdef PYTHON
void mock_python_query(void (*query)(void))
{
    query();
}
#else
CALLER(pinned, "_ZN2at4cuda12_GLOBAL__N_128CUDACachingHostAllocatorImpl11query_eventE")
CALLER(watchdog_2_4, "_ZN4c10d16ProcessGroupNCCL15watchdogHandlerEv")
CALLER(watchdog_2_8, "_ZN4c10d16ProcessGroupNCCL8Watchdog7runLoopEv")
CALLER(watchdog_2_16, "_ZN4c10d5nccl216ProcessGroupNCCL15timeoutWatchdogEv")
CALLER(work, "_ZN4c10d16ProcessGroupNCCL8WorkNCCL11isCompletedEv")
CALLER(event, "_ZNK3c104cuda4impl13CUDAGuardImpl10queryEventEPv")

const struct mock_caller *mock_callers(void)
{
    static const struct mock_caller callers[] = {
        {"pinned", pinned},
        {"watchdog 2.4", watchdog_2_4},
        {"watchdog 2.8", watchdog_2_8},
        {"watchdog 2.16", watchdog_2_16},
        {"work", work},
        {"event", event},
        {0},
    };
    return callers;
}
#endif
