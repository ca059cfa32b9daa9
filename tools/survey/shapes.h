/* The graphs that surround the node which is changed. */
#ifndef WRONGROWS_SURVEY_SHAPES_H
#define WRONGROWS_SURVEY_SHAPES_H

#include "bench.h"

/* All but the first start with a node that waits at the gate. */
enum shape { ALONE, SHORT_CHAIN, LONG_CHAIN, FORK, SHAPES };

/* Where the whole shape stands. */
enum nesting { AT_TOP, IN_CHILD, IN_BODY };

struct shaped {
    cudaGraph_t graph;
    cudaGraphNode_t node;
    cudaGraph_t child; /* IN_CHILD: the graph that `child_node` was cloned from */
    cudaGraphNode_t child_node;
};

/* Whether this build and driver can make a graph IN_BODY. */
bool have_conditional_nodes(void);

/* With `node` NULL, an empty node takes its place, and the result's `node` is not to be used. */
struct shaped shaped_graph(const struct node *node, enum shape shape, enum nesting nesting);
void destroy_shaped(struct shaped shaped);

#endif
