/*
 * Which tensor holds an address, at one moment of a process.
 *
 * The driver gives out blocks, and a framework's allocator makes tensors from some of them. Such a
 * block is a segment. Any other block is a tensor itself. A tensor that was released stays in the
 * table until another takes its bytes.
 */
#ifndef WRONGROWS_AUDIT_TENSORS_H
#define WRONGROWS_AUDIT_TENSORS_H

#include "address_map.h"
#include "audit/recording/process.h"

enum tensor_source {
    TENSOR_OF_FRAMEWORK, /* a `tensor` line */
    TENSOR_OF_DRIVER,    /* cudaMalloc() and its like, on the device or the host */
    TENSOR_MANAGED,
    TENSOR_MAPPED,    /* by cuMemMap() */
    TENSOR_OF_STREAM, /* cudaMallocAsync() */
    TENSOR_OF_GRAPH   /* an allocation node makes a new one in each launch, at one address */
};

/* When and where a tensor was made or released. */
struct tensor_moment {
    uint32_t line;              /* of the recording */
    uint32_t location;          /* in the source, or 0 */
    struct operation operation; /* op 0 unless it was in stream order */
};

/* It lives in the arena, so a pointer to it stays good. */
struct tensor {
    struct span span;
    uint32_t number; /* from 0, in the order in which they were made */
    enum tensor_source source;
    enum space space;
    uint32_t pool;                       /* a framework's private pool, or 0 */
    bool is_segment;                     /* a block that a framework's tensor has been in */
    struct tensor_moment made, released; /* the second's line is NEVER while it is live */
};

/* An entry of the maps below: the bytes of a tensor that no later one has taken. */
struct tensor_piece {
    struct span span;
    struct tensor *tensor;
};

/* It starts zeroed, and needs tensors_clear() at the end. */
struct tensor_table {
    struct address_map blocks, framework_tensors;
    uint32_t count;
    struct slab slab;
};

static inline bool is_live(const struct tensor *tensor)
{
    return tensor->released.line == NEVER;
}

static inline uint64_t size_of(const struct tensor *tensor)
{
    return tensor->span.high - tensor->span.low;
}

/* Each of these applies one line, and returns the tensor that it made or released, or NULL. */
struct tensor *tensors_apply_memory(struct tensor_table *table, const struct process *process,
                                    const struct fact *fact);
struct tensor *tensors_apply_fact(struct tensor_table *table, const struct tensor_fact *fact);
struct tensor *tensors_apply_task(struct tensor_table *table, const struct process *process,
                                  struct operation operation);

/*
 * The tensor that holds the address, or that held it last. Between a framework's tensors this is
 * their segment. It is NULL for memory that the recording does not know, such as a module's.
 */
const struct tensor *tensor_at(const struct tensor_table *table, uint64_t address);

/* The same, but never a framework's tensor. */
const struct tensor *block_at(const struct tensor_table *table, uint64_t address);

/* The lowest run of bytes from `low` up to `high` with one tensor_at(). Without any, no tensor. */
struct tensor_piece tensor_piece_in(const struct tensor_table *table, uint64_t low, uint64_t high);

void tensors_clear(struct tensor_table *table);

#endif
