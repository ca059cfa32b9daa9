/* What the one device says of itself. Its limits are those of sm_90; its size is made up. */
#ifndef WRONGROWS_MODEL_DEVICE_PROPERTIES_H
#define WRONGROWS_MODEL_DEVICE_PROPERTIES_H

#include <stddef.h>

/* Each has a field of cudaDeviceProp, a cudaDeviceAttr and its number, and the model's answer. */
#define MODEL_PROPERTIES(X)                                                                        \
    X(int, maxThreadsPerBlock, MaxThreadsPerBlock, 1, 1024)                                        \
    X(size_t, sharedMemPerBlock, MaxSharedMemoryPerBlock, 8, 48 << 10)                             \
    X(size_t, totalConstMem, TotalConstantMemory, 9, 64 << 10)                                     \
    X(int, warpSize, WarpSize, 10, 32)                                                             \
    X(size_t, memPitch, MaxPitch, 11, 0x7fffffff)                                                  \
    X(int, regsPerBlock, MaxRegistersPerBlock, 12, 64 << 10)                                       \
    X(int, clockRate, ClockRate, 13, 1000000)                                                      \
    X(size_t, textureAlignment, TextureAlignment, 14, 512)                                         \
    X(int, deviceOverlap, GpuOverlap, 15, 1)                                                       \
    X(int, multiProcessorCount, MultiProcessorCount, 16, 4)                                        \
    X(int, kernelExecTimeoutEnabled, KernelExecTimeout, 17, 0)                                     \
    X(int, integrated, Integrated, 18, 0)                                                          \
    X(int, canMapHostMemory, CanMapHostMemory, 19, 1)                                              \
    X(int, computeMode, ComputeMode, 20, 0)                                                        \
    X(int, concurrentKernels, ConcurrentKernels, 31, 1)                                            \
    X(int, ECCEnabled, EccEnabled, 32, 0)                                                          \
    X(int, pciBusID, PciBusId, 33, 0)                                                              \
    X(int, pciDeviceID, PciDeviceId, 34, 0)                                                        \
    X(int, memoryClockRate, MemoryClockRate, 36, 1000000)                                          \
    X(int, memoryBusWidth, GlobalMemoryBusWidth, 37, 64)                                           \
    X(int, l2CacheSize, L2CacheSize, 38, 1 << 20)                                                  \
    X(int, maxThreadsPerMultiProcessor, MaxThreadsPerMultiProcessor, 39, 2048)                     \
    X(int, asyncEngineCount, AsyncEngineCount, 40, 2)                                              \
    X(int, unifiedAddressing, UnifiedAddressing, 41, 1)                                            \
    X(int, pciDomainID, PciDomainId, 50, 0)                                                        \
    X(int, major, ComputeCapabilityMajor, 75, 9)                                                   \
    X(int, minor, ComputeCapabilityMinor, 76, 0)                                                   \
    X(int, streamPrioritiesSupported, StreamPrioritiesSupported, 78, 1)                            \
    X(size_t, sharedMemPerMultiprocessor, MaxSharedMemoryPerMultiprocessor, 81, 228 << 10)         \
    X(int, regsPerMultiprocessor, MaxRegistersPerMultiprocessor, 82, 64 << 10)                     \
    X(int, managedMemory, ManagedMemory, 83, 1)                                                    \
    X(int, isMultiGpuBoard, IsMultiGpuBoard, 84, 0)                                                \
    X(int, pageableMemoryAccess, PageableMemoryAccess, 88, 0)                                      \
    X(int, concurrentManagedAccess, ConcurrentManagedAccess, 89, 1)                                \
    X(int, cooperativeLaunch, CooperativeLaunch, 95, 1)                                            \
    X(size_t, sharedMemPerBlockOptin, MaxSharedMemoryPerBlockOptin, 97, 227 << 10)                 \
    X(int, hostRegisterSupported, HostRegisterSupported, 99, 1)                                    \
    X(int, maxBlocksPerMultiProcessor, MaxBlocksPerMultiprocessor, 106, 32)                        \
    X(size_t, reservedSharedMemPerBlock, ReservedSharedMemoryPerBlock, 111, 1 << 10)               \
    X(int, memoryPoolsSupported, MemoryPoolsSupported, 115, 1)                                     \
    X(int, clusterLaunch, ClusterLaunch, 120, 0)

#define MODEL_FIELD(type, field, attribute, number, value) type field;
struct cudaDeviceProp {
    char name[256];
    struct CUuuid_st {
        char bytes[16];
    } uuid;
    size_t totalGlobalMem;
    int maxThreadsDim[3], maxGridSize[3];
    MODEL_PROPERTIES(MODEL_FIELD)
};

#define MODEL_ATTRIBUTE(type, field, attribute, number, value) cudaDevAttr##attribute = (number),
enum cudaDeviceAttr {
    cudaDevAttrMaxBlockDimX = 2,
    cudaDevAttrMaxBlockDimY,
    cudaDevAttrMaxBlockDimZ,
    cudaDevAttrMaxGridDimX,
    cudaDevAttrMaxGridDimY,
    cudaDevAttrMaxGridDimZ,
    MODEL_PROPERTIES(MODEL_ATTRIBUTE)
};

enum cudaComputeMode { cudaComputeModeDefault = 0, cudaComputeModeProhibited = 2 };
enum cudaLimit { cudaLimitStackSize, cudaLimitPrintfFifoSize, cudaLimitMallocHeapSize };

#define cudaDeviceScheduleAuto 0x0
#define cudaDeviceScheduleSpin 0x1
#define cudaDeviceScheduleYield 0x2
#define cudaDeviceScheduleBlockingSync 0x4
#define cudaDeviceBlockingSync cudaDeviceScheduleBlockingSync
#define cudaDeviceScheduleMask 0x7
#define cudaDeviceMapHost 0x8

#endif
