/*
 * The fewest orders are NP-hard to find. The first order here keeps every branch of a fork in one
 * piece, so that a second can reverse them all. Each further order is built greedily, to reverse
 * the pairs that have so far gone only one way.
 *
 * For example, A forks into the branches B C and D, which join in E. The unordered pairs are B-D
 * and C-D. The order A B C D E puts both one way, and A D B C E puts both the other way. With
 * A B D C E as the first, no single order could reverse both, since B must come before C.
 */
#include "chain.h"

#include <stdlib.h>
#include <string.h>

/* The neighbours of node n are nodes[first[n]] up to nodes[first[n + 1]]. */
struct neighbours {
    size_t *first;
    uint32_t *nodes;
};

struct plan {
    uint32_t count;
    struct neighbours before, after;
    uint32_t *order, *position; /* the first order, and each node's index in it */
    uint32_t *ready, *waiting;  /* a stack, and each node's neighbours that are yet to be placed */
    uint32_t *scratch;          /* room for an order */

    /*
     * Unordered nodes lie in one stretch of the first order, between nodes that have no branch
     * beside them. A set of nodes has a bit for each position in its stretch.
     */
    uint32_t *stretch; /* for each node, where its stretch starts */
    size_t words;      /* in a set */
    uint64_t *ahead;   /* for each node, the unordered nodes that all orders so far put before it */
    uint32_t *weight;  /* of each node's pairs with those */
    uint32_t *owed;    /* for each node, the weight of the pairs that placing it now gives up */
};

static bool link_nodes(struct neighbours *list, uint32_t count, const struct chain_edge *edges,
                       size_t edge_count, bool forward)
{
    list->first = calloc((size_t)count + 2, sizeof *list->first);
    list->nodes = calloc(edge_count + 1, sizeof *list->nodes);
    if (!list->first || !list->nodes)
        return false;
    for (size_t i = 0; i < edge_count; i++) {
        if (edges[i].from >= count || edges[i].to >= count)
            return false;
        list->first[(forward ? edges[i].from : edges[i].to) + 2]++;
    }
    for (uint32_t node = 0; node < count; node++)
        list->first[node + 2] += list->first[node + 1];
    for (size_t i = 0; i < edge_count; i++) {
        const struct chain_edge edge = edges[i];
        list->nodes[list->first[(forward ? edge.from : edge.to) + 1]++] =
            forward ? edge.to : edge.from;
    }
    return true;
}

/* Stacks the nodes that depend on nothing, and returns their number. */
static uint32_t start(struct plan *plan, const struct neighbours *needs)
{
    uint32_t height = 0;
    for (uint32_t node = 0; node < plan->count; node++) {
        plan->waiting[node] = (uint32_t)(needs->first[node + 1] - needs->first[node]);
        if (plan->waiting[node] == 0)
            plan->ready[height++] = node;
    }
    return height;
}

/* Stacks the nodes that waited only for `node`, and returns the stack's new height. */
static uint32_t release(struct plan *plan, const struct neighbours *frees, uint32_t node,
                        uint32_t height)
{
    for (size_t i = frees->first[node]; i < frees->first[node + 1]; i++)
        if (--plan->waiting[frees->nodes[i]] == 0)
            plan->ready[height++] = frees->nodes[i];
    return height;
}

static int ascending(const void *a, const void *b)
{
    return (*(const uint32_t *)a > *(const uint32_t *)b) -
           (*(const uint32_t *)a < *(const uint32_t *)b);
}

/*
 * Replaces the order by a depth-first one. Of nodes that become ready together, the last in the old
 * order goes first. Returns false for a cycle.
 */
static bool sweep(struct plan *plan, const struct neighbours *needs, const struct neighbours *frees)
{
    uint32_t placed = 0, sorted = 0, height = start(plan, needs);
    while (height > 0) {
        for (uint32_t i = sorted; i < height; i++)
            plan->ready[i] = plan->position[plan->ready[i]];
        qsort(plan->ready + sorted, height - sorted, sizeof *plan->ready, ascending);
        for (uint32_t i = sorted; i < height; i++)
            plan->ready[i] = plan->order[plan->ready[i]];
        sorted = height - 1;
        plan->scratch[placed] = plan->ready[sorted];
        height = release(plan, frees, plan->scratch[placed++], sorted);
    }
    for (uint32_t i = 0; i < placed; i++) {
        plan->order[i] = plan->scratch[i];
        plan->position[plan->scratch[i]] = i;
    }
    return placed == plan->count;
}

