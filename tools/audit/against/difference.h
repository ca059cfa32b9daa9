/* The ways in which an operation of the run with graphs differs from its partner. */
#ifndef WRONGROWS_AUDIT_DIFFERENCE_H
#define WRONGROWS_AUDIT_DIFFERENCE_H

#include "against.h"
#include "run.h"

/* Where an operation has a number: among its arguments, or in its launch shape or size. */
struct slot {
    enum { SLOT_ARGUMENT, SLOT_GRID, SLOT_BLOCK, SLOT_FILL, SLOT_SIZE } kind;
    enum { TYPE_UNKNOWN, TYPE_SIGNED, TYPE_UNSIGNED, TYPE_REAL, TYPE_POINTER } type;
    uint32_t index;               /* of the argument or the axis */
    uint32_t position;            /* of its digits in the arguments */
    uint32_t bytes, offset, size; /* its own; where it is in its argument, and that one's size */
};

/* One way in which one site differs, however often it does. */
struct difference {
    enum difference_kind kind;
    struct slot slot;   /* of a number; of an operand, only the position */
    const char *reason; /* how it could change a result with no graph at fault, as a clause */
    bool rounds;        /* it brings other arithmetic, which can change any later result */
    bool follows;       /* it changed in the eager run, while it stayed the same in the replays */
    bool cuts_work;     /* the replays do less than the eager run: see numbers.c */
    bool may_be_unused; /* a word of a struct that the runs did not share for even two steps */
    const struct op *reader; /* in the eager run, of bytes that a PADDING_STORE overwrote */
    uint64_t count;

    size_t tolerated; /* how many of its operations a read-back that agreed depends on */
    bool explained;   /* it was on the way to a read-back that has its error */
};

/* Adds it to the operation's. If the site has had one by that key, they are the same one. */
struct difference *add_difference(struct hash_table *known, struct op *op, uint64_t key,
                                  struct difference difference);

/* These run in this order. `known` starts zeroed. */
void compare_numbers(struct hash_table *known, const struct compared_run *ours);
void compare_data(struct hash_table *known, const struct compared_run *ours,
                  const struct compared_run *theirs);
void find_padding_stores(struct hash_table *known, const struct compared_run *ours,
                         const struct compared_run *theirs);

/* Whether the kernel always reads through a pointer that its partner is not given. */
bool takes_values_from_memory(const struct site *site);

/* The operation's PADDED_SIZE, or NULL. */
const struct difference *padded_size_of(const struct op *op);

/* The operation's number there, as a person would write it. */
const char *slot_text(const struct op *op, struct slot slot);

/* A difference that may have changed a result. */
struct cause {
    struct difference *difference;
    const struct op *op;        /* that has it */
    const struct op *read_back; /* that depends on `op`, and differed; or NULL */
    const char *doubt;          /* NULL for an error */
};

/* Counts the read-backs, and adds the findings. */
void judge(const struct compared_run *ours, const struct compared_run *theirs,
           struct comparison *comparison);

struct frozen describe(struct cause cause, const struct compared_run *ours,
                       const struct compared_run *theirs);

#endif
