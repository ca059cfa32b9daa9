/*
 * Compares a run with graphs with an eager run of the same program, and finds where they first
 * diverge. Each stage is a file:
 *
 *   run.c       lists each run's operations
 *   pair.c      gives each operation its partner in the other run
 *   flow.c      finds the last writer of what each operation reads
 *   numbers.c   notes where partners are given different numbers,
 *   data.c      where they read different data,
 *   padding.c   and where padding rows are stored
 *   verdict.c   decides which of those differences made a read-back differ
 *   describe.c  puts that into words
 */
#ifndef WRONGROWS_AUDIT_AGAINST_H
#define WRONGROWS_AUDIT_AGAINST_H

#include "audit/checks/analysis.h"

/* If several could explain a result equally well, the first kind in this list is reported. */
enum difference_kind {
    FROZEN_NUMBER,      /* an argument, a small struct's member, a memset's value or a size */
    FROZEN_GRID,        /* or block */
    PADDING_STORE,      /* a kernel that stores through an index also runs for padding rows */
    FROZEN_ADDRESS,     /* an operation reads other data than its partner */
    FROZEN_UPLOAD,      /* a copy node takes other bytes from the host */
    OVERWRITTEN_OUTPUT, /* a node writes over a result before it is read */
    EXTRA_OPERATION,    /* a node runs in a step in which the eager run leaves it out */
    MISSING_OPERATION,  /* only the eager run has it */
    FROZEN_MEMBER,      /* any other word of a struct */
    PADDED_SIZE,        /* a number that is never smaller with graphs */
    HARMLESS            /* no fault of a graph, though it can change a result. Never reported */
};

struct frozen {
    struct finding finding;
    enum difference_kind kind;
    const char *message, *effect; /* the second, on what the host read back, may be NULL */
    bool by_itself;               /* an output is overwritten by the node that wrote it */
    bool shifted;                 /* replays read the right operation's data, at the wrong offset */
    struct operation last_writer; /* of the data that the replays read instead; or op 0 */
};

struct comparison {
    LIST_OF(struct frozen) findings;
    const char *refusal;          /* why the runs could not be compared, or NULL */
    struct strings notes;         /* what was left out or is unexplained, as clauses */
    uint64_t nodes, nodes_paired; /* kernels, memsets and transfers that the replays ran */
    uint64_t read_backs, read_backs_differing; /* of those that both runs made */
};

struct comparison compare_with_eager(const struct recording *graphed,
                                     const struct recording *eager);

#endif
