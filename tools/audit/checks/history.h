/*
 * The earlier uses that later work may still be unordered with. They are the leaves of a search
 * tree by address, one for each role. A branch remembers a step that all of its uses come before,
 * so whatever follows that step passes it by. Uses come in batches: the tree is built once for
 * each, with room for all of the batch and without what the host knows to be complete.
 */
#ifndef WRONGROWS_AUDIT_HISTORY_H
#define WRONGROWS_AUDIT_HISTORY_H

#include "uses.h"

/* It starts zeroed, but for `audit`. */
struct history {
    struct audit *audit;
    struct leaf *leaves;
    size_t count, capacity;
    struct hash_table by_key;     /* 1 more than the index of each leaf */
    size_t starts[ROLE_RUNS + 1]; /* of each role's leaves */
};

/*
 * Starts a batch of uses that were issued at `line` or later, and returns those of the earlier
 * leaves that stay. No operation below `floor` is unordered with the batch.
 */
size_t history_retire(struct history *history, uint32_t line, uint32_t floor);

/* Then each use of the batch gets room, then the tree is built, and then they are added in order.
 */
void history_reserve(struct history *history, const struct use *use);
void history_build(struct history *history);
void history_add(struct history *history, const struct use *use);

struct search {
    const struct use *use;
    struct operation anchor; /* the step, or one before it that many later ones may come after */
    bool (*found)(struct search *search, const struct use *earlier); /* false to stop */
    bool stopped;
};

/* Finds the added uses of that role which share bytes with the search's and are not before it. */
void history_search(struct history *history, enum role role, struct search *search);

void history_free(struct history *history);

#endif
