/*
 * Usage: program COLLECTOR [SCENE | CALL]... Starts the collector as the driver does, prints the
 * Sanitizer API that it chose, and plays each scene. A driver's call is made with zeroed
 * parameters.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE /* for dlinfo() */
#endif

#include "mock.h"

#include <dlfcn.h>
#include <generated_cuda_meta.h>
#include <link.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

static __typeof__(mock_report) *report;
static char context, stream;
static CUresult result; /* of the last call, as the collector left it */
#define CONTEXT ((CUcontext)(void *)&context)
#define STREAM ((CUstream)(void *)&stream)

static void report_call(const char *name, const void *parameters, Sanitizer_ApiCallbackSite site)
{
    result = CUDA_SUCCESS;
    const Sanitizer_CallbackData data = {.callbackSite = site,
                                         .functionName = name,
                                         .functionParams = parameters,
                                         .functionReturnValue = &result,
                                         .context = CONTEXT};
    report(SANITIZER_CB_DOMAIN_DRIVER_API, UINT32_MAX, &data); /* an id that it will not cache */
}

static void make_call(const char *name, const void *parameters)
{
    report_call(name, parameters, SANITIZER_API_ENTER);
    report_call(name, parameters, SANITIZER_API_EXIT);
}
#define CALL(name, ...) make_call(#name, &(name##_params){__VA_ARGS__})

static void set_memory(const char *name, const void *parameters, Sanitizer_MemsetData reported)
{
    reported.context = CONTEXT;
    reported.hStream = (Sanitizer_StreamHandle)(void *)&stream;
    report_call(name, parameters, SANITIZER_API_ENTER);
    report(SANITIZER_CB_DOMAIN_MEMSET, SANITIZER_CBID_MEMSET_STARTING, &reported);
    report_call(name, parameters, SANITIZER_API_EXIT);
}

/* 10 words, and 3 rows of 5 half words. `in_bytes` is how the Sanitizer API gives the widths. */
static void memsets(bool in_bytes)
{
    set_memory("cuMemsetD32_v2", &(cuMemsetD32_v2_params){0xa000, 7, 10},
               (Sanitizer_MemsetData){
                   .address = 0xa000, .width = in_bytes ? 40 : 10, .height = 1, .elementSize = 4});
    set_memory("cuMemsetD2D16Async_ptsz", &(cuMemsetD2D16Async_params){0xb000, 64, 7, 5, 3, STREAM},
               (Sanitizer_MemsetData){.address = 0xb000,
                                      .width = in_bytes ? 10 : 5,
                                      .height = 3,
                                      .pitch = 64,
                                      .elementSize = 2});
}

/* As PyTorch's expandable segments grow and shrink, and as a handle's number is used again. */
static void mapped_once(void)
{
    CUmemGenericAllocationHandle handle = 1;
    CALL(cuMemMap, 0x1000, 0x1000, 0, 1, 0);
    CALL(cuMemMap, 0x2000, 0x1000, 0, 2, 0);
    CALL(cuMemUnmap, 0x1000, 0x2000);
    CALL(cuMemMap, 0x5000, 0x1000, 0, 2, 0);
    CALL(cuMemMap, 0x6000, 0x1000, 0, 1, 0);
    CALL(cuMemCreate, &handle, 0x1000, NULL, 0);
    CALL(cuMemMap, 0x7000, 0x1000, 0, 1, 0);
    CALL(cuMemUnmap, 0x6000, 0x1000);
}

/* Two branches, which the last node names in the given order. */
static struct CUgraph_st join(size_t first, size_t second)
{
    return (struct CUgraph_st){3,
                               {{.type = CU_GRAPH_NODE_TYPE_EMPTY},
                                {.type = CU_GRAPH_NODE_TYPE_EMPTY},
                                {CU_GRAPH_NODE_TYPE_EMPTY, 2, {first, second}, NULL, 0}}};
}

static CUgraphExec instantiate(CUgraph graph)
{
    CUgraphExec exec = (CUgraphExec)graph;
    CALL(cuGraphInstantiateWithFlags, &exec, graph, 0);
    return exec;
}

static void update(struct CUgraph_st fresh)
{
    struct CUgraph_st graph = join(0, 1);
    make_call("cuGraphExecUpdate_v2",
              &(cuGraphExecUpdate_params){instantiate(&graph), &fresh, NULL, NULL});
}

static void capture(CUgraph graph, bool work_escapes)
{
    *graph = join(0, 1);
    CALL(cuStreamBeginCapture_v2, STREAM, CU_STREAM_CAPTURE_MODE_GLOBAL);
    if (work_escapes)
        memsets(true);
    CALL(cuStreamEndCapture, STREAM, &graph);
}

static void cloned(void)
{
    struct CUgraph_st original, copy = join(0, 1);
    CUgraph clone = &copy;
    capture(&original, true);
    CALL(cuGraphClone, &clone, &original);
    instantiate(clone);
}

