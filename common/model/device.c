/* The one device: its properties, versions and limits, and the calls that affect all of it. */
#include "internal.h"

#include "cuda_profiler_api.h"
#include "observe.h"

static cudaError_t answer(int *to, int value)
{
    if (!to)
        return model_result(cudaErrorInvalidValue);
    *to = value;
    return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int *count)
{
    return answer(count, 1);
}

cudaError_t cudaGetDevice(int *device)
{
    return model_in_host_function ? model_result(cudaErrorNotPermitted) : answer(device, 0);
}

cudaError_t cudaDriverGetVersion(int *version)
{
    return answer(version, CUDART_VERSION);
}

cudaError_t cudaRuntimeGetVersion(int *version)
{
    return answer(version, CUDART_VERSION);
}

cudaError_t cudaSetDevice(int device)
{
    return model_result(device == 0 ? cudaSuccess : cudaErrorInvalidDevice);
}

cudaError_t cudaProfilerStart(void)
{
    MODEL_TELL(profiler_starts, ());
    return model_result(cudaSuccess);
}

/* The flags choose how the host waits, which changes no order. */
cudaError_t cudaSetDeviceFlags(unsigned flags)
{
    return model_result(flags <= 0xff ? cudaSuccess : cudaErrorInvalidValue);
}

#define INITIALISER(type, field, attribute, number, value) .field = (value),
static const struct cudaDeviceProp model = {
    .name = "CPU model",
    .totalGlobalMem = (size_t)MODEL_MEMORY,
    .maxThreadsDim = {MAX_THREADS, MAX_THREADS, MAX_BLOCK_Z},
    .maxGridSize = {MAX_GRID_X, MAX_GRID_YZ, MAX_GRID_YZ},
    MODEL_PROPERTIES(INITIALISER)};

cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *properties, int device)
{
    if (!properties)
        return model_result(cudaErrorInvalidValue);
    if (device != 0)
        return model_result(cudaErrorInvalidDevice);
    *properties = model;
    return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int *value, enum cudaDeviceAttr attribute, int device)
{
#define PAIR(type, field, name, number, value) {number, value},
    static const int known[][2] = {MODEL_PROPERTIES(PAIR)};

    if (device != 0)
        return model_result(cudaErrorInvalidDevice);
    if (attribute >= cudaDevAttrMaxBlockDimX && attribute <= cudaDevAttrMaxBlockDimZ)
        return answer(value, model.maxThreadsDim[attribute - cudaDevAttrMaxBlockDimX]);
    if (attribute >= cudaDevAttrMaxGridDimX && attribute <= cudaDevAttrMaxGridDimZ)
        return answer(value, model.maxGridSize[attribute - cudaDevAttrMaxGridDimX]);
    for (size_t i = 0; i < sizeof known / sizeof *known; i++)
        if (known[i][0] == (int)attribute)
            return answer(value, known[i][1]);
    return model_result(cudaErrorInvalidValue);
}

/* They are kept to be read back, and limit nothing. */
static size_t limits[] = {[cudaLimitStackSize] = 1024,
                          [cudaLimitPrintfFifoSize] = 1 << 20,
                          [cudaLimitMallocHeapSize] = 8 << 20};

cudaError_t cudaDeviceGetLimit(size_t *value, enum cudaLimit limit)
{
    if (!value || (unsigned)limit > cudaLimitMallocHeapSize)
        return model_result(value ? cudaErrorUnsupportedLimit : cudaErrorInvalidValue);
    *value = limits[limit];
    return model_result(cudaSuccess);
}

cudaError_t cudaDeviceSetLimit(enum cudaLimit limit, size_t value)
{
    const cudaError_t error = (unsigned)limit > cudaLimitMallocHeapSize
                                  ? cudaErrorUnsupportedLimit
                                  : model_forbidden_during(CAPTURES_STRICT);

    if (!error)
        limits[limit] = value;
    return model_result(error);
}

cudaError_t cudaDeviceSynchronize(void)
{
    const cudaError_t error = model_forbidden_during(CAPTURES_ALL);

    if (!error)
        model_wait_all();
    return model_result(error);
}

cudaError_t cudaDeviceReset(void)
{
    const cudaError_t error = cudaDeviceSynchronize();

    if (!error)
        model_free_all_memory();
    return model_result(error);
}
