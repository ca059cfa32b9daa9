/*
 * How `bundle` asks the GPU's collector to save one or two calls, and what it gets. A call launches
 * a graph, or issues one kernel, copy or memset, which is then its node 1. Both sides come from one
 * build and the files are temporary, so they hold these structs as they are. The nodes, edges,
 * arguments and footprints are in the recording.
 */
#ifndef WRONGROWS_AUDIT_SAVING_H
#define WRONGROWS_AUDIT_SAVING_H

#include <stdbool.h>
#include <stdint.h>

/*
 * Names one call in any run of a program, whatever its addresses and its other work. The site is a
 * graph's number, or a hash of the driver's function and the source location that calls it.
 */
struct call_id {
    uint64_t site;
    uint64_t earlier; /* how many calls of that site come before it */
};

/* In the first run, this variable names a folder. Each process adds a file of listed_calls. */
#define LIST_FOLDER "WRONGROWS_LIST_CALLS"
#define LIST_PREFIX "the calls of process " /* that file's name, which is also among its texts */

struct listed_call {
    struct call_id id;
    uint64_t op;
};

/* In a run that saves, this variable names a folder, in which the files are: */
#define SAVE_FOLDER "WRONGROWS_SAVE"
#define SAVE_REQUEST "request" /* a save_request, then a bool for each node: is it wanted? */
#define SAVE_CLAIM "claim"     /* made by the one process that saves */
#define SAVE_CUBIN "%u.cubin"
/* And for each call, from 0: */
#define SAVE_CALL "%zu.call"     /* a saved_call, its saved_nodes and its saved_memories */
#define SAVE_BEFORE "%zu.before" /* the bytes of those memories, in the order of their list */
#define SAVE_AFTER "%zu.after"

/* The process that saved them all has this among the texts of its recording. */
#define SAVE_MARK "the process that saved the calls"

enum { MAX_SAVED_CALLS = 2, MAX_SAVED_GIB = 16 };

struct save_request {
    struct wanted_call {
        struct call_id id;
        uint32_t node_count; /* 0 takes a graph of any size, and wants all its nodes */
        bool results;        /* also save the memory after the call */
    } calls[MAX_SAVED_CALLS];
    uint32_t call_count;
    bool everything; /* and not just the allocations that the wanted nodes point into */
};

struct saved_call {
    uint64_t bytes; /* of the memories; above the limit, none was saved */
    uint32_t op, sm, node_count, memory_count;
};

/* What it takes to issue a node again, beyond its task. */
struct saved_node {
    uint32_t cubin; /* from 1, or 0 if there is none */
    uint32_t shared_bytes, cluster[3];
    uint32_t element_size; /* of a memset */
    bool cooperative;
};

enum memory_kind {
    MEMORY_DEVICE,
    MEMORY_PINNED,
    MEMORY_PAGEABLE_SOURCE,
    MEMORY_PAGEABLE_TARGET, /* saved as zeros, since what was there is of no use */
    MEMORY_CONSTANT,        /* one __constant__ variable */
    MEMORY_OF_MODULE        /* it is listed, but has no bytes in the files */
};

struct saved_memory {
    uint64_t address, size; /* 0 if the driver would not copy it */
    enum memory_kind kind;
    uint32_t cubin, name; /* of a constant; the second is a text of the recording */
};

#endif
