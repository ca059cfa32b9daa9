/*
 * A race between A and a later B needs this wait: before B's source location, B's stream waits for
 * all that A's stream has been given. Such a wait cures another race, between X and Y, if the order
 * already has both ends of a path through it:
 *
 *     stream 1:  X ... A ..... last
 *                                \  the wait
 *     stream 2:                   B ... Y
 *
 * So X must be `last` or come before it, and B must be Y or come before it. Here B is any operation
 * of stream 2 from that source location, in any step. The first one that would follow X is the
 * best.
 *
 * A graph does not say which stream captured a node. There, the awaited branch is the latest node
 * from A's source location, and the chain of nodes that was captured behind it.
 */
#include "waits.h"

#include "audit/order/order.h"

enum { MOST_WAITS = 256 };

static const struct operation NO_OPERATION = {0, 0};

static const char *site_of(const struct process *process, struct operation operation)
{
    const struct task *task = task_of(process, operation);
    if (!task)
        return process->texts.items[process->submissions.items[operation.op]->location];
    return process->texts.items[task->location ? task->location : task->name];
}

static uint32_t stream_of(const struct process *process, struct operation operation)
{
    return process->submissions.items[operation.op]->stream;
}

static struct wait wait_for(struct race race)
{
    const struct process *process = race.process;
    const uint32_t awaited_stream = stream_of(process, race.earlier);
    if (race.host)
        return (struct wait){
            WAITER_HOST, process, 0, awaited_stream, process->texts.items[race.host->location], ""};
    if (race.earlier.op == race.later.op)
        return (struct wait){WAITER_BRANCH,
                             process,
                             0,
                             0,
                             site_of(process, race.later),
                             site_of(process, race.earlier)};
    return (struct wait){WAITER_STREAM,
                         process,
                         stream_of(process, race.later),
                         awaited_stream,
                         site_of(process, (struct operation){race.later.op, 0}),
                         ""};
}

static bool same_wait(const struct wait *a, const struct wait *b)
{
    return a->waiter == b->waiter && a->process == b->process && a->stream == b->stream &&
           a->awaited_stream == b->awaited_stream && same(a->before, b->before) &&
           same(a->awaited, b->awaited);
}

static void add_wait(struct waits *waits, struct race race)
{
    const struct wait wait = wait_for(race);
    /* Two copies of one batch are in one stream, and no wait fits between them. */
    if (wait.waiter == WAITER_STREAM && wait.stream == wait.awaited_stream)
        return;
    for (size_t i = 0; i < waits->count; i++)
        if (same_wait(&waits->items[i], &wait))
            return;
    APPEND(*waits, wait);
}

struct waits waits_for(const struct finding *finding)
{
    struct waits waits = {0};
    if (finding->kind == FINDING_UNORDERED)
        add_wait(&waits, (struct race){finding->process, finding->participants[0].operation,
                                       finding->participants[1].operation, NULL});
    for (size_t i = 0; i < finding->races.count && waits.count < MOST_WAITS; i++)
        add_wait(&waits, finding->races.items[i]);
    return waits;
}

/* Node 0 stands for a whole launch. */
static bool is_in_or_before(const struct process *process, struct operation a, struct operation b)
{
    return same_operation(a, b) || (a.op == b.op && !b.node) || ordered_before(process, a, b);
}

/* Whether a wait in front of `held` also holds back `later`. */
static bool holds_back(const struct process *process, struct operation held, struct operation later)
{
    return held.op &&
           ((held.op == later.op && !held.node) || is_in_or_before(process, held, later));
}

static struct operation first_held_in_stream(const struct wait *wait, struct operation earlier,
                                             uint32_t last_op, int64_t *budget)
{
    const struct process *process = wait->process;
    struct operation last = NO_OPERATION;
    for (struct operation at = {earlier.op, 0}; at.op <= last_op && --*budget > 0; at.op++) {
        if (stream_of(process, at) == wait->awaited_stream)
            last = at;
        else if (last.op && stream_of(process, at) == wait->stream &&
                 same(site_of(process, at), wait->before) &&
                 is_in_or_before(process, earlier, last))
            return at;
    }
    return NO_OPERATION;
}

static bool has_edge_from(const struct node *node, uint32_t from, int64_t *budget)
{
    for (size_t i = 0; i < node->edges.count; i++, --*budget)
        if (node->edges.items[i].from == from)
            return true;
    return false;
}

static struct operation first_held_in_graph(const struct wait *wait, struct operation earlier,
                                            int64_t *budget)
{
    const struct process *process = wait->process;
    const struct graph *graph = process->submissions.items[earlier.op]->graph;
    struct operation last = NO_OPERATION;
    for (uint32_t i = 0; earlier.node && i < graph->node_count && --*budget > 0; i++) {
        const struct operation at = {earlier.op, graph->sorted[i]};
        const char *site = site_of(process, at);
        if (last.op && same(site, wait->before) && !ordered_before(process, last, at) &&
            is_in_or_before(process, earlier, last))
            return at;
        if (same(site, wait->awaited) ||
            (last.op && has_edge_from(&graph->nodes.items[at.node], last.node, budget)))
            last = at;
    }
    return NO_OPERATION;
}

/* The first operation that the wait would newly put after `earlier`, or none. */
static struct operation first_held(const struct wait *wait, struct operation earlier,
                                   const struct race *race, int64_t *budget)
{
    if (--*budget <= 0 || wait->process != race->process || wait->waiter == WAITER_HOST)
        return NO_OPERATION;
    return wait->waiter == WAITER_BRANCH
               ? first_held_in_graph(wait, earlier, budget)
               : first_held_in_stream(wait, earlier, race->later.op, budget);
}

static bool cures_device_race(const struct wait *wait, struct waits further,
                              const struct race *race, int64_t *budget)
{
    const struct operation held = first_held(wait, race->earlier, race, budget);
    if (holds_back(race->process, held, race->later))
        return true;
    for (size_t i = 0; held.op && i < further.count; i++)
        if (holds_back(race->process, first_held(&further.items[i], held, race, budget),
                       race->later))
            return true;
    return false;
}

/* The host must come to the wait's source location between the copy and its own access. */
static bool cures_host_race(const struct wait *wait, const struct race *race, int64_t *budget)
{
    const struct process *process = race->process;
    if (--*budget <= 0 || wait->process != process || wait->waiter != WAITER_HOST ||
        wait->awaited_stream != stream_of(process, race->earlier))
        return false;
    const uint32_t issued = process->submissions.items[race->earlier.op]->line;
    for (size_t i = (size_t)(race->host - process->host_accesses.items) + 1;
         i-- > 0 && process->host_accesses.items[i].line > issued && --*budget > 0;)
        if (same(process->texts.items[process->host_accesses.items[i].location], wait->before))
            return true;
    return false;
}

static bool cure_race(struct waits waits, struct waits further, const struct race *race,
                      int64_t *budget)
{
    for (size_t i = 0; i < waits.count; i++)
        if (race->host ? cures_host_race(&waits.items[i], race, budget)
                       : cures_device_race(&waits.items[i], further, race, budget))
            return true;
    return false;
}

bool waits_cure(struct waits waits, struct waits further, const struct finding *finding,
                int64_t *budget)
{
    if (!finding->races.count || finding->races.incomplete)
        return false;
    for (size_t i = 0; i < finding->races.count; i++)
        if (!cure_race(waits, further, &finding->races.items[i], budget))
            return false;
    return true;
}
