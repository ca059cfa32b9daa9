/* The driver's calls. Arguments hold pointers, so the memory has to be at its old addresses. */
#include "replay.h"

enum { ATTEMPTS = 8, PORTABLE_CLUSTER = 8 };

static CUstream main_stream;
static CUfunction *functions;

static const char *error_name(CUresult result)
{
    const char *name = NULL;
    cuGetErrorName(result, &name);
    return name ? name : "an unknown error";
}

void check(CUresult result, const char *call)
{
    if (result != CUDA_SUCCESS)
        stop(EXIT_ERROR, "%.*s failed with %s", (int)strcspn(call, "("), call, error_name(result));
}

static void issue_kernel(const struct node *node, CUstream stream)
{
    CUlaunchAttribute attributes[2];
    unsigned count = 0;
    if (node->cluster[0])
        attributes[count++] = (CUlaunchAttribute){
            .id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
            .value.clusterDim = {node->cluster[0], node->cluster[1], node->cluster[2]}};
    if (node->cooperative)
        attributes[count++] =
            (CUlaunchAttribute){.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE, .value.cooperative = 1};
    const CUlaunchConfig config = {
        node->grid[0],  node->grid[1],      node->grid[2], node->block[0], node->block[1],
        node->block[2], node->shared_bytes, stream,        attributes,     count};
    CHECK(cuLaunchKernelEx(&config, functions[node - nodes], saved.arguments[node - nodes].pointers,
                           NULL));
}

/* Where a saved address is in this process. Only a constant's is another. */
static CUdeviceptr here(CUdeviceptr address)
{
    for (const struct constant *at = constants; at->name; at++)
        if (address - at->saved_at < at->size)
            return at->address + (address - at->saved_at);
    return address;
}

void issue(const struct node *node, CUstream stream)
{
    const CUdeviceptr to = here(node->to), from = here(node->from);
    const CUDA_MEMCPY2D copy = {.srcMemoryType = CU_MEMORYTYPE_DEVICE,
                                .srcDevice = from,
                                .srcPitch = node->from_pitch,
                                .dstMemoryType = CU_MEMORYTYPE_DEVICE,
                                .dstDevice = to,
                                .dstPitch = node->to_pitch,
                                .WidthInBytes = node->width,
                                .Height = node->rows};
    if (node->kind == KERNEL)
        issue_kernel(node, stream);
    else if (node->kind == COPY && node->rows == 1)
        CHECK(cuMemcpyDtoDAsync(to, from, node->width, stream));
    else if (node->kind == COPY)
        CHECK(cuMemcpy2DAsync(&copy, stream));
    else if (node->element_size == 4)
        CHECK(cuMemsetD2D32Async(to, node->to_pitch, node->value, node->width / 4, node->rows,
                                 stream));
    else if (node->element_size == 2)
        CHECK(cuMemsetD2D16Async(to, node->to_pitch, (unsigned short)node->value, node->width / 2,
                                 node->rows, stream));
    else
        CHECK(cuMemsetD2D8Async(to, node->to_pitch, (unsigned char)node->value, node->width,
                                node->rows, stream));
}

void issue_in_order(CUstream stream)
{
    for (const struct node *node = nodes; node->number; node++)
        issue(node, stream);
}

void run(void (*issue_all)(CUstream stream), unsigned char *result)
{
    const struct range *end = saved.ranges + saved.range_count;
    for (const struct range *range = saved.ranges; range < end; range++)
        CHECK(cuMemcpyHtoD(range->address, saved.before + range->offset, range->size));
    for (const struct constant *at = constants; at->name; at++)
        CHECK(cuMemcpyHtoD(at->address, saved.before + offset_of(at->saved_at), at->size));
    CHECK(cuCtxSynchronize()); /* those copies may return before they are complete */
    issue_all(main_stream);
    CHECK(cuStreamSynchronize(main_stream));
    for (const struct range *range = saved.ranges; range < end; range++)
        CHECK(cuMemcpyDtoH(result + range->offset, range->address, range->size));
    for (const struct constant *at = constants; at->name; at++)
        CHECK(cuMemcpyDtoH(result + offset_of(at->saved_at), at->address, at->size));
}

/* The ranges from *next on that are within `gap` of each other, rounded out to whole units. */
static struct range cover(size_t *next, size_t unit, size_t gap)
{
    const CUdeviceptr low = saved.ranges[*next].address / unit * unit;
    CUdeviceptr high = low;
    for (; *next < saved.range_count && saved.ranges[*next].address / unit * unit <= high + gap;
         ++*next)
        high = (saved.ranges[*next].address + saved.ranges[*next].size + unit - 1) / unit * unit;
    return (struct range){low, high - low, 0};
}

