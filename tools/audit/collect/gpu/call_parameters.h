/*
 * The structs that hold the parameters of the driver's calls. NVIDIA's header for them is the
 * toolkit's if that has CUPTI, and otherwise the Sanitizer API's. This makes up for the latter's
 * gaps.
 */
#ifndef WRONGROWS_AUDIT_CALL_PARAMETERS_H
#define WRONGROWS_AUDIT_CALL_PARAMETERS_H

#include <sanitizer.h>

/* 13.4 and later name this type, which an older cuda.h lacks. */
typedef struct CUstreamCigCaptureParams_st CUstreamCigCaptureParams;
#include <generated_cuda_meta.h>

/* 13.5 reports cuGraphAddNode_v2, and has no struct for it. */
struct add_node_v2_parameters {
    CUgraphNode *phGraphNode;
    CUgraph hGraph;
    const CUgraphNode *dependencies;
    const CUgraphEdgeData *dependencyData;
    size_t numDependencies;
    CUgraphNodeParams *nodeParams;
};

#if CUDA_VERSION >= 13000
/* 13.0 has none for cuMemcpyBatchAsync_v2. */
struct batch_v2_parameters {
    CUdeviceptr *dsts, *srcs;
    size_t *sizes;
    size_t count;
    CUmemcpyAttributes *attrs;
    size_t *attrsIdxs;
    size_t numAttrs;
    CUstream hStream;
};
#endif

#endif
