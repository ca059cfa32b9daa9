/*
 * How `bundle` asks the GPU's collector to save one launch of a graph, and what it gets. Both come
 * from one build and the files are temporary, so they hold these structs as they are. The launch's
 * nodes, edges, arguments and footprints are in the recording.
 */
#ifndef WRONGROWS_AUDIT_SAVING_H
#define WRONGROWS_AUDIT_SAVING_H

#include <stdbool.h>
#include <stdint.h>

/* This variable names a folder, in which the files are: */
#define SAVE_FOLDER "WRONGROWS_SAVE"
#define SAVE_REQUEST "request" /* a save_request, then a bool for each node: is it wanted? */
#define SAVE_BEFORE "before"   /* the bytes of the saved allocations, in the order of their list */
#define SAVE_AFTER "after"
#define SAVE_CUBIN "%u.cubin"
#define SAVE_LAUNCH "launch" /* a saved_launch, its saved_nodes and its saved_allocations */

/* The process that saved has this among the texts of its recording. */
#define SAVE_MARK "the process that saved a launch"

enum { MAX_SAVED_GIB = 16 };

struct save_request {
    uint64_t launch; /* how many launches of the graph come before it */
    uint32_t graph;
    uint32_t node_count; /* 0 takes a graph of any size, and wants all its nodes */
    bool everything;     /* and not just the allocations that the wanted nodes point into */
    bool results;        /* also save the memory after the launch */
};

struct saved_launch {
    uint64_t bytes; /* of the allocations; above the limit, none was saved */
    uint32_t op, sm, node_count, allocation_count;
};

/* What it takes to issue a node again, beyond its task. */
struct saved_node {
    uint32_t cubin; /* from 1, or 0 if there is none */
    uint32_t shared_bytes, cluster[3];
    uint32_t element_size; /* of a memset */
    bool cooperative;
};

struct saved_allocation {
    uint64_t address, size; /* 0 if the driver would not copy it */
    bool on_host;
    bool of_module; /* it is listed, but its bytes are not saved */
};

#endif
