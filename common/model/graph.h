/* Graphs and executable graphs, for the files that build, change and launch them. */
#ifndef WRONGROWS_MODEL_GRAPH_H
#define WRONGROWS_MODEL_GRAPH_H

#include "internal.h"

struct CUgraphNode_st {
    struct object object;
    cudaGraph_t graph;
    size_t index;      /* among the graph's nodes */
    uint64_t original; /* the serial of the node that this is a clone of */
    struct work work;
    struct nodes before, after; /* across its edges */
    struct nodes producers;     /* those of `before` whose edges are programmatic */
    bool disabled;
    void **arguments; /* what cudaGraphKernelNodeGetParams gave out */

    /* For the call in progress. */
    uint64_t mark; /* a serial that stands for a set of nodes */
    cudaGraphNode_t twin;
    ticket issued;
};

struct CUgraph_st {
    struct object object;
    struct nodes nodes; /* as they were added */
    struct nodes order; /* in an executable graph: each after those it depends on */
    bool owned;         /* by a child node */
    bool has_memory;    /* nodes that allocate or free */
    uint64_t original;  /* the serial of the graph that this is a clone of */
    cudaGraphExec_t latest_exec;

    cudaStream_t origin; /* while it is being captured */
    bool relaxed, invalidated;
};

struct CUgraphExec_st {
    struct object object;
    cudaGraph_t graph; /* a clone, so that changes to the original do not reach it */
    bool auto_free;
    bool one_by_one; /* a launch runs the nodes at once, in the graph's order */
    ticket last_launch;
};

/* Runs the statement that follows with `node` as each of a struct nodes in turn. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define FOR_EACH_NODE(node, nodes)                                                                 \
    for (cudaGraphNode_t node, *node##_at = (nodes).at;                                            \
         node##_at && node##_at < (nodes).at + (nodes).count && (node = *node##_at); node##_at++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* graph.c */

void model_push(struct nodes *nodes, cudaGraphNode_t node);
bool model_among(struct nodes nodes, cudaGraphNode_t node);
/* Whether each of these is a node of the graph, and none is there twice. */
bool model_nodes_in(cudaGraph_t graph, const cudaGraphNode_t *nodes, size_t count);

cudaGraph_t model_graph_new(void);
cudaGraph_t model_graph_clone(cudaGraph_t graph);
void model_graph_free(cudaGraph_t graph);
cudaGraphNode_t model_graph_add(cudaGraph_t graph, const struct work *work,
                                const cudaGraphNode_t *after, size_t count);
void model_add_edge(cudaGraphNode_t from, cudaGraphNode_t to);
void model_remove_edge(cudaGraphNode_t from, cudaGraphNode_t to);
/* Replaces a node's work by a copy of this. */
void model_set_work(cudaGraphNode_t node, const struct work *work);
/* The node of `clone` that was made from this handle's, or NULL. */
cudaGraphNode_t model_find_clone(cudaGraph_t clone, cudaGraphNode_t node);

/* update.c */

/* What the cudaGraphExec...NodeSetParams calls do, once their parameters have become work. */
cudaError_t model_update_node(cudaGraphExec_t exec, cudaGraphNode_t node, const struct work *work);

#endif
