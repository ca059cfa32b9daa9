/* For .cu files: a step's own graph launches, and kernels that need a newer GPU. */
#ifndef WRONGROWS_LAUNCH_H
#define WRONGROWS_LAUNCH_H

/*
 * A step may instantiate and launch graphs itself. These pass its calls on to CUDA, and let the
 * harness count the launches, and draw or withhold the graphs.
 */
static inline cudaError_t observed_instantiate(cudaGraphExec_t *exec, cudaGraph_t graph,
                                               unsigned long long flags = 0)
{
    return cudaGraphInstantiateWithFlags(exec, observed_graph(graph), flags);
}

/* CUDA 11's form. Since CUDA 12, the runtime too ignores the last three. */
static inline cudaError_t observed_instantiate(cudaGraphExec_t *exec, cudaGraph_t graph,
                                               cudaGraphNode_t *, char *, size_t)
{
    return observed_instantiate(exec, graph);
}

#undef cudaGraphLaunch
#undef cudaGraphInstantiateWithParams
#define cudaGraphLaunch(...) counted_graph_launch(__VA_ARGS__)
#define cudaGraphInstantiate(...) observed_instantiate(__VA_ARGS__)
#define cudaGraphInstantiateWithFlags(...) observed_instantiate(__VA_ARGS__)
#define cudaGraphInstantiateWithParams(exec, graph, parameters)                                    \
    cudaGraphInstantiateWithParams(exec, observed_graph(graph), parameters)

/* Skips unless the GPU runs a copy of the kernel that was compiled for sm_90 or later. */
static inline void require_sm90(const void *kernel)
{
    cudaFuncAttributes attributes;
    CHECK(cudaFuncGetAttributes(&attributes, kernel));
    if (attributes.ptxVersion < 90)
        stop(EXIT_SKIPPED, "needs a GPU and a build for sm_90 or later, and this kernel is sm_%d",
             attributes.ptxVersion);
}

/* Skips unless a graph can hold this kernel's programmatic dependent launch. */
static inline void require_pdl(const void *kernel)
{
    int driver;
    CHECK(cudaDriverGetVersion(&driver));
    if (CUDART_VERSION < 12030 || driver < 12030)
        stop(EXIT_SKIPPED, "programmatic dependent launch in a graph needs CUDA 12.3 or later");
    require_sm90(kernel);
}

/* Older GPUs lack these. They trap, so that a wait can never be compiled away in silence. */
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 900
#define cudaGridDependencySynchronize() __trap()
#define cudaTriggerProgrammaticLaunchCompletion() __trap()
#endif

#endif
