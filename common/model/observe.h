/* Lets a tool watch the host's calls and the work that they issue. See also observe_kernel.h. */
#ifndef WRONGROWS_MODEL_OBSERVE_H
#define WRONGROWS_MODEL_OBSERVE_H

#include "internal.h"

/* A member may be NULL. An observer may write a work's notes, and must not call the API. */
struct model_observer {
    /* Memory that is not stream-ordered. It is still there when `freed` is called. */
    void (*allocated)(const void *base, size_t size, enum memory_kind kind);
    void (*freed)(const void *base, size_t size);

    /* The host frees a stream-ordered block, with no stream. */
    void (*freed_at_once)(const void *base);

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

    /* Around the copies of one batch. */
    void (*batch)(bool begins);

    /* The host is about to wait or poll; it has found a stream, an event or (NULL) all complete. */
    void (*looking)(void);
    void (*complete)(const struct object *object);
    /*
     * For a query, these take the place of `complete`, and of the schedule's choice. If the first
     * returns true, the work runs and the answer is "done". Set both or neither.
     */
    bool (*may_answer)(const struct object *object);
    void (*answered)(const struct object *object);
    /* In place of `complete`, for a call that waited although CUDA does not promise that. */
    void (*happened_to_wait)(cudaStream_t stream);

    /* Around each operation that takes time. One kernel may run inside another. */
    void (*starts)(const struct work *work);
    void (*ends)(const struct work *work);

    void (*profiler_starts)(void);

    /* A call is about to return to the program. */
    void (*returning)(void);
};

/* NULL unless a tool sets it, which it does before the first call. */
extern const struct model_observer *model_observer;

/* For an observer's `returning`: runs every queued host function, and what it comes after. */
void model_run_host_functions(void);

/*
 * For `issue` and `launch`: what the stream gets from now on runs only when the host waits for it,
 * or a kernel spins on it. After the first hold, the schedule no longer says when work runs, and
 * `returning` must call model_run_unheld(). That runs all other work, and says whether any is held.
 */
void model_hold_back(cudaStream_t stream);
bool model_run_unheld(void);

/* For launch_kernel.h. */
void model_chevrons_here(void);

#define MODEL_TELL(member, arguments)                                                              \
    (model_observer && model_observer->member ? model_observer->member arguments                   \
                                              : (void)0) /* NOLINT(bugprone-macro-parentheses) */

#endif
