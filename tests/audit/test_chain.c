/* The orders of `reorder`, against a brute-force closure of seeded random graphs. */
#include "cmocka_prelude.h"

#include "audit/reorder/chain.h"
#include "base/arena.h"
#include "recordings.h"

enum { MOST = 200 };

struct dag {
    uint32_t nodes;
    struct {
        struct chain_edge *items;
        size_t count;
    } edges;
};

static uint32_t below(uint32_t limit)
{
    static uint64_t state = 1;
    return random_below(&state, limit);
}

static void add_edge(struct dag *dag, uint32_t from, uint32_t to)
{
    APPEND(dag->edges, ((struct chain_edge){from, to}));
}

/* Renumbers the nodes at random, so that their numbers are no order. */
static struct dag shuffled(struct dag dag)
{
    uint32_t *number = allocate(dag.nodes, sizeof *number);
    for (uint32_t i = 0; i < dag.nodes; i++) {
        const uint32_t j = below(i + 1);
        number[i] = number[j];
        number[j] = i;
    }
    for (struct chain_edge *edge = dag.edges.items; edge < dag.edges.items + dag.edges.count;
         edge++)
        *edge = (struct chain_edge){number[edge->from], number[edge->to]};
    return dag;
}

static uint32_t chain_of(struct dag dag, uint32_t order, uint32_t *chain)
{
    return audit_chain(dag.nodes, dag.edges.items, dag.edges.count, order, chain,
                       allocate(dag.nodes + 1, sizeof(bool)));
}

static void close_over(struct dag dag, bool reaches[MOST][MOST])
{
    for (size_t i = 0; i < dag.edges.count; i++)
        reaches[dag.edges.items[i].from][dag.edges.items[i].to] = true;
    for (uint32_t via = 0; via < dag.nodes; via++)
        for (uint32_t a = 0; a < dag.nodes; a++)
            for (uint32_t b = 0; reaches[a][via] && b < dag.nodes; b++)
                reaches[a][b] |= reaches[via][b];
}

/* Checks all that chain.h promises, and returns the number of orders. */
static uint32_t check(struct dag dag)
{
    bool reaches[MOST][MOST] = {0}, came_before[MOST][MOST] = {0}, branched[MOST];
    uint32_t chain[MOST], again[MOST];
    close_over(dag, reaches);
    const uint32_t orders =
        audit_chain(dag.nodes, dag.edges.items, dag.edges.count, 1, chain, branched);
    assert_true(orders > 0);
    for (uint32_t order = 1; order <= orders; order++) {
        assert_int_equal(chain_of(dag, order, chain), orders);
        assert_int_equal(chain_of(dag, order + orders, again), orders);
        assert_memory_equal(chain, again, dag.nodes * sizeof *chain);
        for (uint32_t i = 0; i < dag.nodes; i++)
            for (uint32_t j = i + 1; j < dag.nodes; j++)
                came_before[chain[i]][chain[j]] = true;
    }
    for (uint32_t a = 0; a < dag.nodes; a++) {
        bool unordered = false;
        for (uint32_t b = 0; b < dag.nodes; b++) {
            if (came_before[a][b] != (a != b && !reaches[b][a]))
                fail_msg("nodes %u and %u of %u", a, b, dag.nodes);
            unordered |= a != b && !reaches[a][b] && !reaches[b][a];
        }
        assert_int_equal(branched[a], unordered);
    }
    return orders;
}

static void every_graph_of_five_nodes(void **state)
{
    (void)state;
    for (uint32_t mask = 0; mask < 1 << 10; mask++) {
        struct dag dag = {.nodes = 5};
        for (uint32_t a = 0, bit = 0; a < 5; a++)
            for (uint32_t b = a + 1; b < 5; b++)
                if (mask >> bit++ & 1)
                    add_edge(&dag, a, b);
        assert_in_range(check(dag), 1, 3);
        assert_in_range(check(shuffled(dag)), 1, 3);
    }
}

/* Oldest ready first gives 0 1 2 and newest ready first 1 0 2, so 2 would never precede 1. */
static void a_lone_node_beside_a_pair(void **state)
{
    (void)state;
    struct dag dag = {.nodes = 3};
    add_edge(&dag, 0, 2);
    assert_int_equal(check(dag), 2);
}

/* Joins the nodes from `first` up to `end` in series or side by side, with redundant edges too. */
static void fork_and_join(struct dag *dag, uint32_t first, uint32_t end)
{
    if (end - first == 1)
        return;
    const uint32_t middle = first + 1 + below(end - first - 1);
    bool followed[MOST] = {0}, follows[MOST] = {0};
    const size_t own = dag->edges.count;
    fork_and_join(dag, first, middle);
    fork_and_join(dag, middle, end);
    if (below(2))
        return;
    for (size_t i = own; i < dag->edges.count; i++)
        followed[dag->edges.items[i].from] = follows[dag->edges.items[i].to] = true;
    for (uint32_t a = first; a < middle; a++)
        for (uint32_t b = middle; b < end; b++)
            if ((!followed[a] && !follows[b]) || below(50) == 0)
                add_edge(dag, a, b);
}

