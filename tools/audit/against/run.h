/* One process's work as a list of operations. "Ours" is the run with graphs; "theirs" is eager. */
#ifndef WRONGROWS_AUDIT_RUN_H
#define WRONGROWS_AUDIT_RUN_H

#include "audit/memory/address_map.h"
#include "audit/recording/process.h"

enum { MAX_OPERATIONS = 500000 };

enum op_kind { OP_KERNEL, OP_MEMSET, OP_UPLOAD, OP_READ_BACK, OP_DEVICE_COPY };

/*
 * Where the data at an address came from. Two processes share no addresses, but they can share
 * this. A copy within the device hands on the origin of its source.
 */
struct origin {
    struct op *writer; /* NULL if none is known */
    struct op *copy;   /* the last such copy on the way, or NULL */
    uint64_t offset;   /* of the address from the writer's own pointer, modulo 2^64 */
};

/* A pointer that an operation is given. */
struct operand {
    uint64_t address;
    uint64_t reach; /* how many bytes it can lead to: up to its tensor's end or the next operand */
    uint32_t position; /* of its digits in a kernel's arguments; 1 for a device copy's target */
    bool is_read;      /* for certain */
    struct span read, written; /* by a traced kernel: the first to the last byte, from `address` */
    struct origin origin;
};

/* All operations of one node, or of one direct call in the program. */
struct site {
    LIST_OF(struct op *) paired;
    size_t agreed; /* how many of them a read-back that agreed depends on */
    bool varies;   /* of a read-back: it has differed where the runs had no other difference */
};

struct op {
    enum op_kind kind;
    uint32_t index; /* in its run */
    struct operation operation;
    const struct task *task;
    const struct observed *observed;
    const char *symbol; /* of a kernel, or else "" */
    struct site *site;
    LIST_OF(struct operand) operands; /* by position */
    bool writes_elsewhere;            /* a traced kernel wrote where no operand leads */

    /* Partners have the same key, and if possible the same detail and context. */
    uint64_t key;
    uint64_t detail;    /* a kernel's grid and block, or the hash of a transfer */
    uint64_t context;   /* its source location; for a read-back, the last upload's detail */
    bool after_launch;  /* a read-back that came after some launch */
    struct op *partner; /* in the other run, or NULL */

    LIST_OF(struct op *) sources;  /* whose results it may use */
    uint64_t version;              /* equal for operations that do the same to the same data */
    const struct op *first_reader; /* that has it as a source, or NULL */
    bool may_vary;                 /* it has atomics, or reads memory that has no known writer */

    /* Only in the run with graphs. */
    LIST_OF(struct difference *) differences;
    bool resized;          /* its partner changed a size that it pads, since the site's last run */
    bool agreed, differed; /* a read-back depends on it that did so */
    bool explained;        /* of a read-back that differed: an error has been found for it */
};

struct compared_run {
    const struct process *process;
    LIST_OF(struct op *) ops;
    bool truncated; /* it has more than MAX_OPERATIONS */
};

struct compared_run run_of(const struct process *process);
void pair_runs(const struct compared_run *ours, const struct compared_run *theirs);

/* Fills in the origins, sources and versions of paired runs. */
void follow_data(const struct compared_run *ours, const struct compared_run *theirs);

/* NULL if there is none. */
const struct operand *operand_at(const struct op *op, uint32_t position);

static inline bool is_node(const struct op *op)
{
    return op && op->operation.node;
}

#endif
