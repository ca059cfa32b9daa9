/*
 * What the model's files share. Read them in this order: queue.c decides what runs when, stream.c
 * and event.c say what must come before what, and the files behind graph.h record and replay that.
 */
#ifndef WRONGROWS_MODEL_INTERNAL_H
#define WRONGROWS_MODEL_INTERNAL_H

#include "kernel.h"

#include <stdbool.h>
#include <stdint.h>

#define MODEL_MEMORY (UINT64_C(8) << 30)
enum { MAX_THREADS = 1024, MAX_BLOCK_Z = 64, MAX_GRID_X = INT32_MAX, MAX_GRID_YZ = 65535 };

/* error.c */

/* Set for good once a kernel has trapped or failed an assertion. */
extern cudaError_t model_trapped;
extern bool model_in_host_function;

/* False in a host function. No handle is valid there, so a call changes nothing and fails. */
bool model_may_call(void);

/* Every API call returns through this, which keeps the last error and reports a trap. */
cudaError_t model_result(cudaError_t error);

/* object.c: what a program has made, and how to tell a live handle from a dead one. */

enum object_kind { OBJECT_STREAM, OBJECT_EVENT, OBJECT_GRAPH, OBJECT_NODE, OBJECT_EXEC };

struct object {
    enum object_kind kind;
    uint64_t serial; /* unlike an address, never reused */
};

/* realloc for the model's own records. It ends the program if there is no memory. */
void *model_resize(void *memory, size_t size);
/* Makes room for one more in an array that has only ever grown through this. */
void *model_grow(void *array, size_t count, size_t element_size);
/* A number that has not been given out before. The two default streams have 1 and 2. */
uint64_t model_serial(void);
/* Makes a zeroed record, which starts with a struct object. */
void *model_new(enum object_kind kind, size_t size);
bool model_exists(const void *handle, enum object_kind kind);
void model_delete(void *object);

/* schedule.c */

enum schedule { SCHEDULE_LATE, SCHEDULE_IN_ORDER, SCHEDULE_RANDOM, SCHEDULE_REPLAYS };
extern enum schedule model_schedule;

/* The seed's next number below `bound`. */
uint64_t model_draw(uint64_t bound);

/* work.c: one thing for the device to do. */

enum work_kind {
    WORK_KERNEL,
    WORK_COPY,
    WORK_SET,
    WORK_HOST,
    /* These take no time. */
    WORK_JOIN,
    WORK_ALLOC,
    WORK_FREE,
    WORK_RECORD,
    /* These are only ever nodes of a graph. */
    WORK_WAIT,
    WORK_CHILD
};

struct work {
    enum work_kind kind;
    void *to;         /* a copy's or memset's target; a block; a host function's data */
    const void *from; /* a copy's source; a kernel's arguments */
    size_t size;      /* of those; for a copy or memset, of one row */
    bool snapshot;    /* `from` is read when the work is issued, and not when it runs */

    size_t rows, to_pitch, from_pitch;
    enum cudaMemcpyKind direction;
    uint32_t value, value_size; /* what a memset repeats */

    cudaHostFn_t function;
    cudaEvent_t event;
    uint64_t record; /* which of the event's records this is */
    cudaGraph_t child;

    const char *name;
    const struct model_kernel *kernel;
    dim3 grid, block;
    size_t shared_bytes;
    bool programmatic; /* may start before the kernel ahead of it in its stream has finished */

    struct notes {
        uint32_t location, operation, node, flags;
    } notes; /* an observer's, which the model only copies */
};

/* The bytes from the start of the work's first row to the end of its last. */
size_t model_span(const struct work *work, size_t pitch);
/* A copy to keep, with its own snapshot. Release it with model_work_free. */
struct work model_work_keep(const struct work *work);
void model_work_free(struct work *work);
/* These two let the model end a run whose host sleeps until a host function has run. */
void model_host_function_queued(void);
void model_call_host_function(const struct work *call);
void model_work_run(const struct work *work);

/* launch.c and kernel.c */

/* Checks a launch and describes it. The packed arguments last until the next call. */
cudaError_t model_kernel_work(struct work *work, const cudaLaunchConfig_t *config,
                              const void *function, void **arguments);
void model_run_grid(const struct work *kernel);

/* copy.c */

/* Say whether a copy or a memset that is not empty may be made. */
cudaError_t model_check_copy(const struct work *copy);
cudaError_t model_check_set(const struct work *set);

