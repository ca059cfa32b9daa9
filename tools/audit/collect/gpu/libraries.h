/*
 * The driver and the Sanitizer API, which are loaded at run time, and the collector's lock.
 *
 * Every callback holds the lock. The driver makes some callbacks while it holds locks of its own,
 * so ours is let go during each call into it, and other threads may change the collector's lists
 * then.
 */
#ifndef WRONGROWS_AUDIT_LIBRARIES_H
#define WRONGROWS_AUDIT_LIBRARIES_H

#include <sanitizer.h>
#include <stdbool.h>

/* clang-format off */
#define DRIVER_FUNCTIONS(X)                                                                        \
    X(cuCtxGetId) X(cuGraphAddKernelNode_v2) X(cuGraphDestroyNode) X(cuLaunchKernel)               \
    X(cuMemHostGetDevicePointer_v2) X(cuMemHostRegister_v2) X(cuModuleGetFunction)                 \
    X(cuModuleLoadData) X(cuStreamGetId) X(cuStreamIsCapturing) X(cuFuncLoad)                      \
    X(cuDeviceGetAttribute) X(cuDeviceGetName) X(cuEventCreate) X(cuEventDestroy_v2)               \
    X(cuEventQuery) X(cuEventRecord) X(cuFuncGetModule) X(cuFuncGetName) X(cuFuncGetParamInfo)     \
    X(cuGetErrorName) X(cuGraphAddDependencies_v2) X(cuGraphChildGraphNodeGetGraph)                \
    X(cuGraphEventRecordNodeGetEvent) X(cuGraphEventWaitNodeGetEvent) X(cuGraphGetEdges_v2)        \
    X(cuGraphGetNodes) X(cuGraphKernelNodeGetParams_v2) X(cuGraphMemAllocNodeGetParams)            \
    X(cuGraphMemFreeNodeGetParams) X(cuGraphMemcpyNodeGetParams) X(cuGraphMemsetNodeGetParams)     \
    X(cuGraphNodeGetType) X(cuGraphRemoveDependencies_v2) X(cuGraphUpload) X(cuKernelGetFunction)  \
    X(cuMemAlloc_v2) X(cuMemcpyDtoHAsync_v2) X(cuMemcpyHtoDAsync_v2) X(cuMemsetD8Async)            \
    X(cuPointerGetAttribute) X(cuStreamCreate) X(cuStreamDestroy_v2) X(cuStreamGetCaptureInfo_v3)  \
    X(cuStreamSynchronize) X(cuThreadExchangeStreamCaptureMode)                                    \
    X(cuCtxSynchronize) X(cuGraphKernelNodeGetAttribute) X(cuModuleGetGlobal_v2)                   \
    X(cuTensorMapEncodeTiled) X(cuGraphNodeFindInClone) X(cuGraphNodeGetDependencies_v2)      \
    X(cuMemGetInfo_v2) X(cuMemFree_v2)

#define SANITIZER_FUNCTIONS(X)                                                                     \
    X(sanitizerAddPatches) X(sanitizerEnableDomain) X(sanitizerGetFunctionPcAndSize)               \
    X(sanitizerGetResultString) X(sanitizerGetStreamHandle) X(sanitizerMemcpyHostToDeviceAsync)    \
    X(sanitizerPatchInstructions) X(sanitizerPatchModule) X(sanitizerSetLaunchCallbackData)        \
    X(sanitizerSubscribe) X(sanitizerGetCallbackState) X(sanitizerUnpatchModule)
/* clang-format on */

#define LIBRARY_MEMBER(name) __typeof__(name) *name; /* NOLINT(bugprone-macro-parentheses) */
extern struct library {
    DRIVER_FUNCTIONS(LIBRARY_MEMBER)
    SANITIZER_FUNCTIONS(LIBRARY_MEMBER)
    CUresult (*cuCtxRecordEvent)(CUcontext context, CUevent event); /* NULL before CUDA 12.5 */
} library;

extern Sanitizer_SubscriberHandle subscriber;

/* False, with a `lost` line that says what to install, if a library or a function is missing. */
bool load_libraries(void);

void lock(void);
void unlock(void);

/* TRY(cuEventQuery(event)) is that call's result. MUST is whether it worked, or a `lost` line. */
#define TRY(call) (unlock(), relock((int)library.call))
#define MUST(call) succeeded(TRY(call), #call)

int relock(int result);
bool succeeded(int result, const char *call);

#endif
