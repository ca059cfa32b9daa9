/* `early-load`: a programmatic dependent loads, before its wait, what its producer writes. */
#include "ledger.h"
#include "uses.h"

/* How far back a kernel may overlap depends on when each one between lets the next start. */
enum { MOST_PRODUCERS = 8 };

/* The kernels that may still be running when one starts, nearest first. */
struct producers {
    struct step items[MOST_PRODUCERS];
    size_t count, direct; /* the first `direct` have no kernel in between */
};

static void add_producer(struct producers *producers, struct step step)
{
    for (size_t i = 0; i < producers->count; i++)
        if (same_step(producers->items[i], step))
            return;
    if (producers->count < MOST_PRODUCERS)
        producers->items[producers->count++] = step;
}

static const struct node *node_of(const struct audit *audit, struct step step)
{
    static const struct node none;
    const struct graph *graph = audit->process->operations.items[step.op]->graph;
    return graph ? &graph->nodes.items[step.node] : &none;
}

static void add_producers_of(struct audit *audit, struct producers *producers, struct step step)
{
    const uint32_t op = programmatic_producer(audit->process, step.op);
    if (op)
        add_producer(producers, (struct step){op, 0});
    const struct node *node = node_of(audit, step);
    for (size_t i = 0; i < node->edges.count; i++, audit->effort++)
        if (node->edges.items[i].programmatic)
            add_producer(producers, (struct step){step.op, node->edges.items[i].from});
}

/* Whether the producer is complete before `step` starts, by a way that is not programmatic. */
static bool fully_before(struct audit *audit, struct step producer, struct step step)
{
    const struct node *node = node_of(audit, step);
    for (size_t i = 0; i < node->edges.count; i++, audit->effort++)
        if (!node->edges.items[i].programmatic &&
            before_or_same(audit, producer, (struct step){step.op, node->edges.items[i].from}))
            return true;
    return known_complete(audit->process, producer) <
           audit->process->operations.items[step.op]->line;
}

static bool may_overlap(struct audit *audit, const struct producers *producers, size_t which,
                        struct step step)
{
    for (size_t i = 0; i < producers->count; i++)
        if (fully_before(audit, producers->items[which], producers->items[i]))
            return false;
    return !fully_before(audit, producers->items[which], step);
}

static void check_pair(struct audit *audit, struct area *loads, struct step step,
                       struct step producer, bool direct)
{
    struct overlap overlap = area_meets_step(audit, loads, producer, WRITING | ONLY_EXACT);
    if (!overlap.shared.bytes)
        overlap = area_meets_step(audit, loads, producer, WRITING);
    if (!overlap.shared.bytes)
        return;
    const char *doubt = NULL;
    if (!overlap.theirs.exact)
        doubt = NEAR_DOUBT;
    else if (may_signal(audit, producer, step))
        doubt = SIGNAL_DOUBT;
    else if (!direct)
        doubt = "the kernel between them may wait before it lets the next one start";
    const struct occurrence occurrence = {FINDING_EARLY_LOAD, step, site_key(audit, producer),
                                          producer.op == step.op};
    struct finding *finding = ledger_enter(audit, occurrence, doubt);
    if (!finding)
        return;
    finding->bytes = overlap.theirs.exact ? overlap.shared.bytes : 0;
    finding->address = overlap.shared.address;
    finding_add_party(finding, step, ROLE_READS);
    finding_add_party(finding, producer, overlap.theirs.role);
}

static void check_step(struct audit *audit, struct step step)
{
    struct producers producers = {0};
    add_producers_of(audit, &producers, step);
    producers.direct = producers.count;
    if (!producers.count)
        return;
    struct area loads = {0};
    area_add(audit, &loads, step, READING | ONLY_EARLY);
    for (size_t i = 0; i < producers.count && loads.uses.count; i++)
        add_producers_of(audit, &producers, producers.items[i]);
    for (size_t i = 0; i < producers.count && loads.uses.count; i++)
        if (may_overlap(audit, &producers, i, step))
            check_pair(audit, &loads, step, producers.items[i], i < producers.direct);
    area_free(&loads);
}

void check_early_loads(struct audit *audit)
{
    for (uint32_t op = 1; op < audit->process->operations.count; op++) {
        const struct nodes nodes = nodes_of(audit, op);
        for (size_t i = 0; audit->process->operations.items[op]->observed && i < nodes.count; i++) {
            if (!afford(audit, 1))
                return;
            check_step(audit, (struct step){op, nodes.items[i]});
        }
    }
}