/* queue.c: issued work, and the order in which it runs. */

/* Names an operation and all that it comes after. Tickets ascend; 0 has always finished. */
typedef uint64_t ticket;

/* Queues work to run after `after`. It may start before `producer` (or 0), but ends after it. */
ticket model_enqueue(const struct work *work, ticket after, ticket producer);
ticket model_enqueue_hold(ticket after);
/* A ticket that finishes when both have. */
ticket model_join(ticket a, ticket b);
bool model_finished(ticket id);
/* Runs the producer of the operation that is running, unless it has already run. */
void model_run_producer(void);
/* For a kernel that spins: runs its producer, or else one other operation. False if there is none.
 */
bool model_run_other(void);
void model_wait_all(void);
void model_run_all(void); /* the same, but the host does not learn that the work is complete */
/* The host's two ways to look at a ticket. Polling gives cudaErrorNotReady, but not for ever. */
typedef cudaError_t look_fn(ticket id);
cudaError_t model_wait(ticket id);
void model_keep_up(ticket id); /* a wait that only the schedule asks for */
cudaError_t model_poll(ticket id);
/* So many queries of unfinished work get cudaErrorNotReady before any observer hears of one. */
extern int model_unobserved_refusals;
/* Looks, on the program's behalf, at the work of a stream or an event. */
cudaError_t model_look(look_fn *look, ticket id, const struct object *object);

/* stream.c */

struct nodes {
    cudaGraphNode_t *at;
    size_t count;
};

struct CUstream_st {
    struct object object;
    bool blocking;
    int priority;
    ticket last;
    bool after_kernel;       /* the latest thing issued was a kernel */
    cudaGraph_t capture;     /* the graph that its work goes to, or NULL */
    struct nodes last_nodes; /* `last`, within that graph */
};

extern struct CUstream_st model_legacy;

/* The stream that a handle names, or NULL. */
cudaStream_t model_find_stream(cudaStream_t handle);
/* Turns a handle into a stream, or says why it cannot take work now. */
cudaError_t model_use_stream(cudaStream_t *stream);
/* What the stream's next operation must come after. */
ticket model_stream_tail(cudaStream_t stream);
/* Puts all the stream's later work after `id`. */
void model_stream_follow(cudaStream_t stream, ticket id);
/* Queues or captures work on a stream from model_use_stream. */
void model_issue(cudaStream_t stream, const struct work *work);
/* model_use_stream, then model_issue. */
cudaError_t model_submit(cudaStream_t stream, const struct work *work);
/* Makes the host wait for, or poll, a stream's work. */
cudaError_t model_look_at_stream(cudaStream_t stream, look_fn *look);

/* event.c */

/* Makes the event name this work, outside any capture. */
void model_record(cudaEvent_t event, ticket work);
ticket model_event_work(cudaEvent_t event);
/* Notes the time at which a record was reached. */
void model_stamp(const struct work *record);

/* capture.c */

/* Invalidates a capture, and returns the error that did it. */
cudaError_t model_invalidate(cudaGraph_t capture, cudaError_t error);

enum capture_set { CAPTURES_ALL, CAPTURES_STRICT, CAPTURES_BLOCKING };
/*
 * For a call that some captures forbid: all of them, those not in relaxed mode, or those that hold
 * a blocking stream. Invalidates each such capture, and returns the error if there was one.
 */
cudaError_t model_forbidden_during(enum capture_set set);
/* Adds a node to the stream's capture. */
void model_capture(cudaStream_t stream, const struct work *work);
/* Puts a stream's later work after these nodes, and draws it into their capture if it is in none.
 */
void model_capture_follow(cudaStream_t stream, cudaGraph_t capture, struct nodes nodes);
/* For a stream that is being destroyed. A capture that began on it is dropped. */
void model_leave_capture(cudaStream_t stream);

/* memory.c */

/* The first four have the values of enum cudaMemoryType. */
enum memory_kind { MEMORY_PAGEABLE, MEMORY_PINNED, MEMORY_DEVICE, MEMORY_MANAGED, MEMORY_OVERRUN };

/* Where a range lies. MEMORY_OVERRUN starts inside an allocation and leaves it. */
enum memory_kind model_memory_kind(const void *pointer, size_t size);
void model_free_all_memory(void);

#endif
