#pragma once
#include "wrongrows.h"

enum { ROWS = 8, COLUMNS = 64 };

struct state {
    struct rows input, output;
    int cluster_size;
    bool by_function;       /* the size is compiled into one of two kernels, and is no attribute */
    cudaGraph_t graph;      /* what graph 0 was instantiated from */
    int graph_cluster_size; /* for the fix: the size that graph 0 has */
};
