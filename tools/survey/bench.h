/* The memory and streams that every promise uses, and the nodes that work on them. */
#ifndef WRONGROWS_SURVEY_BENCH_H
#define WRONGROWS_SURVEY_BENCH_H

#include <stdbool.h>
#include <stddef.h>

#include "checked.h"
#include "kernels.h"

enum { KIB = 1024, BUFFER_BYTES = 256 * KIB, MOST_SHARED = 64 * KIB };

/* ADVANCE's rounds: the second is long enough for a node that does not wait to overtake it. */
enum { QUICK = 1, SLOW = 4096 };

struct bench {
    cudaStream_t stream, other_stream;
    uint32_t *notes;
    uint32_t *device, *pinned; /* BUFFER_BYTES each, for copies and memsets to write */
    uint32_t *device_source, *pinned_source; /* the same size, and never written */
    struct gate *gate;
    int has_pools, most_shared; /* of the device */
};

extern struct bench bench;

void bench_start(void);

/* Waits for the device, and zeroes all that nodes write. */
void bench_clear(void);

enum node_type { KERNEL, COPY, MEMSET };

/* What a node does. Where a size or a shape is 0, it is the one in brackets. */
struct node {
    enum node_type type;
    bool disabled;
    uint32_t value; /* a kernel's argument; a memset's value, less 1 */

    enum kernel kernel;
    dim3 grid, block;       /* (8 x 4 x 1), (32 x 1 x 1) */
    unsigned shared_bytes;  /* dynamic */
    unsigned cluster;       /* blocks in a cluster, as an attribute of the node */
    uint32_t last_in_table; /* the last word of the kernel's second argument */

    bool from_pinned, to_pinned;
    size_t from, to, bytes; /* offsets into the buffers, and the size (1 KiB) */
    unsigned element, rows; /* of a memset (4), (1) */

    bool body_off; /* the condition's default, if the node is in a conditional body */
};

/* How far into a buffer a mix of the two nodes' parameters can reach. Stops if that is too far. */
size_t reach(struct node a, struct node b);

/* Each adds a node that comes after another, or after none if that is NULL. */
cudaGraphNode_t add_node(cudaGraph_t graph, cudaGraphNode_t after, struct node node);
cudaGraphNode_t add_hold(cudaGraph_t graph);

struct advance {
    uint32_t *to;
    const uint32_t *from;
    uint32_t value;
    int rounds;
};

/* This one comes after `count` nodes. */
cudaGraphNode_t add_advance(cudaGraph_t graph, const cudaGraphNode_t *after, size_t count,
                            struct advance advance);

/* The cudaGraphExec...NodeSetParams call for the node's type, and what it returned. */
cudaError_t set_node(cudaGraphExec_t exec, cudaGraphNode_t handle, struct node node);
cudaError_t set_advance(cudaGraphExec_t exec, cudaGraphNode_t handle, struct advance advance);

/* Launches in the bench's stream, outside any graph. */
void launch_advance(struct advance advance);
void launch_hold(void);
void launch_collect(uint32_t *to, uint32_t *from, int words);

#endif
