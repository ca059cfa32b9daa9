/* Finds the uses that share bytes and have no order, without comparing every pair. */
#ifndef WRONGROWS_AUDIT_CONFLICTS_H
#define WRONGROWS_AUDIT_CONFLICTS_H

#include "selection.h"
#include "uses.h"

struct conflict_rules {
    /* For each role, the bits of the roles that it conflicts with. */
    unsigned conflicts[ROLE_RUNS];

    /* Which uses take part; NULL for all. */
    bool (*wanted)(struct audit *audit, const struct use *use);

    /*
     * Takes a pair, and returns whether it told anything new. Of uses that differ only in being
     * earlier runs in one stream or of one node, just the latest is `earlier`.
     */
    bool (*found)(void *context, const struct use *earlier, const struct use *later);
    void *context;
};

void find_conflicts(struct audit *audit, const struct selection *selection,
                    const struct conflict_rules *rules);

#endif
