/* Executable graphs. Each is read as it is made, since the driver will not describe it later. */
#ifndef WRONGROWS_AUDIT_EXECUTABLES_H
#define WRONGROWS_AUDIT_EXECUTABLES_H

#include "nodes.h"

struct executable {
    uint32_t number;
    uint64_t launches;
    bool changed; /* since its last launch */
    struct graph_node *nodes;
    struct graph_edge *edges;
    size_t node_count, edge_count;
    /* Its nodes' numbers, from 1: by the handles that it was made from, and by their launches. */
    struct hash_table by_handle, by_launch;
};

/* NULL if it could not be read. */
struct executable *find_graph(CUgraphExec exec);

/* Call with each kernel node that the driver uploads, or launches. */
void identify_launch(const Sanitizer_GraphNodeLaunchData *node);

#endif
