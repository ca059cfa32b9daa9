/*
 * The fixed list. A promise's name is its case in results files, so it must not change.
 * The statements are the gist of the comments in cuda_runtime_api.h, CUDA 13.0.
 */
#include "promises.h"

#include "stop.h"

#define UPDATE "cudaGraphExecUpdate: on success, the nodes have the new graph's parameters"
#define SET_KERNEL "cudaGraphExecKernelNodeSetParams: any field may change, for later launches only"
#define SET_COPY                                                                                   \
    "cudaGraphExecMemcpyNodeSetParams1D: the node works as if it had been instantiated so"
#define OTHER_MEMORY                                                                               \
    "cudaGraphExecMemcpyNodeSetParams1D: a change of an operand's mapping is refused"
#define SET_MEMSET                                                                                 \
    "cudaGraphExecMemsetNodeSetParams: the node works as if it had been instantiated so"
#define SET_CHILD                                                                                  \
    "cudaGraphExecChildGraphNodeSetParams: a child's nodes are updated by the same rules"
#define BODY "cudaGraphExecUpdate: a body's nodes and a handle's default are updated too"
#define DISABLED "cudaGraphNodeSetEnabled: until it is enabled again, the node acts as an empty one"
#define LAUNCH "cudaGraphLaunch: a launch follows its stream, and the graph's earlier launches"
#define ALLOCATION "cudaGraphAddMemAllocNode: the memory is usable from that node until it is freed"
#define AUTO_FREE "cudaGraphInstantiateWithFlags: the flag frees what is left before each relaunch"

/* clang-format off */
#define LARGER_GRID .grid = {16, 8, 2}
#define A_KERNEL .type = KERNEL
#define A_COPY .type = COPY
#define A_MEMSET .type = MEMSET

