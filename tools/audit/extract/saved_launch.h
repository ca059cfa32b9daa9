/* One launch of a graph in a recording, and the memory that each of its nodes needs. */
#ifndef WRONGROWS_CUT_SAVED_LAUNCH_H
#define WRONGROWS_CUT_SAVED_LAUNCH_H

#include "audit/memory/allocations.h"
#include "spans.h"

struct launch {
    const struct process *process;
    const struct graph *graph;
    uint32_t op;
    uint64_t earlier;          /* launches of its graph */
    struct address_map memory; /* as it was at the launch */
};

struct launch launch_at(const struct process *process, uint32_t op);
void launch_free(struct launch *launch);

const struct task *launch_task(const struct launch *launch, uint32_t node);

/* Whether it is a kernel, a copy or a memset. */
bool does_work(const struct task *task);

/* "node 3 (gather)". */
const char *node_title(const struct launch *launch, uint32_t node);

/*
 * The bytes that the node touched, or only those that it may have changed. For a kernel that was
 * not seen whole, they include each allocation that an argument points into.
 */
struct spans footprint(const struct launch *launch, uint32_t node, bool only_changed);

/* Decodes the argument at *hexadecimal, and steps past it and its comma. */
unsigned char *next_argument(const char **hexadecimal, size_t *size);

#endif
