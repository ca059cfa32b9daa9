/* The driver's calls. Arguments hold pointers, so the memory has to be at its old addresses. */
#include "replay.h"

#define CHECK(call) check(call, #call)

enum { ATTEMPTS = 8, PORTABLE_CLUSTER = 8 };

static CUstream stream;
static CUfunction *functions;
static CUgraphExec graph_exec;

static const char *error_name(CUresult result)
{
    const char *name = NULL;
    cuGetErrorName(result, &name);
    return name ? name : "an unknown error";
}

static void check(CUresult result, const char *call)
{
    if (result != CUDA_SUCCESS)
        stop(EXIT_ERROR, "%.*s failed with %s", (int)strcspn(call, "("), call, error_name(result));
}

static void issue_kernel(const struct node *node)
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

static void issue(const struct node *node)
{
    const CUDA_MEMCPY2D copy = {.srcMemoryType = CU_MEMORYTYPE_DEVICE,
                                .srcDevice = node->from,
                                .srcPitch = node->from_pitch,
                                .dstMemoryType = CU_MEMORYTYPE_DEVICE,
                                .dstDevice = node->to,
                                .dstPitch = node->to_pitch,
                                .WidthInBytes = node->width,
                                .Height = node->rows};
    if (node->kind == KERNEL)
        issue_kernel(node);
    else if (node->kind == COPY && node->rows == 1)
        CHECK(cuMemcpyDtoDAsync(node->to, node->from, node->width, stream));
    else if (node->kind == COPY)
        CHECK(cuMemcpy2DAsync(&copy, stream));
    else if (node->element_size == 4)
        CHECK(cuMemsetD2D32Async(node->to, node->to_pitch, node->value, node->width / 4, node->rows,
                                 stream));
    else if (node->element_size == 2)
        CHECK(cuMemsetD2D16Async(node->to, node->to_pitch, (unsigned short)node->value,
                                 node->width / 2, node->rows, stream));
    else
        CHECK(cuMemsetD2D8Async(node->to, node->to_pitch, (unsigned char)node->value, node->width,
                                node->rows, stream));
}

/* Captures the nodes as a chain, and then gives them the table's edges instead. */
static void make_graph(void)
{
    CUgraph graph;
    CUgraphNode *handles = allocate(saved.node_count * sizeof(CUgraphNode));
    CHECK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    for (size_t i = 0; i < saved.node_count; i++) {
        CUstreamCaptureStatus status;
        const CUgraphNode *latest;
        const CUgraphEdgeData *kinds;
        size_t count;
        issue(&nodes[i]);
        CHECK(cuStreamGetCaptureInfo_v3(stream, &status, NULL, NULL, &latest, &kinds, &count));
        handles[i] = latest[0];
    }
    CHECK(cuStreamEndCapture(stream, &graph));
    for (size_t i = 1; i < saved.node_count; i++)
        CHECK(cuGraphRemoveDependencies_v2(graph, &handles[i - 1], &handles[i], NULL, 1));
    for (const struct edge *edge = edges; edge->from; edge++) {
        const CUgraphEdgeData early = {.from_port = CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC,
                                       .type = CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC};
        CHECK(cuGraphAddDependencies_v2(graph, &handles[index_of(edge->from)],
                                        &handles[index_of(edge->to)],
                                        edge->programmatic ? &early : NULL, 1));
    }
    CHECK(cuGraphInstantiateWithFlags(&graph_exec, graph, 0));
    free(handles);
}

void run(bool replay, unsigned char *result)
{
    const struct range *end = saved.ranges + saved.range_count;
    if (replay && !graph_exec)
        make_graph();
    for (const struct range *range = saved.ranges; range < end; range++)
        CHECK(cuMemcpyHtoD(range->address, saved.before + range->offset, range->size));
    CHECK(cuCtxSynchronize()); /* those copies may return before they are complete */
    if (replay)
        CHECK(cuGraphLaunch(graph_exec, stream));
    else
        for (const struct node *node = nodes; node->number; node++)
            issue(node);
    CHECK(cuStreamSynchronize(stream));
    for (const struct range *range = saved.ranges; range < end; range++)
        CHECK(cuMemcpyDtoH(result + range->offset, range->address, range->size));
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
    CHECK(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    map_memory(device);
    load_kernels();
}
