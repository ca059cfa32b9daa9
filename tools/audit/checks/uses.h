/* Every kind of footprint in one form: what was observed, what a transfer implies, and guesses. */
#ifndef WRONGROWS_AUDIT_USES_H
#define WRONGROWS_AUDIT_USES_H

#include "audit.h"

struct use {
    struct extent extent; /* normal, and not empty */
    struct operation operation;
    enum role role;
    bool exact; /* every byte of it was touched */
    bool early; /* a read before the programmatic wait */
};

/* It starts zeroed, and its `items` are to be freed. */
struct uses {
    struct use *items;
    size_t count, capacity;
};

void uses_add(struct uses *uses, struct use use);

/* Adds those of the step. */
void uses_of(struct audit *audit, struct operation operation, struct uses *uses);

/* Adds these touches, as if the step had made them. */
void uses_of_touches(struct audit *audit, struct operation operation, const struct touch *touches,
                     struct uses *uses);

static inline bool changes(enum role role)
{
    return role == ROLE_WRITES || role == ROLE_UPDATES;
}

/* Uses sorted by address, to be searched. It starts zeroed. */
struct area {
    struct uses uses;
    uint64_t *reach; /* the highest end of each and those before it */
};

#define ROLE_BIT(role) (1U << (role))
enum {
    READING = ROLE_BIT(ROLE_READS) | ROLE_BIT(ROLE_UPDATES),
    WRITING = ROLE_BIT(ROLE_WRITES) | ROLE_BIT(ROLE_UPDATES),
    ONLY_EXACT = 1U << 8,
    ONLY_EARLY = 1U << 9
};

/* Adds the step's uses that have one of these role bits and pass these tests. */
void area_add(struct audit *audit, struct area *area, struct operation operation, unsigned filter);
void area_add_submission(struct audit *audit, struct area *area, uint32_t op, unsigned filter);

/*
 * The index of the first use that may reach `address` or lie beyond it. This or any other search
 * sorts the area, and nothing may be added after it.
 */
size_t area_first(struct area *area, uint64_t address);

struct overlap {
    struct shared shared;
    struct use ours, theirs; /* that share the first byte, if there is one */
};

struct overlap area_meets_use(struct audit *audit, struct area *area, const struct use *theirs);
struct overlap area_meets_operation(struct audit *audit, struct area *area,
                                    struct operation operation, unsigned filter);
void area_free(struct area *area);

/* `ours` is a's use, and `theirs` is b's. */
struct overlap operations_share(struct audit *audit, struct operation a, unsigned filter_a,
                                struct operation b, unsigned filter_b);

#endif
