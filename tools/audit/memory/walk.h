/*
 * A walk through a process's operations in the order of their issue, with each launch laid out node
 * by node. At each stop, `tensors` and `writers` are as the operation finds them.
 *
 *     struct walk walk = {.process = process};
 *     while (walk_next(&walk))
 *         ... tensor_at(&walk.tensors, address), last_write_at(&walk.writers, address) ...
 *     walk_end(&walk);
 *
 * The order of issue is one legal order. Where two operations race, a run may have had the other.
 */
#ifndef WRONGROWS_AUDIT_WALK_H
#define WRONGROWS_AUDIT_WALK_H

#include "tensors.h"
#include "writers.h"

/* How the accesses of an operation are known. */
enum evidence {
    EVIDENCE_TRACED,   /* it was traced, or it is no kernel */
    EVIDENCE_BORROWED, /* a skipped node has those of its last traced launch */
    EVIDENCE_POINTERS, /* there is only its arguments to go by */
    EVIDENCE_NONE      /* it may touch anything: a host function, or a kernel with no arguments */
};

/* An address that a task is given: an argument's 8-aligned word, or an end of a copy or memset. */
struct pointer {
    uint64_t address;
    uint32_t position; /* of its digits in the arguments; 0 for a source, 1 for a target */
    const struct tensor *tensor; /* tensor_at() when it was issued, or the node was set; or NULL */
};

struct pointers {
    struct pointer *items;
    size_t count;
};

struct walk {
    const struct process *process;

    /* If not NULL, this is told of each tensor just after it was made or released. */
    void (*on_tensor)(void *context, const struct tensor *tensor);
    void *context;

    struct tensor_table tensors;
    struct address_map writers;
    uint64_t cost; /* so far, in the units of the analysis's budget */

    /* The operation at hand. */
    struct operation operation;
    const struct task *task;
    uint64_t time;     /* it is the first, the second, and so on */
    uint32_t set_line; /* at which it was issued, or the node was given its task */
    bool starts_launch;
    struct pointers pointers;
    enum evidence evidence;
    const struct observed *observed; /* that a kernel's accesses are from; never NULL */

    /*
     * If a kernel has no traced accesses, or only some, each pointer stands for an inexact access
     * to all of its tensor. Its role is what the pointer in that position had when the same kernel
     * from the same source location was traced, or else ROLE_MAY_TOUCH. That counts as a write.
     */
    struct footprint accesses;
    size_t first_guess; /* the index from which the accesses stand for pointers */

    struct walk_state *state;
};

/* Enters the writes of the operation at hand, and goes to the next. Returns false at the end. */
bool walk_next(struct walk *walk);

/*
 * At the start of a launch, this leaves out all of it but its allocations and frees. `writers` then
 * lacks its writes.
 */
void walk_skip_launch(struct walk *walk);

void walk_end(struct walk *walk);

#endif
