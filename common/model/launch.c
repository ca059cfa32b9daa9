/* The program's kernels, by address, and the checks on a launch. */
#include "grid.h"

#include <string.h>

enum { MAX_ARGUMENTS = 32764, ARCHITECTURE = 90 };
enum { THREADS_A_MULTIPROCESSOR = 2048, BLOCKS_A_MULTIPROCESSOR = 32 };

struct known_kernel {
    struct known_kernel *next;
    struct model_kernel kernel;
    int max_shared;
};

static struct known_kernel *kernels;

static struct known_kernel *find(const void *function)
{
    struct known_kernel *known = kernels;

    while (known && known->kernel.function != function)
        known = known->next;
    return known;
}

bool model_add_kernel(struct model_kernel kernel)
{
    if (find(kernel.function))
        return true;

    struct known_kernel *known = model_resize(NULL, sizeof *known);

    if (kernel.max_threads <= 0 || kernel.max_threads > MAX_THREADS)
        kernel.max_threads = MAX_THREADS;
    for (struct known_kernel *other = kernels; other; other = other->next)
        if (strcmp(other->kernel.name, kernel.name) == 0)
            other->kernel.has_namesake = kernel.has_namesake = true;
    *known = (struct known_kernel){kernels, kernel, DEFAULT_SHARED};
    kernels = known;
    return true;
}

static bool within(dim3 size, unsigned x, unsigned y, unsigned z)
{
    return size.x >= 1 && size.x <= x && size.y >= 1 && size.y <= y && size.z >= 1 && size.z <= z;
}

static cudaError_t configure(struct work *work, const struct known_kernel *known,
                             const cudaLaunchConfig_t *config)
{
    const dim3 block = config->blockDim;

    if (!within(config->gridDim, MAX_GRID_X, MAX_GRID_YZ, MAX_GRID_YZ) ||
        !within(block, MAX_THREADS, MAX_THREADS, MAX_BLOCK_Z) ||
        block.x * block.y * block.z > MAX_THREADS)
        return cudaErrorInvalidConfiguration;
    if (block.x * block.y * block.z > (unsigned)known->kernel.max_threads ||
        config->dynamicSmemBytes > (size_t)known->max_shared ||
        (config->numAttrs > 0 && !config->attrs))
        return cudaErrorInvalidValue;
    work->grid = config->gridDim;
    work->block = block;
    work->shared_bytes = config->dynamicSmemBytes;

    for (unsigned i = 0; i < config->numAttrs; i++) {
        const cudaLaunchAttribute *attribute = &config->attrs[i];

        if (attribute->id == cudaLaunchAttributeProgrammaticStreamSerialization)
            work->programmatic = attribute->val.programmaticStreamSerializationAllowed != 0;
        else if (attribute->id != cudaLaunchAttributeIgnore &&
                 attribute->id != cudaLaunchAttributeCooperative &&
                 attribute->id != cudaLaunchAttributePriority)
            return cudaErrorInvalidValue;
    }
    return cudaSuccess;
}

/* Null, or in or just past memory that a kernel can reach. */
static bool reachable(const void *argument)
{
    uintptr_t address;

    memcpy(&address, argument, sizeof address);
    return !address || model_region(address) || model_region(address - 1);
}

static cudaError_t pack(struct work *work, void **arguments)
{
    static _Alignas(16) char packed[MAX_ARGUMENTS];
    const struct model_kernel *kernel = work->kernel;

    work->from = packed;
    for (size_t i = 0; i < kernel->count; i++) {
        const struct model_parameter parameter = kernel->parameters[i];

        if (!arguments || !arguments[i] || parameter.offset + parameter.size > sizeof packed)
            return cudaErrorInvalidValue;
        /* This kernel's accesses will not be checked, so this is the only chance to refuse. */
        if (parameter.pointer && !kernel->rewritten && !reachable(arguments[i]))
            return cudaErrorIllegalAddress;
        memset(packed + work->size, 0, parameter.offset - work->size);
        memcpy(packed + parameter.offset, arguments[i], parameter.size);
        work->size = parameter.offset + parameter.size;
    }
    return cudaSuccess;
}

