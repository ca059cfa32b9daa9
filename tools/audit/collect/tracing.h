/* Which launches are traced. To trace a kernel's accesses is too slow to do for all of them. */
#ifndef WRONGROWS_AUDIT_TRACING_H
#define WRONGROWS_AUDIT_TRACING_H

#include "pending.h"

/* For a graph that has been launched `earlier` times. */
bool audit_trace_graph(uint32_t graph, uint64_t earlier, uint32_t stream);

/* For a direct launch. `kernel` is any number that tells kernels apart. */
bool audit_trace_kernel(uint64_t kernel, uint32_t location, uint32_t stream, bool capturing);

/* One of that operation's kernels touched so many bytes. */
void audit_spend(uint32_t op, uint64_t bytes);

/* The next launch like that operation is traced too. */
void audit_trace_again(uint32_t op);

/* What a traced launch of the kernel with that name did, and whether the next needs its blocks
 * compared. */
void audit_learn_kernel(uint32_t name, uint64_t bytes, bool overlapped_itself);
bool audit_compares_blocks(uint32_t name);

/* The next launches are traced as if they were the program's first. */
void audit_trace_afresh(void);

/*
 * work.c reports each node's task, each direct kernel's name and each submission with these.
 * `graph` is 0 for a direct one.
 */
void audit_tracing_name(uint32_t name);
void audit_tracing_node(uint32_t graph, uint32_t node, const struct task *task);
void audit_tracing_work(uint32_t stream, uint32_t op, uint32_t graph, uint32_t location,
                        bool traced);

#endif
