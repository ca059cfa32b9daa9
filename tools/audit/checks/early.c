/*
 * What a programmatic dependent does before its wait, while its producer may still be running.
 * `early-load`: it loads what the producer writes. `early-store`: it stores to what that touches.
 */
#include "checks.h"

/* How far back a kernel may overlap depends on when each one between lets the next start. */
enum { MOST_PRODUCERS = 8 };

/* The kernels that may still be running when one starts, nearest first. */
struct producers {
    struct operation items[MOST_PRODUCERS];
    size_t count, direct; /* the first `direct` have no kernel in between */
};

static void add_producer(struct producers *producers, struct operation operation)
{
    for (size_t i = 0; i < producers->count; i++)
        if (same_operation(producers->items[i], operation))
            return;
    if (producers->count < MOST_PRODUCERS)
        producers->items[producers->count++] = operation;
}

static const struct node *node_of(const struct audit *audit, struct operation operation)
{
    static const struct node none;
    const struct graph *graph = audit->process->submissions.items[operation.op]->graph;
    return graph ? &graph->nodes.items[operation.node] : &none;
}

static void add_producers_of(struct audit *audit, struct producers *producers,
                             struct operation operation)
{
    const uint32_t op = programmatic_producer(audit->process, operation.op);
    if (op)
        add_producer(producers, (struct operation){op, 0});
    const struct node *node = node_of(audit, operation);
    for (size_t i = 0; i < node->edges.count; i++, audit->cost++)
        if (node->edges.items[i].programmatic)
            add_producer(producers, (struct operation){operation.op, node->edges.items[i].from});
}

/* Whether the producer is complete before `operation` starts, by a way that is not programmatic. */
static bool fully_before(struct audit *audit, struct operation producer, struct operation operation)
{
    const struct node *node = node_of(audit, operation);
    for (size_t i = 0; i < node->edges.count; i++, audit->cost++)
        if (!node->edges.items[i].programmatic &&
            before_or_same(audit, producer,
                           (struct operation){operation.op, node->edges.items[i].from}))
            return true;
    return known_complete(audit->process, producer) <
           audit->process->submissions.items[operation.op]->line;
}

static bool may_overlap(struct audit *audit, const struct producers *producers, size_t which,
                        struct operation operation)
{
    for (size_t i = 0; i < producers->count; i++)
        if (fully_before(audit, producers->items[which], producers->items[i]))
            return false;
    return !fully_before(audit, producers->items[which], operation);
}

static void check_pair(struct audit *audit, enum finding_kind kind, struct footprint *early,
                       unsigned conflicting, struct operation operation, struct operation producer,
                       bool direct)
{
    struct overlap overlap =
        overlap_with_operation(audit, early, producer, conflicting | ONLY_EXACT);
    if (!overlap.shared.bytes)
        overlap = overlap_with_operation(audit, early, producer, conflicting);
    if (!overlap.shared.bytes)
        return;
    const struct suspicion suspicion = {.kind = kind,
                                        .earlier = overlap.theirs,
                                        .later = overlap.ours,
                                        .noted = NOTED(RESTS_ON_PAGES, !overlap.theirs.exact) |
                                                 NOTED(KERNEL_BETWEEN, !direct)};
    const char *doubt = doubt_about(audit, &suspicion);
    const struct occurrence occurrence = {kind, operation, site_key(audit, producer),
                                          producer.op == operation.op, NULL};
    struct finding *finding = record_finding(audit, occurrence, doubt);
    if (!finding)
        return;
    finding->bytes = overlap.theirs.exact ? overlap.shared.bytes : 0;
    finding->address = overlap.shared.address;
    finding_add_participant(finding, operation, overlap.ours.role);
    finding_add_participant(finding, producer, overlap.theirs.role);
}

static void add_early_stores(struct audit *audit, struct operation operation,
                             struct footprint *stores)
{
    const struct touch *touch = observed_of(audit->process, operation)->touches;
    for (; touch; touch = touch->next, audit->cost++)
        if (touch->access == ACCESS_EARLY_WRITE)
            footprint_add(
                stores, (struct memory_access){touch->extent, operation, ROLE_WRITES, true, true});
}

static void check_operation(struct audit *audit, struct operation operation)
{
    struct producers producers = {0};
    add_producers_of(audit, &producers, operation);
    producers.direct = producers.count;
    if (!producers.count)
        return;
    struct footprint loads = {0}, stores = {0};
    add_matching(audit, &loads, operation, READING | ONLY_EARLY);
    add_early_stores(audit, operation, &stores);
    /* An early store may be an atomic, and atomics need no order among themselves. */
    const unsigned plain = ROLE_BIT(ROLE_READS) | ROLE_BIT(ROLE_WRITES);
    const bool stores_plainly =
        overlap_with_operation(audit, &stores, operation, ROLE_BIT(ROLE_WRITES)).shared.bytes;
    const bool any = loads.count || stores.count;
    for (size_t i = 0; i < producers.count && any; i++)
        add_producers_of(audit, &producers, producers.items[i]);
    for (size_t i = 0; i < producers.count && any; i++) {
        if (!may_overlap(audit, &producers, i, operation))
            continue;
        const bool direct = i < producers.direct;
        check_pair(audit, FINDING_EARLY_LOAD, &loads, WRITING, operation, producers.items[i],
                   direct);
        check_pair(audit, FINDING_EARLY_STORE, &stores, stores_plainly ? READING | WRITING : plain,
                   operation, producers.items[i], direct);
    }
    footprint_free(&stores);
    footprint_free(&loads);
}

void check_early_accesses(struct audit *audit)
{
    for (uint32_t op = 1; op < audit->process->submissions.count; op++) {
        const struct nodes nodes = nodes_of(audit, op);
        for (size_t i = 0; audit->process->submissions.items[op]->observed && i < nodes.count;
             i++) {
            if (!spend_budget(audit, 1))
                return;
            check_operation(audit, (struct operation){op, nodes.items[i]});
        }
    }
}