/* Work escapes the second of three captures, and maybe the third. */
static void children(bool escapes_twice)
{
    struct CUgraph_st parent = join(0, 1), parts[3];
    for (size_t i = 0; i < 3; i++) {
        CUgraphNode node = &parent.nodes[i];
        capture(&parts[i], i == 1 || (i == 2 && escapes_twice));
        CALL(cuGraphAddChildGraphNode, &node, &parent, NULL, 0, &parts[i]);
    }
    instantiate(&parent);
}

static void branches(CUgraphNodeType type)
{
    struct CUgraph_st graph = join(0, 1);
    graph.nodes[1].type = type;
    instantiate(&graph);
}

/* Prints a dot for each "not ready", and a D for each "done". */
static void queries(int count)
{
    memsets(true);
    for (int i = 0; i < count; i++) {
        CALL(cuStreamQuery, STREAM);
        putchar(result == CUDA_SUCCESS ? 'D' : result == CUDA_ERROR_NOT_READY ? '.' : '?');
    }
    putchar('\n');
}

static void *issue_memsets(void *unused)
{
    memsets(true);
    return unused;
}

static void overtaken_wait(void)
{
    const cuStreamSynchronize_params parameters = {STREAM};
    pthread_t other;
    memsets(true);
    report_call("cuStreamSynchronize", &parameters, SANITIZER_API_ENTER);
    if (pthread_create(&other, NULL, issue_memsets, NULL) == 0)
        pthread_join(other, NULL);
    report(SANITIZER_CB_DOMAIN_SYNCHRONIZE, SANITIZER_CBID_SYNCHRONIZE_STREAM_SYNCHRONIZED,
           &(Sanitizer_SynchronizeData){.context = CONTEXT,
                                        .hStream = (Sanitizer_StreamHandle)(void *)&stream});
    report_call("cuStreamSynchronize", &parameters, SANITIZER_API_EXIT);
}

static void free_from_pool(void)
{
    CUdeviceptr block = 0xc000;
    CALL(cuMemAllocAsync, &block, 64, STREAM);
    CALL(cuMemFree_v2, block);
}

/* A chain of three nodes. The last waits only for the start of the second. */
static void launch_order(void)
{
    struct CUgraph_st graph = {
        3,
        {{.type = CU_GRAPH_NODE_TYPE_EMPTY},
         {CU_GRAPH_NODE_TYPE_EMPTY, 1, {0}, NULL, 0},
         {CU_GRAPH_NODE_TYPE_EMPTY, 1, {1}, NULL, CU_GRAPH_KERNEL_NODE_PORT_LAUNCH_ORDER}}};
    instantiate(&graph);
}

static void play(const char *scene)
{
    static const uint64_t zeros[32];
    if (strncmp(scene, "memsets-in-", strlen("memsets-in-")) == 0)
        memsets(strstr(scene, "bytes"));
    else if (strcmp(scene, "mapped-once") == 0)
        mapped_once();
    else if (strcmp(scene, "mapped-again") == 0)
        CALL(cuMemMap, 0x9000, 0x1000, 0, 1, 0);
    else if (strcmp(scene, "updated-alike") == 0)
        update(join(0, 1));
    else if (strcmp(scene, "updated-swapped") == 0)
        update(join(1, 0));
    else if (strcmp(scene, "cloned") == 0)
        cloned();
    else if (strncmp(scene, "children", strlen("children")) == 0)
        children(strstr(scene, "twice"));
    else if (strncmp(scene, "branches", strlen("branches")) == 0)
        branches(strstr(scene, "conditional") ? CU_GRAPH_NODE_TYPE_CONDITIONAL
                                              : CU_GRAPH_NODE_TYPE_EMPTY);
    else if (strncmp(scene, "queries-", strlen("queries-")) == 0)
        queries(scene[strlen("queries-")] - '0');
    else if (strcmp(scene, "overtaken-wait") == 0)
        overtaken_wait();
    else if (strcmp(scene, "free-from-pool") == 0)
        free_from_pool();
    else if (strcmp(scene, "launch-order") == 0)
        launch_order();
    else
        make_call(scene, zeros);
}

int main(int argc, char **argv)
{
    void *collector = argc > 1 ? dlopen(argv[1], RTLD_NOW) : NULL;
    void *found = collector ? dlsym(collector, "InitializeInjection") : NULL;
    int (*initialize)(void);
    memcpy(&initialize, &found, sizeof initialize);
    if (!initialize || !initialize())
        return 2;
    void *sanitizer = dlopen("libsanitizer-public.so", RTLD_NOW | RTLD_NOLOAD);
    struct link_map *file;
    if (!sanitizer || dlinfo(sanitizer, RTLD_DI_LINKMAP, &file) != 0)
        return 0;
    printf("chose %s\n", file->l_name);
    found = dlsym(sanitizer, "mock_report");
    memcpy(&report, &found, sizeof report);
    for (int i = 2; report && i < argc; i++)
        play(argv[i]);
    return 0;
}