/*
 * One depth-first walk would split a branch that starts with several nodes. Walking backwards
 * first brings such nodes together.
 */
static bool find_first_order(struct plan *plan)
{
    for (uint32_t node = 0; node < plan->count; node++)
        plan->order[node] = plan->position[node] = plan->count - 1 - node;
    return sweep(plan, &plan->after, &plan->before) && sweep(plan, &plan->before, &plan->after);
}

/* Marks each node that is not reached from all those on one side of it in the first order. */
static void mark_branched(const struct plan *plan, bool forward, bool *branched)
{
    const struct neighbours *next = forward ? &plan->after : &plan->before;
    uint32_t farthest = 0; /* that any earlier node must go to meet its nearest neighbour */
    for (uint32_t i = 0, last = plan->count - 1; i < plan->count; i++) {
        const uint32_t node = plan->order[forward ? i : last - i];
        uint32_t nearest = plan->count;
        for (size_t j = next->first[node]; j < next->first[node + 1]; j++) {
            const uint32_t position = plan->position[next->nodes[j]];
            const uint32_t at = forward ? position : last - position;
            nearest = at < nearest ? at : nearest;
        }
        branched[node] |= farthest > i;
        farthest = nearest > farthest ? nearest : farthest;
    }
}

static void find_stretches(struct plan *plan, const bool *branched)
{
    plan->words = 1;
    for (uint32_t i = 0, from = 0; i < plan->count; i++) {
        if (!branched[plan->order[i]])
            from = i;
        plan->stretch[plan->order[i]] = from;
        if ((i - from) / 64 + 1 > plan->words)
            plan->words = (i - from) / 64 + 1;
    }
}

static uint64_t *ahead_of(const struct plan *plan, uint32_t node)
{
    return plan->ahead + node * plan->words;
}

static uint32_t bit_of(const struct plan *plan, uint32_t node)
{
    return plan->position[node] - plan->stretch[node];
}

/* The first order puts ahead of a node all that is before it and not ordered before a parent. */
static void find_unordered(struct plan *plan)
{
    for (uint32_t i = 0; i < plan->count; i++) {
        const uint32_t node = plan->order[i], bit = bit_of(plan, node);
        uint64_t *set = ahead_of(plan, node);
        memset(set, 0xff, bit / 64 * sizeof *set);
        set[bit / 64] = (UINT64_C(1) << bit % 64) - 1;
        for (size_t j = plan->before.first[node]; j < plan->before.first[node + 1]; j++) {
            const uint32_t parent = plan->before.nodes[j], last = bit_of(plan, parent);
            if (plan->stretch[parent] != plan->stretch[node])
                continue;
            for (uint32_t word = 0; word < last / 64; word++)
                set[word] &= ahead_of(plan, parent)[word];
            set[last / 64] &= ahead_of(plan, parent)[last / 64] | ~UINT64_C(1) << last % 64;
        }
    }
}

/* Adds `amount` to what each node ahead of `node` owes. Returns how many there are. */
static uint32_t charge(struct plan *plan, uint32_t node, uint32_t amount)
{
    const uint32_t *stretch = plan->order + plan->stretch[node];
    uint32_t charged = 0;
    for (uint32_t word = 0; word <= bit_of(plan, node) / 64; word++)
        for (uint64_t bits = ahead_of(plan, node)[word]; bits; bits &= bits - 1, charged++)
            plan->owed[stretch[word * 64 + __builtin_ctzll(bits)]] += amount;
    return charged;
}

/*
 * Sets what each node owes, and returns false if no pair is left. One order can always reverse all
 * the pairs of one path's nodes, so those of the path with the most outweigh all others together.
 */
static bool weigh(struct plan *plan)
{
    uint32_t *pairs = plan->waiting, *previous = plan->ready, last = plan->order[0];
    memset(plan->owed, 0, plan->count * sizeof *plan->owed);
    for (uint32_t i = 0; i < plan->count; i++) {
        const uint32_t node = plan->order[i];
        previous[node] = node;
        pairs[node] = 0;
        for (size_t j = plan->before.first[node]; j < plan->before.first[node + 1]; j++)
            if (pairs[plan->before.nodes[j]] > pairs[previous[node]])
                previous[node] = plan->before.nodes[j];
        pairs[node] = pairs[previous[node]] + charge(plan, node, plan->weight[node] = 1);
        last = pairs[node] > pairs[last] ? node : last;
    }
    for (uint32_t node = last; plan->weight[node] == 1; node = previous[node]) {
        plan->weight[node] += MAX_CHAINED_NODES;
        charge(plan, node, MAX_CHAINED_NODES);
    }
    return pairs[last] > 0;
}

