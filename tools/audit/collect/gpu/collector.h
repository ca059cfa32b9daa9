/*
 * What the files of the GPU's collector share. inject.c receives the driver's callbacks and hands
 * them on. There are two kinds: one as each API call starts and ends, where CUDA can be called, and
 * others from within the driver, where only the Sanitizer API can.
 */
#ifndef WRONGROWS_AUDIT_COLLECTOR_H
#define WRONGROWS_AUDIT_COLLECTOR_H

#include "audit/collect/containers.h"
#include "audit/collect/recorder.h"
#include "audit/extract/saving.h"
#include "audit/reorder/chain.h"
#include "libraries.h"
#include "machine_code.h"

#include <generated_cuda_meta.h>

#define KEY(handle) ((uint64_t)(uintptr_t)(handle))

/* inject.c: the API call that this thread is in. */

extern _Thread_local struct call {
    const char *name; /* NULL outside any that the collector follows */
    const void *parameters;
    CUcontext context;
    CUstream stream; /* if it takes one */
    uint32_t location;
    bool captured; /* its work goes into a graph */
    bool succeeded;
    bool launches_graph;
} call;

uint32_t this_thread(void);

/* python.c */

void find_python(void);

/*
 * The Python line that this thread is at, or false. Call it without the lock. It waits for the GIL
 * only if allowed to: an allocator may hold a lock that the GIL's owner wants.
 */
bool python_location(char *location, size_t size, bool may_wait);

/* modules.c */

void on_context(const Sanitizer_ResourceContextData *context);
void on_module(const Sanitizer_ResourceModuleData *module);
struct traits traits_of_kernel(CUmodule module, const char *name);

/* streams.c: contexts, streams, events, the host's waits, and captures. */

uint32_t device_number(CUcontext context);
void define_device(CUcontext context, const char *description);
uint32_t stream_number(CUcontext context, Sanitizer_StreamHandle stream);
uint32_t stream_of_call(void);
uint32_t event_number(CUevent event);
void host_waited_for(uint32_t stream);
void host_waits_for_device(void);
void context_ends(CUcontext context);
/* For an operation that is a host function, or a graph that has one. */
void host_function_issued(uint32_t op, uint32_t stream);
/* Call after issuing copies. A host function ahead of them may fill their sources, and rightly. */
void spare_sources(uint32_t stream);

void on_stream_destroyed(const Sanitizer_ResourceStreamData *stream);
void on_event(Sanitizer_CallbackId id, const Sanitizer_EventData *event);
void on_synchronised(Sanitizer_CallbackId id, const Sanitizer_SynchronizeData *waited);
void after_stream_create(void);
void after_green_stream_create(void);
void after_stream_query(void);
void after_event_query(void);
void after_host_function(void);
void after_unfollowed_wait(void);

/* captures.c: which capture made a graph, and which line each node. */

bool any_capture(void);
bool is_capturing(CUstream stream);
uint32_t capture_of(CUgraph graph);
uint32_t location_of_node(CUgraphNode node);
void after_begin_capture(void);
void after_end_capture(void);
void after_captured_work(void);
void after_add_node(void);
void before_graph_destroy(void);

/* memory.c: allocations, copies and memsets. */

void on_memory(Sanitizer_CallbackId id, const Sanitizer_ResourceMemoryData *memory);
void on_copy(const Sanitizer_MemcpyData *copy);
void on_memset(const Sanitizer_MemsetData *memset);
void after_copy(void);
void after_batch(void);
void after_unread_batch(void);
void after_allocate_async(void);
void after_free_async(void);
/* Whether a node's copy has outlived its pinned memory, which the collector must then not read. */
bool lost_pinned_memory(const struct task *task);
struct task copy_task(const CUDA_MEMCPY3D *copy);
struct task memset_task(const CUDA_MEMSET_NODE_PARAMS *memset);

/* nodes.c: a graph as the driver has it. */

struct node {
    struct task task;   /* which owns its arguments */
    const char *symbol; /* a kernel's, while its module is loaded */
    CUevent event;      /* that it records or waits for */
    CUgraphNode handle;
    struct saved_node saved;
    uint32_t last; /* where its edges leave from: for a child graph, its end */
    bool disabled;
    bool may_wait; /* for something that another branch does */
};

/* One graph's own nodes, and its edges by their places among them. Release it with free_shape(). */
struct shape {
    CUgraphNode *nodes;
    struct chain_edge *edges;
    bool *programmatic;
    size_t node_count, edge_count;
};

bool read_shape(CUgraph graph, struct shape *shape);
void free_shape(struct shape *shape);

/* Reads a node. For a child graph that is an empty one, and *child is set. */
struct node read_node(CUgraphNode handle, CUgraph *child);
struct node kernel_node(const CUDA_KERNEL_NODE_PARAMS *kernel);
struct task opaque_task(const char *what);
char *read_arguments(CUfunction function, void **pointers, void **extra);

/* graphs.c: executable graphs, and their updates. */

struct graph {
    uint32_t number;
    uint64_t launches;
    struct node *nodes;
    struct edge {
        uint32_t from, to;
        bool programmatic;
    } * edges;
    size_t node_count, edge_count;
    /* Its nodes' numbers, from 1: by the handles that it was made from, and by the driver's
     * launches. */
    struct audit_table by_handle, by_launch;
};

/* NULL if it could not be read. */
struct graph *find_graph(CUgraphExec exec);
void after_instantiate(void);
void after_update(void);
void before_exec_destroy(void);
void after_set_kernel(void);
void after_set_copy(void);
void after_set_memset(void);
void after_set_event(void);
void after_set_enabled(void);
void after_set_any(void);
void after_set_child(void);

/* watch.c: following kernels' accesses, for one launch at a time. */

/* A kernel that the driver started during this thread's call. */
struct started {
    struct task task;
    struct traits traits;
    uint32_t node;   /* from 1, or 0 */
    uint32_t launch; /* its number in the shadow */
    bool watched;
    bool shares_number; /* with another that is being watched */
};

/* Whether this call's kernels can be watched. If so, end_watch() must follow. */
bool begin_watch(bool alone);
/* One of these is for every kernel that starts. `early` says to note its loads before its wait. */
void let_kernel_by(const Sanitizer_LaunchData *launch);
struct started start_kernel(const Sanitizer_LaunchData *launch, bool watch, bool early);
void name_kernel(const struct started *kernel, uint32_t op);
void end_watch(void);
/* Records the footprints of launches that were left running, if they have ended. */
void catch_up(void);
void forget_written_pages(void);
void on_context_destroy(const Sanitizer_ResourceContextData *destroyed);
/* Between two calls of this, no capture takes our calls for a breach of its rules. */
void swap_capture_mode(void);
/* Waits a limited time for the call's stream, and returns whether its work has ended. */
bool call_finishes(void);

/* launches.c and replays.c: direct launches, and those of graphs. */

void before_launch(void);
void on_launch(const Sanitizer_LaunchData *launch);
void after_launch(void);
void learn_launches(struct graph *graph, CUgraphExec exec);
void before_replay(void);
void on_node(const Sanitizer_GraphNodeLaunchData *node);
void after_replay(void);

/* saving.c: one launch, for `bundle`. These do nothing unless it asked. */

void read_save_request(void);
void keep_cubin(const Sanitizer_ResourceModuleData *module, int sm);
uint32_t cubin_of(CUmodule module);
void keep_allocation(struct saved_allocation allocation);
void forget_allocation(uint64_t address);
void save_before(const struct graph *graph);
void save_after(const struct graph *graph, uint32_t op);

/* reorder.c */

void before_reordered(void);
void after_reordered(void);

#endif
