/* Lets a tool watch the host's calls and the work that they issue. See also observe_kernel.h. */
#ifndef WRONGROWS_MODEL_OBSERVE_H
#define WRONGROWS_MODEL_OBSERVE_H

#include "internal.h"

/* A member may be NULL. An observer may write a work's notes, and must not call the API. */
struct model_observer {
    /* Memory that is not stream-ordered; and any that the host frees at once, before it goes. */
    void (*allocated)(const void *base, size_t size, enum memory_kind kind);
    void (*freed)(const void *base, size_t size);

    /* A <<<>>> is about to launch. The launch itself comes from inside the kernel's function. */
    void (*chevrons)(void);

    void (*capture)(cudaGraph_t graph, bool begins);
    /* A node has been given work, which keeps its notes if it comes from another node. */
    void (*node_set)(cudaGraphNode_t node);
    /* It may put the nodes in another order that their edges allow, and set `one_by_one`. */
    void (*instantiated)(cudaGraphExec_t exec);

    /* These four are for streams that are not capturing, and come before any of the work runs. */
    void (*issue)(cudaStream_t stream, struct work *work);
    void (*launch)(cudaStream_t stream, cudaGraphExec_t exec);
    void (*record)(cudaStream_t stream, cudaEvent_t event);
    void (*follow)(cudaStream_t stream, cudaEvent_t event);

    /* The host is about to wait or poll; it has found a stream, an event or (NULL) all complete. */
    void (*looking)(void);
    void (*complete)(const struct object *object);
    /* Between those two, if it only polls. */
    void (*polling)(void);

    /* Around each operation that takes time. One kernel may run inside another. */
    void (*starts)(const struct work *work);
    void (*ends)(const struct work *work);

    /* A call is about to return to the program. */
    void (*returning)(void);
};

/* NULL unless a tool sets it, which it does before the first call. */
extern const struct model_observer *model_observer;

/* For launch_kernel.h. */
void model_chevrons_here(void);

#define MODEL_TELL(member, arguments)                                                              \
    (model_observer && model_observer->member ? model_observer->member arguments                   \
                                              : (void)0) /* NOLINT(bugprone-macro-parentheses) */

#endif
