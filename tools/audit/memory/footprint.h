/*
 * A list of accesses that can be searched by address. Unlike the entries of an address map, they
 * overlap, and each may stand for millions of strided rows.
 */
#ifndef WRONGROWS_AUDIT_FOOTPRINT_H
#define WRONGROWS_AUDIT_FOOTPRINT_H

#include "audit/recording/process.h"
#include "extent.h"

#define ROLE_WORDS "reads", "writes", "updates", "may touch", "frees", "allocates", "runs"
enum role {
    ROLE_READS,
    ROLE_WRITES,
    ROLE_UPDATES,   /* atomically */
    ROLE_MAY_TOUCH, /* a guess from its arguments */
    ROLE_FREES,
    ROLE_ALLOCATES, /* in stream order */
    ROLE_RUNS       /* no bytes of its are concerned */
};

struct memory_access {
    struct extent extent; /* normal, and not empty */
    struct operation operation;
    enum role role;
    bool exact; /* every byte of it was touched */
    bool early; /* a read before the programmatic wait */
};

/* It starts zeroed. */
struct footprint {
    struct memory_access *items;
    size_t count, capacity;
    uint64_t *reach; /* once sorted: the highest end of each access and those before it */
};

/* Normalises the extent, and drops an empty one. Nothing may be added after a sort. */
void footprint_add(struct footprint *footprint, struct memory_access access);

/* Adds these touches as the operation's own, and returns how many there are. */
size_t footprint_add_touches(struct footprint *footprint, struct operation operation,
                             const struct touch *touches);

/* Adds what a copy or a memset touches. Any other task adds nothing. */
void footprint_add_transfer(struct footprint *footprint, struct operation operation,
                            const struct task *task);

void footprint_sort(struct footprint *footprint);

/* Sorts it, and returns the index of the first access that may reach `address` or lie beyond. */
size_t footprint_first(struct footprint *footprint, uint64_t address);

/* The first keeps its memory for the next use. */
void footprint_empty(struct footprint *footprint);
void footprint_free(struct footprint *footprint);

#endif
