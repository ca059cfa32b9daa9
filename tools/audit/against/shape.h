/*
 * What a kernel does with each of its operands. Few launches have a footprint, so one is restated
 * relative to the operands, and lent to other launches.
 */
#ifndef WRONGROWS_AUDIT_SHAPE_H
#define WRONGROWS_AUDIT_SHAPE_H

#include "run.h"

struct operand_use {
    uint32_t position;             /* of the operand */
    struct interval read, written; /* counting from its address */
};

struct shape {
    LIST_OF(struct operand_use) uses;
    bool whole;    /* an operand with no use is not used */
    bool indirect; /* it writes memory that no operand leads to */
    bool steady;   /* it was seen, and has no atomic or fence */
    bool sized;    /* the spans hold for this launch's grid */
};

struct shapes {
    const struct traced_run *replayed, *direct;
    struct hash_table of_acts, of_nodes, of_launches, of_kernels;
};

struct shapes shapes_of(const struct traced_run *replayed, const struct traced_run *direct);

/* Partners get the same shape, so that a guess cannot make them differ. It may have no uses. */
struct shape shape_for(const struct shapes *shapes, const struct traced_run *run,
                       const struct act *act);

/* Whether the act's own footprint shows that it does not read through the operand. */
bool is_seen_unread(const struct shapes *shapes, const struct traced_run *run,
                    const struct act *act, size_t operand);

#endif
