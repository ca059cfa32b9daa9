/* What the checks of one process share. Each check is a file, named after what it finds. */
#ifndef WRONGROWS_AUDIT_AUDIT_H
#define WRONGROWS_AUDIT_AUDIT_H

#include "analysis.h"
#include "audit/memory/extent.h"
#include "audit/order/order.h"

/* A step that may write to the host's memory. */
struct host_write {
    struct operation operation;
    uint64_t low, high;
    bool flag;     /* the host may be polling it */
    bool blind;    /* nothing says where this step writes */
    uint32_t line; /* at which it was issued */
};

struct nodes {
    uint32_t *items;
    size_t count;
};

struct audit {
    const struct process *process;
    struct ledger *ledger;
    const uint64_t *text_keys; /* by a text's number, and the same in every process */
    uint64_t cost, limit;      /* in steps of a few nanoseconds each */
    struct slab slab;

    /* What check_memory() leaves for the other checks. */
    bool survey_cut; /* it did not get to the end */
    struct hash_table
        derived; /* by step: the `struct touch`es of its guesses, or of what it frees */
    LIST_OF(struct host_write) host_writes; /* in the order of their operations */
    struct nodes
        *transfers; /* by a graph's index: the nodes that need no look to have a footprint */
};

/* False once the check has used up its share. It must then stop, and the summary says so. */
static inline bool spend_budget(struct audit *audit, uint64_t cost)
{
    audit->cost += cost;
    return audit->cost + order_cost(audit->process) <= audit->limit;
}

/* The nodes of the operation that may have a footprint, in a legal order; node 0 if it is direct.
 */
struct nodes nodes_of(const struct audit *audit, uint32_t op);

/* A launch that can show nothing within itself that the graph's last launch did not. */
static inline bool is_repeat(const struct submission *submission)
{
    return submission->unchanged && !submission->observed;
}

static inline bool before_or_same(const struct audit *audit, struct operation a, struct operation b)
{
    return same_operation(a, b) || ordered_before(audit->process, a, b);
}

/* These run in this order. */
void check_memory(struct audit *audit); /* dead */
void check_blocks(struct audit *audit);
void check_early_loads(struct audit *audit);
void check_unordered(struct audit *audit);
void check_escaped(struct audit *audit);
void check_host(struct audit *audit);

/*
 * Why the host may have known at `line` that the step was complete, in a way that the recording
 * does not show; or NULL.
 */
const char *hidden_wait(struct audit *audit, struct operation operation, uint32_t line);

/* Whether two kernels may be ordering their own accesses, with fences and flags. */
bool may_signal(struct audit *audit, struct operation a, struct operation b);
#define SIGNAL_DOUBT "they may be signalling each other through memory"
#define GUESS_DOUBT "it rests on a kernel's arguments, because its accesses were not all seen"
#define NEAR_DOUBT "only the pages that a kernel touched are known, and not the bytes"

#endif
