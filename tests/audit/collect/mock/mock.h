/* What the mocks of the driver and the Sanitizer API share with the program that drives them. */
#ifndef WRONGROWS_TESTS_COLLECT_MOCK_H
#define WRONGROWS_TESTS_COLLECT_MOCK_H

#include <sanitizer.h>
#include <stdbool.h>

enum { MOCK_NODES = 4 };

struct CUgraphNode_st {
    CUgraphNodeType type;
    size_t dependency_count;
    size_t dependencies[2]; /* by their places in its graph */
    CUgraph graph;
    unsigned char from_port; /* of the edges into it */
};

struct CUgraph_st {
    size_t count;
    struct CUgraphNode_st nodes[MOCK_NODES];
};

/* The driver's state, which the program may set. */
struct mock_gpu {
    bool is_busy;
    size_t free_bytes;
    void (*on_idle_check)(void);
};
extern struct mock_gpu mock_gpu;

/* Calls the subscriber, if it has enabled that domain. */
void mock_report(Sanitizer_CallbackDomain domain, Sanitizer_CallbackId id, const void *data);

#endif