/* This has to come before there is a context. Each new process is laid out afresh, at random. */
static void reserve_addresses(char **argv)
{
    for (size_t next = 0; next < saved.range_count;) {
        const struct range wanted = cover(&next, (size_t)32 << 20, (size_t)64 << 30);
        CUdeviceptr got = 0;
        if (cuMemAddressReserve(&got, wanted.size, 0, wanted.address, 0) == CUDA_SUCCESS &&
            got == wanted.address)
            continue;
        const char *earlier = getenv("REPLAY_ATTEMPT");
        const char attempt[] = {(char)(earlier ? *earlier + 1 : '2'), '\0'};
        if (*attempt <= '0' + ATTEMPTS && setenv("REPLAY_ATTEMPT", attempt, 1) == 0)
            execv("/proc/self/exe", argv);
        stop(EXIT_SKIPPED, "the driver would not give the saved addresses, %zu MiB at %#llx",
             wanted.size >> 20, wanted.address);
    }
}

static void map_memory(CUdevice device)
{
    const CUmemAllocationProp kind = {.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                      .location = {CU_MEM_LOCATION_TYPE_DEVICE, device}};
    const CUmemAccessDesc access = {kind.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    size_t unit;
    CHECK(cuMemGetAllocationGranularity(&unit, &kind, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
    for (size_t next = 0; next < saved.range_count;) {
        const struct range block = cover(&next, unit, 0);
        CUmemGenericAllocationHandle handle;
        CHECK(cuMemCreate(&handle, block.size, &kind, 0));
        CHECK(cuMemMap(block.address, block.size, 0, handle, 0));
        CHECK(cuMemSetAccess(block.address, block.size, &access, 1));
    }
}

static CUfunction find_kernel(CUmodule module, const struct node *node)
{
    CUfunction function;
    int most = 0;
    CHECK(cuModuleGetFunction(&function, module, node->symbol));
    CHECK(cuFuncGetAttribute(&most, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, function));
    if ((int)node->shared_bytes > most)
        CHECK(cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                 (int)node->shared_bytes));
    if (node->cluster[0] * node->cluster[1] * node->cluster[2] > PORTABLE_CLUSTER)
        CHECK(cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1));
    return function;
}

/* The driver may load a kernel later, so each cubin is kept. */
static void load_kernels(void)
{
    functions = allocate(saved.node_count * sizeof(CUfunction));
    for (unsigned cubin = 1; files[cubin].name; cubin++) {
        CUmodule module;
        CHECK(cuModuleLoadData(&module, read_file(&files[cubin])));
        for (const struct node *node = nodes; node->number; node++)
            if (node->cubin == cubin)
                functions[node - nodes] = find_kernel(module, node);
        for (struct constant *at = constants; at->name; at++)
            if (at->cubin == cubin)
                CHECK(cuModuleGetGlobal(&at->address, NULL, module, at->name));
    }
}

static void print_gpu(CUdevice device, int sm)
{
    char name[128], driver[32] = "unknown";
    int version;
    CHECK(cuDeviceGetName(name, sizeof name, device));
    CHECK(cuDriverGetVersion(&version));
    FILE *banner = fopen("/proc/driver/nvidia/version", "r");
    while (banner && !strchr(driver, '.') && fscanf(banner, "%31s", driver) == 1)
        continue;
    if (banner)
        fclose(banner);
    printf("%s (SM%d), driver %s for CUDA %d.%d\n", name, sm, driver, version / 1000,
           version % 1000 / 10);
}

void open_gpu(char **argv)
{
    CUdevice device;
    CUcontext context;
    int major, minor;
    const CUresult started = cuInit(0);
    if (started != CUDA_SUCCESS)
        stop(EXIT_SKIPPED, "no usable GPU: %s", error_name(started));
    CHECK(cuDeviceGet(&device, 0));
    CHECK(cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device));
    CHECK(cuDeviceGetAttribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device));
    const int sm = 10 * major + minor;
    if (bundle.sm && sm != bundle.sm)
        stop(EXIT_SKIPPED, "the kernels are for the architecture SM%d, and this GPU is SM%d",
             bundle.sm, sm);
    reserve_addresses(argv);
    print_gpu(device, sm);
    CHECK(cuDevicePrimaryCtxRetain(&context, device));
    CHECK(cuCtxSetCurrent(context));
    CHECK(cuStreamCreate(&main_stream, CU_STREAM_NON_BLOCKING));
    map_memory(device);
    load_kernels();
}