/* A node that is not given is a PLAIN kernel. */
const struct promise promises[] = {
    {"kernel: argument", SET_KERNEL, .b = {.value = 22}},
    {"kernel: end of a struct argument", SET_KERNEL,
        .a = {.kernel = SMALL_TABLE}, .b = {.kernel = SMALL_TABLE, .last_in_table = 1}},
    {"kernel: end of an 8 KiB argument", SET_KERNEL,
        .a = {.kernel = LARGE_TABLE}, .b = {.kernel = LARGE_TABLE, .last_in_table = 1}},
    {"kernel: grid", SET_KERNEL, .a = {.grid = {1, 1, 1}}, .b = {LARGER_GRID}},
    {"kernel: block", SET_KERNEL, .b = {.block = {4, 8, 4}}},
    {"kernel: dynamic shared memory", SET_KERNEL,
        .a = {.shared_bytes = KIB}, .b = {.shared_bytes = MOST_SHARED}},
    {"kernel: function with more arguments", SET_KERNEL, .b = {.kernel = SMALL_TABLE}},
    {"kernel: function with 8 KiB of arguments", SET_KERNEL, .b = {.kernel = LARGE_TABLE}},
    {"kernel: function with shared memory", SET_KERNEL, .b = {.kernel = STATIC_SHARED}},

    {"clusters: with and without", UPDATE, .b = {.cluster = 2}},
    {"clusters: size", UPDATE, .a = {.cluster = 2}, .b = {.cluster = 4}},
    {"clusters: same size, new grid", SET_KERNEL,
        .a = {.cluster = 2}, .b = {.cluster = 2, LARGER_GRID}},
    {"clusters: function with and without", SET_KERNEL, .b = {.kernel = CLUSTER_OF_2}},
    {"clusters: function with another size", SET_KERNEL,
        .a = {.kernel = CLUSTER_OF_2}, .b = {.kernel = CLUSTER_OF_4}},

    {"copy: source", SET_COPY, .a = {A_COPY}, .b = {A_COPY, .from = 4096}},
    {"copy: alignment", SET_COPY, .a = {A_COPY}, .b = {A_COPY, .from = 1, .to = 3}},
    {"copy: size", SET_COPY, .a = {A_COPY, .bytes = 3}, .b = {A_COPY, .bytes = 131072}},
    {"copy: upload's source and size", SET_COPY,
        .a = {A_COPY, .from_pinned = true},
        .b = {A_COPY, .from_pinned = true, .from = 4096, .bytes = 131072}},
    {"copy: download's target", SET_COPY,
        .a = {A_COPY, .to_pinned = true}, .b = {A_COPY, .to_pinned = true, .to = 4096}},
    {"copy: device or pinned source", OTHER_MEMORY,
        .a = {A_COPY}, .b = {A_COPY, .from_pinned = true}},

    {"memset: value", SET_MEMSET, .a = {A_MEMSET}, .b = {A_MEMSET, .value = 33}},
    {"memset: target", SET_MEMSET,
        .a = {A_MEMSET, .element = 1}, .b = {A_MEMSET, .element = 1, .to = 4099}},
    {"memset: size", SET_MEMSET, .a = {A_MEMSET}, .b = {A_MEMSET, .bytes = 1020}},
    {"memset: element size", SET_MEMSET, .a = {A_MEMSET}, .b = {A_MEMSET, .element = 2}},
    {"memset: target and value of rows", SET_MEMSET,
        .a = {A_MEMSET, .rows = 4}, .b = {A_MEMSET, .rows = 4, .to = 4100, .value = 33}},

    {"disabled: kernel, off and on", DISABLED, .b = {.disabled = true}},
    {"disabled: copy, off and on", DISABLED, .a = {A_COPY}, .b = {A_COPY, .disabled = true}},
    {"disabled: kernel, changed while off", DISABLED,
        .a = {.disabled = true}, .b = {.disabled = true, LARGER_GRID}},
    {"disabled: copy, changed while off", DISABLED,
        .a = {A_COPY, .disabled = true}, .b = {A_COPY, .disabled = true, .from = 4096}},
    {"disabled: kernel keeps the order", DISABLED,
        .a = {A_KERNEL}, .sequence = disabled_keeps_order},
    {"disabled: copy keeps the order", DISABLED, .a = {A_COPY}, .sequence = disabled_keeps_order},
    {"disabled: memset keeps the order", DISABLED,
        .a = {A_MEMSET}, .sequence = disabled_keeps_order},

    {"child: kernel", SET_CHILD, .nesting = IN_CHILD, .b = {.value = 22, LARGER_GRID}},
    {"child: copy", SET_CHILD, .nesting = IN_CHILD, .a = {A_COPY}, .b = {A_COPY, .from = 4096}},
    {"child: memset", SET_CHILD, .nesting = IN_CHILD, .a = {A_MEMSET}, .b = {A_MEMSET, .value = 33}},

    {"conditional: kernel", BODY, .nesting = IN_BODY, .b = {.value = 22, LARGER_GRID}},
    {"conditional: copy", BODY, .nesting = IN_BODY, .a = {A_COPY}, .b = {A_COPY, .from = 4096}},
    {"conditional: memset", BODY, .nesting = IN_BODY, .a = {A_MEMSET}, .b = {A_MEMSET, .value = 33}},
    {"conditional: default", BODY, .nesting = IN_BODY, .b = {.body_off = true}},

    {"allocation: blocks stay apart", ALLOCATION,
        .sequence = allocations_stay_apart, .allocates = true},
    {"allocation: outlives its launch", ALLOCATION,
        .sequence = allocation_outlives_launch, .allocates = true},
    {"allocation: freed on relaunch", AUTO_FREE,
        .sequence = allocation_freed_on_launch, .allocates = true},
    {"allocation: its writer is changed", SET_KERNEL,
        .sequence = set_beside_allocation, .allocates = true},

    {"launches: back to back", LAUNCH, .sequence = back_to_back},
    {"launches: on two streams", LAUNCH, .sequence = on_two_streams},
    {"launches: a change before each", SET_KERNEL, .sequence = set_between_launches},
};
/* clang-format on */

const int promise_count = LENGTH(promises);

#ifdef CUDA_MODEL
enum { ON_MODEL = true };
#else
enum { ON_MODEL = false };
#endif

static const char *lacking_for_node(struct node node)
{
    int driver;
    struct cudaFuncAttributes built;
    CHECK(cudaDriverGetVersion(&driver));
    CHECK(cudaFuncGetAttributes(&built, kernel_address(PLAIN)));
    const bool clusters =
        node.cluster || node.kernel == CLUSTER_OF_2 || node.kernel == CLUSTER_OF_4;
    if (ON_MODEL && (clusters || node.shared_bytes))
        return "needs a GPU";
    if (clusters && built.ptxVersion < 90)
        return "needs a GPU and a build for sm_90";
    if ((int)node.shared_bytes > bench.most_shared)
        return "needs more shared memory";
    if (node.kernel == LARGE_TABLE && (!kernel_address(LARGE_TABLE) || driver < 12010))
        return "needs CUDA 12.1 and sm_70";
    return NULL;
}

const char *lacking_for(const struct promise *promise)
{
    if (promise->sequence == disabled_keeps_order && promise->a.type == MEMSET &&
        why_not_risk_a_fault())
        return why_not_risk_a_fault();
    if (promise->allocates && !bench.has_pools)
        return "needs memory pools";
    if (promise->nesting == IN_BODY && !have_conditional_nodes())
        return ON_MODEL ? "needs a GPU" : "needs CUDA 12.4";
    const char *lacking = lacking_for_node(promise->a);
    return lacking ? lacking : lacking_for_node(promise->b);
}
