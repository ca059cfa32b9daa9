/* One process's work as a flat list of acts, in which a launch is laid out node by node. */
#ifndef WRONGROWS_AUDIT_RUN_H
#define WRONGROWS_AUDIT_RUN_H

#include "audit/recording/process.h"

enum { MAX_ACTS = 500000 };

enum act_kind { ACT_KERNEL, ACT_MEMSET, ACT_UPLOAD, ACT_READ_BACK, ACT_MOVE };

/* Bytes from `low` up to `high`. Empty if `high` is 0. */
struct interval {
    uint64_t low, high;
};

/*
 * Where the data at an address came from. Two processes share no addresses, but they can share
 * this. A move within the device hands on the origin of its source.
 */
struct origin {
    struct act *writer; /* NULL if none was seen */
    struct act *mover;  /* the last move on the way, or NULL */
    uint64_t offset;    /* of the address from the writer's own, modulo 2^64 */
};

/* An address that an act is given. */
struct operand {
    uint64_t address;
    uint32_t position; /* where its digits start in a kernel's arguments; 1 for a move's target */
    bool is_read;      /* for certain */
    struct origin origin;
};

struct act {
    enum act_kind kind;
    uint32_t index; /* in its run */
    struct operation operation;
    const struct task *task;
    const char *symbol; /* of a kernel, or else "" */
    bool hashed;        /* `detail` is the hash of what it moved between host and device */
    bool after_launch;  /* a read-back that came after some launch */

    /* Partners have the same key, and if possible the same detail and context. */
    uint64_t key, detail, context;
    struct act *partner; /* in the other run, or NULL */

    LIST_OF(struct operand) operands;
    LIST_OF(struct act *) sources; /* whose results it may use */
    uint64_t version;              /* equal for acts that do the same to the same data */
    bool erratic; /* its result may vary: it has atomics, or reads what no act was seen to write */
    const struct act *consumer; /* the first act that has it as a source */

    /* Only in the run with graphs. */
    struct site *site;
    struct difference_link *marks;
    bool agreed, spoiled; /* a read-back depends on it that agreed; that differed */
};

struct traced_run {
    const struct process *process;
    LIST_OF(struct act *) acts;
    LIST_OF(struct interval) allocations; /* all that it ever had, in order and not overlapping */
    bool cut;                             /* it has more than MAX_ACTS */
};

struct traced_run run_of(const struct process *process);

/* The allocation that holds the address, or NULL. */
const struct interval *allocation_at(const struct traced_run *run, uint64_t address);

/* The little-endian number in these hexadecimal digits. */
uint64_t number_at(const char *digits, size_t bytes);

/* NULL if there is none. */
const struct operand *operand_at(const struct act *act, uint32_t position);

/* Gives acts their partners. */
void pair_runs(const struct traced_run *replayed, const struct traced_run *direct);

/* Fills in the origins, sources and versions of paired runs. */
void trace_runs(const struct traced_run *replayed, const struct traced_run *direct);

#endif
