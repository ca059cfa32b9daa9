/* `check` links this into an answer. LEAVE_OUT=N leaves out the Nth launch of a graph. */
#include <cuda_runtime_api.h>
#include <stdlib.h>

cudaError_t __real_cudaGraphLaunch(cudaGraphExec_t exec, cudaStream_t stream);
cudaError_t __wrap_cudaGraphLaunch(cudaGraphExec_t exec, cudaStream_t stream);

cudaError_t __wrap_cudaGraphLaunch(cudaGraphExec_t exec, cudaStream_t stream)
{
    static long launch;
    const char *left_out = getenv("LEAVE_OUT");
    if (left_out && ++launch == strtol(left_out, NULL, 10))
        return cudaSuccess;
    return __real_cudaGraphLaunch(exec, stream);
}
