/* There is no profiler to start or stop. The audit takes a start as its cue to trace afresh. */
#include "cuda_runtime_api.h"

#ifdef __cplusplus
extern "C" {
#endif

cudaError_t cudaProfilerStart(void);
#define cudaProfilerStop() cudaSetDevice(0)

#ifdef __cplusplus
}
#endif
