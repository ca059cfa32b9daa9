/* `early-load`: a programmatic dependent loads, before its wait, what its producer writes. */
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

static void check_pair(struct audit *audit, struct footprint *loads, struct operation operation,
                       struct operation producer, bool direct)
{
    struct overlap overlap = overlap_with_operation(audit, loads, producer, WRITING | ONLY_EXACT);
    if (!overlap.shared.bytes)
        overlap = overlap_with_operation(audit, loads, producer, WRITING);
    if (!overlap.shared.bytes)
        return;
    const char *doubt = NULL;
    if (!overlap.theirs.exact)
        doubt = NEAR_DOUBT;
    else if (may_signal(audit, producer, operation))
        doubt = SIGNAL_DOUBT;
    else if (!direct)
        doubt = "the kernel between them may wait before it lets the next one start";
    const struct occurrence occurrence = {FINDING_EARLY_LOAD, operation, site_key(audit, producer),
                                          producer.op == operation.op};
    struct finding *finding = record_finding(audit, occurrence, doubt);
    if (!finding)
        return;
    finding->bytes = overlap.theirs.exact ? overlap.shared.bytes : 0;
    finding->address = overlap.shared.address;
    finding_add_participant(finding, operation, ROLE_READS);
    finding_add_participant(finding, producer, overlap.theirs.role);
}

static void check_operation(struct audit *audit, struct operation operation)
{
    struct producers producers = {0};
    add_producers_of(audit, &producers, operation);
    producers.direct = producers.count;
    if (!producers.count)
        return;
    struct footprint loads = {0};
    add_matching(audit, &loads, operation, READING | ONLY_EARLY);
    for (size_t i = 0; i < producers.count && loads.count; i++)
        add_producers_of(audit, &producers, producers.items[i]);
    for (size_t i = 0; i < producers.count && loads.count; i++)
        if (may_overlap(audit, &producers, i, operation))
            check_pair(audit, &loads, operation, producers.items[i], i < producers.direct);
    footprint_free(&loads);
}

void check_early_loads(struct audit *audit)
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
