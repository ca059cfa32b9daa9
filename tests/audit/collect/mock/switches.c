/*
 * Usage: switches COLLECTOR STEP... Prints each step of a program with modules and graphs, and then
 * plays it. The mocks print "+a" as module a is patched, and "-a" as the patch is taken off.
 */
#include "mock.h"

#include <dlfcn.h>
#include <generated_cuda_meta.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

enum { MANY_LAUNCHES = 5000 };

static __typeof__(mock_report) *report;
static struct mock_gpu *gpu;
static bool has_context = true;
static char context, stream, letters[] = "abc";
static struct CUgraph_st graph = {1, {{.type = CU_GRAPH_NODE_TYPE_EMPTY}}};
static CUgraphExec exec = (CUgraphExec)&graph;
#define CONTEXT ((CUcontext)(void *)&context)
#define STREAM ((CUstream)(void *)&stream)

/* ---- These two stand in for the C library's, so that no step depends on real time. */

static _Atomic bool clock_is_stopped;
static _Atomic long yields;

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int clock_gettime(clockid_t clock, struct timespec *now)
{
    static _Atomic long microseconds;
    (void)clock;
    const long tick = clock_is_stopped ? 0 : gpu && gpu->is_busy ? 1000 : 1;
    const long time = atomic_fetch_add(&microseconds, tick);
    *now = (struct timespec){time / 1000000, time % 1000000 * 1000};
    return 0;
}

/* The collector calls this only while it waits. */
int sched_yield(void)
{
    yields++;
    return 0;
}

/* ---- Calls */

static void report_call(const char *name, const void *parameters, Sanitizer_ApiCallbackSite site)
{
    CUresult result = CUDA_SUCCESS;
    const Sanitizer_CallbackData data = {.callbackSite = site,
                                         .functionName = name,
                                         .functionParams = parameters,
                                         .functionReturnValue = &result,
                                         .context = has_context ? CONTEXT : NULL};
    report(SANITIZER_CB_DOMAIN_DRIVER_API, UINT32_MAX, &data); /* an id that it will not cache */
}

static void make_call(const char *name, const void *parameters)
{
    report_call(name, parameters, SANITIZER_API_ENTER);
    report_call(name, parameters, SANITIZER_API_EXIT);
}
#define CALL(name, ...) make_call(#name, &(name##_params){__VA_ARGS__})

static void report_module(Sanitizer_CallbackId id, char letter)
{
    report(SANITIZER_CB_DOMAIN_RESOURCE, id,
           &(Sanitizer_ResourceModuleData){.context = CONTEXT,
                                           .module = (CUmodule)(void *)strchr(letters, letter)});
}

static void *replay_many(void *unused)
{
    for (int i = 0; i < MANY_LAUNCHES; i++)
        CALL(cuGraphLaunch, exec, STREAM);
    return unused;
}

/* ---- Two threads */

/* The call loads module b, as a lazy driver does, while the other thread waits to switch. */
static void load_in_call(void)
{
    const cuGraphInstantiateWithFlags_params parameters = {&(CUgraphExec){NULL}, &graph, 0};
    pthread_t other;
    clock_is_stopped = true;
    report_call("cuGraphInstantiateWithFlags", &parameters, SANITIZER_API_ENTER);
    const long earlier = yields;
    if (pthread_create(&other, NULL, replay_many, NULL) != 0)
        return;
    while (yields == earlier)
        continue;
    report_module(SANITIZER_CBID_RESOURCE_MODULE_LOADED, 'b');
    printf("made ");
    report_call("cuGraphInstantiateWithFlags", &parameters, SANITIZER_API_EXIT);
    pthread_join(other, NULL);
    clock_is_stopped = false;
}

static const char *intruding_call;
static pthread_t intruder;
static _Atomic bool has_intruded;

static void *intrude(void *unused)
{
    static const uint64_t zeros[32];
    make_call(intruding_call, zeros);
    printf("entered ");
    has_intruded = true;
    return unused;
}

/* Goes on once the other thread is through its call, or is being kept waiting. */
static void start_intruder(void)
{
    const long earlier = yields;
    gpu->on_idle_check = NULL;
    if (pthread_create(&intruder, NULL, intrude, NULL) != 0)
        return;
    while (yields == earlier && !has_intruded)
        continue;
}

/* ---- Steps */

static void play(const char *step)
{
    static const uint64_t zeros[32];
    if (strncmp(step, "load-", strlen("load-")) == 0) {
        report_module(SANITIZER_CBID_RESOURCE_MODULE_LOADED, step[strlen("load-")]);
    } else if (strncmp(step, "unload-", strlen("unload-")) == 0) {
        report_module(SANITIZER_CBID_RESOURCE_MODULE_UNLOAD_STARTING, step[strlen("unload-")]);
    } else if (strcmp(step, "graph") == 0) {
        CALL(cuGraphInstantiateWithFlags, &exec, &graph, 0);
    } else if (strcmp(step, "replay") == 0) {
        CALL(cuGraphLaunch, exec, STREAM);
    } else if (strcmp(step, "many") == 0) {
        replay_many(NULL);
    } else if (strcmp(step, "busy") == 0 || strcmp(step, "idle") == 0) {
        gpu->is_busy = strcmp(step, "busy") == 0;
    } else if (strcmp(step, "pop") == 0 || strcmp(step, "push") == 0) {
        has_context = strcmp(step, "push") == 0;
    } else if (strcmp(step, "full") == 0) {
        gpu->free_bytes = 0;
    } else if (strcmp(step, "begin") == 0) {
        CALL(cuStreamBeginCapture_v2, STREAM, CU_STREAM_CAPTURE_MODE_GLOBAL);
    } else if (strcmp(step, "end") == 0) {
        CALL(cuStreamEndCapture, STREAM, NULL);
    } else if (strcmp(step, "device-graph") == 0) { /* the collector notes it, if it is listening */
        report(SANITIZER_CB_DOMAIN_GRAPHS, SANITIZER_CBID_GRAPHS_GRAPHEXEC_CREATED,
               &(Sanitizer_GraphExecData){.isDeviceLaunch = true});
    } else if (strcmp(step, "lazy-graph") == 0) {
        load_in_call();
    } else if (strcmp(step, "join") == 0) {
        pthread_join(intruder, NULL);
    } else if (*step ==
               '@') { /* another thread makes that call during the next check for idleness */
        intruding_call = step + 1;
        gpu->on_idle_check = start_intruder;
    } else {
        make_call(step, zeros);
    }
}

static void find(const char *library, const char *name, void *pointer)
{
    void *handle = dlopen(library, RTLD_NOW);
    void *found = handle ? dlsym(handle, name) : NULL;
    memcpy(pointer, &found, sizeof found);
}

int main(int argc, char **argv)
{
    int (*initialize)(void) = NULL;
    if (argc > 1)
        find(argv[1], "InitializeInjection", (void *)&initialize);
    if (!initialize || !initialize())
        return 2;
    find("libsanitizer-public.so", "mock_report", (void *)&report);
    find("libcuda.so.1", "mock_gpu", (void *)&gpu);
    for (int i = 2; report && gpu && i < argc; i++) {
        if (strcmp(argv[i], "join") != 0)
            printf("%s ", argv[i]);
        play(argv[i]);
    }
    putchar('\n');
    return 0;
}
