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
 * best. If Y is an access of the host's, the host must know by then that B is complete.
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

uint32_t race_line(const struct race *race)
{
    return race->host ? race->host->line : race->process->submissions.items[race->later.op]->line;
}

static struct wait wait_for(struct race race)
{
    const struct process *process = race.process;
    struct wait wait = {.process = process, .awaited = site_of(process, race.earlier)};
    if (race.host) {
        wait.waiter = WAITER_HOST;
        wait.before = process->texts.items[race.host->location];
    } else if (race.earlier.op == race.later.op) {
        wait.waiter = WAITER_BRANCH;
        wait.before = site_of(process, race.later);
    } else {
        wait.waiter = WAITER_STREAM;
        wait.before = site_of(process, (struct operation){race.later.op, 0});
        wait.stream = stream_of(process, race.later);
    }
    wait.awaited_stream = wait.waiter == WAITER_BRANCH ? 0 : stream_of(process, race.earlier);
    return wait;
}

/* Node 0 stands for a whole launch. */
static bool is_in_or_before(const struct process *process, struct operation a, struct operation b)
{
    return same_operation(a, b) || (a.op == b.op && !b.node) || ordered_before(process, a, b);
}

/* Whether a wait in front of `held` also holds back the race's later side. */
static bool holds_back(struct operation held, const struct race *race)
{
    if (!held.op)
        return false;
    if (race->host)
        return known_complete(race->process, held) < race->host->line;
    const bool is_its_launch = held.op == race->later.op && !held.node;
    return is_its_launch || is_in_or_before(race->process, held, race->later);
}

static struct operation first_held_in_stream(const struct wait *wait, struct operation earlier,
                                             uint32_t last_line, int64_t *budget)
{
    const struct process *process = wait->process;
    struct operation last = NO_OPERATION;
    for (struct operation at = {earlier.op, 0}; at.op < process->submissions.count; at.op++) {
        if (process->submissions.items[at.op]->line > last_line || --*budget <= 0)
            break;
        if (stream_of(process, at) == wait->awaited_stream)
            last = at;
        else if (last.op && stream_of(process, at) == wait->stream &&
                 same(site_of(process, at), wait->before) &&
                 is_in_or_before(process, earlier, last))
            return at;
    }
    return NO_OPERATION;
}

static bool only_follows(const struct node *node, uint32_t from)
{
    return node->edges.count == 1 && node->edges.items[0].from == from;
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
        if (same(site, wait->awaited) || only_follows(&graph->nodes.items[at.node], last.node))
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
               : first_held_in_stream(wait, earlier, race_line(race), budget);
}

static bool device_wait_cures(const struct wait *wait, struct waits further,
                              const struct race *race, int64_t *budget)
{
    const struct operation held = first_held(wait, race->earlier, race, budget);
    if (holds_back(held, race))
        return true;
    for (size_t i = 0; held.op && i < further.count; i++)
        if (holds_back(first_held(&further.items[i], held, race, budget), race))
            return true;
    return false;
}

/* The host must come to the wait's source location between the copy and its own access. */
static bool host_wait_cures(const struct wait *wait, const struct race *race, int64_t *budget)
{
    const struct process *process = race->process;
    if (--*budget <= 0 || wait->process != process || !race->host ||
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
        if (waits.items[i].waiter == WAITER_HOST
                ? host_wait_cures(&waits.items[i], race, budget)
                : device_wait_cures(&waits.items[i], further, race, budget))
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

/* Two such waits are one line of the user's, which runs with other streams or in a capture. */
static bool same_line(const struct wait *a, const struct wait *b)
{
    return same(a->before, b->before) && same(a->awaited, b->awaited) &&
           (a->waiter == WAITER_HOST) == (b->waiter == WAITER_HOST);
}

static bool has_wait(struct waits waits, const struct wait *wait)
{
    for (size_t i = 0; i < waits.count; i++) {
        const struct wait *other = &waits.items[i];
        if (same_line(other, wait) && other->process == wait->process &&
            other->stream == wait->stream && other->awaited_stream == wait->awaited_stream)
            return true;
    }
    return false;
}

static void add_wait(struct waits *waits, struct race race, int64_t *budget)
{
    const struct wait wait = wait_for(race);
    /* Two copies of one batch are in one stream, and no wait fits between them. */
    const bool fits = wait.waiter != WAITER_STREAM || wait.stream != wait.awaited_stream;
    if (fits && !has_wait(*waits, &wait) && !cure_race(*waits, (struct waits){0}, &race, budget))
        APPEND(*waits, wait);
}

struct waits waits_for(const struct finding *finding)
{
    struct waits waits = {0};
    int64_t budget = 100000; /* once it is spent, a needless wait may be listed */
    if (finding->kind == FINDING_UNORDERED)
        add_wait(&waits,
                 (struct race){finding->process, finding->participants[0].operation,
                               finding->participants[1].operation, NULL},
                 &budget);
    for (size_t i = 0; i < finding->races.count && waits.count < MOST_WAITS; i++)
        add_wait(&waits, finding->races.items[i], &budget);
    return waits;
}

bool complete_waits(struct waits *waits, const struct finding *finding, int64_t *budget)
{
    const struct waits none = {0};
    if (!cure_race(*waits, none, &finding->races.items[0], budget))
        return false;
    struct waits more = *waits;
    for (size_t i = 1; i < finding->races.count; i++) {
        if (more.count >= MOST_WAITS || *budget <= 0)
            break;
        add_wait(&more, finding->races.items[i], budget);
    }
    if (!waits_cure(more, none, finding, budget))
        return false;
    *waits = more;
    return true;
}

bool adopt_waits(struct waits *waits, struct waits others, int64_t *budget)
{
    for (size_t i = 0; i < others.count; i++) {
        const struct wait *other = &others.items[i];
        /* If one line issues both sides, it is a helper's, and may issue unrelated work too. */
        if (!*other->before || !*other->awaited || same(other->before, other->awaited))
            return false;
        bool is_known = false;
        for (size_t j = 0; !is_known && j < waits->count && --*budget > 0; j++)
            is_known = same_line(&waits->items[j], other);
        if (!is_known)
            return false;
    }
    for (size_t i = 0; i < others.count && waits->count < MOST_WAITS; i++)
        if (!has_wait(*waits, &others.items[i]))
            APPEND(*waits, others.items[i]);
    return others.count > 0;
}
