/* Asks the driver what a graph holds. */
#ifndef WRONGROWS_AUDIT_NODES_H
#define WRONGROWS_AUDIT_NODES_H

#include "audit/collect/work.h"
#include "kernel_arguments.h"

struct graph_node {
    struct task task; /* which owns its arguments */
    struct implied_accesses implied;
    CUevent event; /* that it records or waits for */

    /* The rest of what it takes to issue it again. */
    const char *symbol; /* a kernel's, while its module is loaded */
    CUmodule module;
    uint32_t shared_bytes, cluster[3], element_size;
    bool cooperative;

    CUgraphNode handle;
    uint32_t last;             /* where its edges leave from: for a child graph, its end */
    uint64_t dependency_order; /* a hash of the order in which it names the nodes before it */
    bool disabled;
    bool may_wait; /* for something that another branch does */
};

/* One graph's own nodes and edges. Release it with free_shape(). */
struct graph_shape {
    CUgraphNode *nodes;
    struct graph_edge *edges;
    size_t node_count, edge_count;
};

bool read_shape(CUgraph graph, struct graph_shape *shape);
void free_shape(struct graph_shape *shape);

/* Reads a node. For a child graph that is an empty one, and *child is set. */
struct graph_node read_node(CUgraphNode handle, CUgraph *child);
struct graph_node kernel_node(const CUDA_KERNEL_NODE_PARAMS *kernel);
void free_node(const struct graph_node *node);

#endif