/* Always places the ready node that owes least. */
static void find_next_order(struct plan *plan, uint32_t *chain)
{
    uint64_t *placed = ahead_of(plan, plan->count);
    uint32_t height = start(plan, &plan->before);
    for (uint32_t i = 0; height > 0; i++) {
        uint32_t best = --height;
        for (uint32_t j = height; j-- > 0 && plan->owed[plan->ready[best]] > 0;)
            if (plan->owed[plan->ready[j]] < plan->owed[plan->ready[best]])
                best = j;
        const uint32_t node = chain[i] = plan->ready[best], bit = bit_of(plan, node);
        plan->ready[best] = plan->ready[height];
        height = release(plan, &plan->after, node, height);
        if (plan->stretch[node] == i)
            memset(placed, 0, plan->words * sizeof *placed);
        charge(plan, node, -plan->weight[node]);
        for (uint32_t word = 0; word <= bit / 64; word++)
            ahead_of(plan, node)[word] &= placed[word];
        placed[bit / 64] |= UINT64_C(1) << bit % 64;
    }
}

/* Whether the first order has most unordered pairs as the nodes' numbers have them. */
static bool is_like_the_numbers(const struct plan *plan)
{
    int64_t lead = 0;
    for (uint32_t node = 0; node < plan->count; node++)
        for (uint32_t bit = 0; bit < bit_of(plan, node); bit++)
            if (ahead_of(plan, node)[bit / 64] >> bit % 64 & 1)
                lead += plan->order[plan->stretch[node] + bit] < node ? 1 : -1;
    return lead > 0;
}

/* Returns the number of orders, and fills `chain` with number `wanted` if there is one. */
static uint32_t find_orders(struct plan *plan, uint32_t wanted, uint32_t *chain)
{
    find_unordered(plan);
    if ((wanted == 1 || wanted == 2) && is_like_the_numbers(plan))
        wanted = 3 - wanted;
    memcpy(chain, plan->order, plan->count * sizeof *chain);
    uint32_t orders = 1;
    while (weigh(plan))
        find_next_order(plan, ++orders == wanted ? chain : plan->scratch);
    return orders;
}

static uint32_t solve(struct plan *plan, uint32_t order, uint32_t *chain, bool *branched)
{
    if (!find_first_order(plan))
        return 0;
    memset(branched, 0, plan->count * sizeof *branched);
    mark_branched(plan, true, branched);
    mark_branched(plan, false, branched);
    find_stretches(plan, branched);
    plan->ahead = calloc(((size_t)plan->count + 1) * plan->words, sizeof *plan->ahead);
    if (!plan->ahead)
        return 0;
    const uint32_t orders = find_orders(plan, order, chain);
    if (order > orders && orders > 1)
        find_orders(plan, (order - 1) % orders + 1, chain);
    return orders;
}

uint32_t audit_chain(uint32_t nodes, const struct chain_edge *edges, size_t edge_count,
                     uint32_t order, uint32_t *chain, bool *branched)
{
    if (nodes == 0 || nodes > MAX_CHAINED_NODES)
        return nodes == 0;
    const size_t count = nodes;
    uint32_t *numbers = calloc(8 * count, sizeof *numbers), orders = 0;
    if (!numbers)
        return 0;
    struct plan plan = {.count = nodes,
                        .order = numbers,
                        .position = numbers + count,
                        .ready = numbers + 2 * count,
                        .waiting = numbers + 3 * count,
                        .stretch = numbers + 4 * count,
                        .weight = numbers + 5 * count,
                        .owed = numbers + 6 * count,
                        .scratch = numbers + 7 * count};
    if (link_nodes(&plan.before, nodes, edges, edge_count, false) &&
        link_nodes(&plan.after, nodes, edges, edge_count, true))
        orders = solve(&plan, order, chain, branched);
    free(plan.ahead);
    free(plan.before.first);
    free(plan.before.nodes);
    free(plan.after.first);
    free(plan.after.nodes);
    free(numbers);
    return orders;
}