static void forks_and_joins_need_two_orders(void **state)
{
    (void)state;
    for (int round = 0; round < 600; round++) {
        struct dag dag = {.nodes = 1 + below(round % 20 ? 20 : MOST)};
        fork_and_join(&dag, 0, dag.nodes);
        assert_in_range(check(round % 2 ? dag : shuffled(dag)), 1, 2);
    }
}

/* Each node follows the last of its stream, and now and then the last of another or of all. */
static struct dag streams_and_events(uint32_t nodes, uint32_t streams)
{
    struct dag dag = {.nodes = nodes};
    uint32_t *last = allocate(streams, sizeof *last);
    for (uint32_t node = 1; node < nodes; node++) {
        const uint32_t stream = below(streams);
        add_edge(&dag, last[stream], node);
        if (below(4) == 0)
            add_edge(&dag, last[below(streams)], node);
        last[stream] = node;
        for (uint32_t i = below(100) ? streams : 0; i < streams; i++) {
            if (i != stream)
                add_edge(&dag, last[i], node);
            last[i] = node;
        }
    }
    return dag;
}

static void a_few_streams_need_a_few_orders(void **state)
{
    (void)state;
    for (int round = 0; round < 100; round++) {
        const uint32_t streams = 2 + below(6);
        assert_in_range(check(streams_and_events(2 + below(MOST - 2), streams)), 1,
                        2 * streams + 1);
    }
    static uint32_t chain[5000];
    assert_in_range(chain_of(streams_and_events(5000, 4), 1, chain), 2, 9);
}

static void any_graph_is_covered(void **state)
{
    (void)state;
    for (int round = 0; round < 200; round++) {
        struct dag dag = {.nodes = 2 + below(round % 10 ? 30 : 150)};
        for (uint32_t edges = below(4 * dag.nodes); edges > 0; edges--) {
            const uint32_t to = 1 + below(dag.nodes - 1);
            add_edge(&dag, below(to), to);
        }
        check(shuffled(dag));
    }
}

/* No order can reverse two of the pairs (i, 6 + i). */
static void a_crown_needs_an_order_for_each_point(void **state)
{
    (void)state;
    struct dag dag = {.nodes = 12};
    for (uint32_t a = 0; a < 6; a++)
        for (uint32_t b = 0; b < 6; b++)
            if (a != b)
                add_edge(&dag, a, 6 + b);
    assert_in_range(check(dag), 6, 7);
}

static void the_first_order_is_least_like_the_numbers(void **state)
{
    (void)state;
    struct chain_edge diamond[] = {{0, 1}, {0, 2}, {1, 3}, {2, 3}};
    struct chain_edge late_side[] = {{0, 1}, {1, 2}, {2, 4}};
    uint32_t chain[5];
    chain_of((struct dag){4, {diamond, LENGTH(diamond)}}, 1, chain);
    assert_memory_equal(chain, ((uint32_t[]){0, 2, 1, 3}), 4 * sizeof *chain);
    chain_of((struct dag){5, {late_side, LENGTH(late_side)}}, 1, chain);
    assert_memory_equal(chain, ((uint32_t[]){3, 0, 1, 2, 4}), sizeof chain);
}

static void cycles_and_the_limit(void **state)
{
    (void)state;
    static uint32_t chain[MAX_CHAINED_NODES + 1];
    struct chain_edge cycle[] = {{0, 1}, {1, 2}, {2, 1}}, outside[] = {{0, 3}};
    assert_int_equal(chain_of((struct dag){3, {cycle, LENGTH(cycle)}}, 1, chain), 0);
    assert_int_equal(chain_of((struct dag){3, {outside, 1}}, 1, chain), 0);
    assert_int_equal(chain_of((struct dag){0}, 1, chain), 1);
    struct dag line = {.nodes = MAX_CHAINED_NODES};
    for (uint32_t node = 1; node < line.nodes; node++)
        add_edge(&line, node - 1, node);
    assert_int_equal(chain_of(line, 1, chain), 1);
    line.nodes++;
    assert_int_equal(chain_of(line, 1, chain), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_graph_of_five_nodes),
        cmocka_unit_test(a_lone_node_beside_a_pair),
        cmocka_unit_test(forks_and_joins_need_two_orders),
        cmocka_unit_test(a_few_streams_need_a_few_orders),
        cmocka_unit_test(any_graph_is_covered),
        cmocka_unit_test(a_crown_needs_an_order_for_each_point),
        cmocka_unit_test(the_first_order_is_least_like_the_numbers),
        cmocka_unit_test(cycles_and_the_limit),
    };
    return cmocka_run_group_tests(tests, NULL, free_arena);
}