cudaError_t model_kernel_work(struct work *work, const cudaLaunchConfig_t *config,
                              const void *function, void **arguments)
{
    const struct known_kernel *known = find(function);

    if (!config)
        return cudaErrorInvalidValue;
    if (!known)
        return cudaErrorInvalidDeviceFunction;
    *work = (struct work){.kind = WORK_KERNEL,
                          .name = known->kernel.name,
                          .kernel = &known->kernel,
                          .snapshot = true};

    const cudaError_t error = configure(work, known, config);

    return error ? error : pack(work, arguments);
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t *config, const void *kernel,
                                void **arguments)
{
    struct work work;
    const cudaError_t error = model_kernel_work(&work, config, kernel, arguments);

    return model_result(error ? error : model_submit(config->stream, &work));
}

cudaError_t cudaLaunchKernel(const void *kernel, dim3 grid, dim3 block, void **arguments,
                             size_t shared_bytes, cudaStream_t stream)
{
    const cudaLaunchConfig_t config = {grid, block, shared_bytes, stream, NULL, 0};

    return cudaLaunchKernelExC(&config, kernel, arguments);
}

/* Every grid's blocks can wait for each other, up to MAX_WAITING threads. */
cudaError_t cudaLaunchCooperativeKernel(const void *kernel, dim3 grid, dim3 block, void **arguments,
                                        size_t shared_bytes, cudaStream_t stream)
{
    return cudaLaunchKernel(kernel, grid, block, arguments, shared_bytes, stream);
}

/* Without the rewrite, a kernel is not known until it has been launched. */
cudaError_t cudaFuncGetAttributes(struct cudaFuncAttributes *attributes, const void *kernel)
{
    const struct known_kernel *known = find(kernel);

    if (!attributes || !kernel)
        return model_result(cudaErrorInvalidValue);
    *attributes = (struct cudaFuncAttributes){
        .maxThreadsPerBlock = known ? known->kernel.max_threads : MAX_THREADS,
        .ptxVersion = ARCHITECTURE,
        .binaryVersion = ARCHITECTURE,
        .maxDynamicSharedSizeBytes = known ? known->max_shared : DEFAULT_SHARED};
    return model_result(cudaSuccess);
}

cudaError_t cudaFuncSetAttribute(const void *kernel, enum cudaFuncAttribute attribute, int value)
{
    struct known_kernel *known = find(kernel);

    if (!known)
        return model_result(cudaErrorInvalidDeviceFunction);
    if (attribute == cudaFuncAttributePreferredSharedMemoryCarveout)
        return model_result(cudaSuccess);
    if (attribute != cudaFuncAttributeMaxDynamicSharedMemorySize || value < 0 || value > MAX_SHARED)
        return model_result(cudaErrorInvalidValue);
    known->max_shared = value;
    return model_result(cudaSuccess);
}

cudaError_t cudaFuncSetCacheConfig(const void *kernel, enum cudaFuncCache preference)
{
    (void)preference;
    return model_result(kernel ? cudaSuccess : cudaErrorInvalidDeviceFunction);
}

/* The model has no registers to run out of, and knows no static shared memory before a launch. */
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, const void *kernel,
                                                          int threads, size_t shared_bytes)
{
    if (!blocks || !kernel || threads <= 0)
        return model_result(cudaErrorInvalidValue);
    *blocks =
        threads > MAX_THREADS ? 0 : THREADS_A_MULTIPROCESSOR / WARP / ((threads + WARP - 1) / WARP);
    if (*blocks > BLOCKS_A_MULTIPROCESSOR)
        *blocks = BLOCKS_A_MULTIPROCESSOR;
    if (shared_bytes > 0 && (size_t)*blocks > MAX_SHARED / shared_bytes)
        *blocks = (int)(MAX_SHARED / shared_bytes);
    return model_result(cudaSuccess);
}
