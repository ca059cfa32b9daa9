/* The hash table, the binary search and the address map, compared with plain arrays. */
#include "audit/containers/hash_table.h"
#include "audit/containers/lower_bound.h"
#include "audit/memory/address_map.h"
#include "cmocka_prelude.h"
#include "recordings.h"

static void a_table_agrees_with_an_array_while_keys_come_and_go(void **state)
{
    (void)state;
    enum { KEYS = 200 };
    struct hash_table table = {0};
    uint64_t values[KEYS] = {0}, seed = 1;
    for (int round = 0; round < 3000; round++) {
        const uint64_t changed = random_below(&seed, KEYS);
        values[changed] = random_below(&seed, 4);
        assert_true(audit_table_put(&table, changed << 40, values[changed]));
        size_t count = 0;
        for (uint64_t key = 0; key < KEYS; key++) {
            assert_int_equal(audit_table_get(&table, key << 40), values[key]);
            count += values[key] != 0;
        }
        assert_int_equal(table.count, count);
    }
    audit_table_free(&table);
    assert_int_equal(table.count, 0);
}

static void *no_memory(size_t count, size_t size)
{
    (void)count, (void)size;
    return NULL;
}

static void a_table_reports_that_memory_ran_out(void **state)
{
    (void)state;
    struct hash_table table = {.allocate = no_memory};
    assert_false(audit_table_put(&table, 1, 2));
    assert_int_equal(audit_table_get(&table, 1), 0);
}

static void the_search_finds_the_first_item_that_is_not_below_the_key(void **state)
{
    (void)state;
    const struct {
        uint32_t narrow;
        uint64_t wide;
    } items[] = {{1, 1ULL << 32}, {3, 3ULL << 32}, {3, 3ULL << 32}, {4, 4ULL << 32}};
    const size_t expected[] = {0, 0, 1, 1, 3, 4};
    for (uint64_t key = 0; key < LENGTH(expected); key++) {
        assert_int_equal(LOWER_BOUND(items, LENGTH(items), narrow, key), expected[key]);
        assert_int_equal(LOWER_BOUND(items, LENGTH(items), wide, key << 32), expected[key]);
    }
}

enum { BYTES = 4096 };

static struct span random_span(uint64_t *seed)
{
    const uint64_t low = random_below(seed, BYTES - 8);
    const bool is_long = random_below(seed, 1500) == 0;
    return (struct span){low, low + random_below(seed, is_long ? BYTES - (uint32_t)low : 9)};
}

static void a_map_agrees_with_an_array_of_bytes(void **state)
{
    (void)state;
    struct entry {
        struct span span;
        uint32_t value;
    };
    struct address_map map = {0};
    uint32_t values[BYTES] = {0};
    uint64_t seed = 1;
    for (int round = 0; round < 10000; round++) {
        const struct entry put = {random_span(&seed), random_below(&seed, 4)};
        if (put.value)
            map_put(&map, &put, sizeof put);
        else
            map_erase(&map, put.span);
        for (uint64_t at = put.span.low; at < put.span.high; at++)
            values[at] = put.value;
        if (round % 10)
            continue;
        uint32_t found[BYTES] = {0};
        MAP_EACH (const struct entry, entry, &map, 0, BYTES)
            for (uint64_t at = entry->span.low; at < entry->span.high; at++)
                found[at] += entry->value;
        assert_memory_equal(found, values, sizeof values);
    }
    map_clear(&map);
}

static void a_set_joins_spans_that_touch(void **state)
{
    (void)state;
    static const struct span added[] = {{0, 2}, {4, 6}, {9, 12}, {2, 4}, {7, 7}, {8, 10}, {9, 11}};
    struct address_map set = {0};
    for (size_t i = 0; i < LENGTH(added); i++)
        map_add_span(&set, added[i]);
    assert_memory_equal(map_first(&set, 0, 20), (&(struct span){0, 6}), sizeof *added);
    assert_memory_equal(map_first(&set, 6, 20), (&(struct span){8, 12}), sizeof *added);
    assert_null(map_first(&set, 12, 20));
    map_clear(&set);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_table_agrees_with_an_array_while_keys_come_and_go),
        cmocka_unit_test(a_table_reports_that_memory_ran_out),
        cmocka_unit_test(the_search_finds_the_first_item_that_is_not_below_the_key),
        cmocka_unit_test(a_map_agrees_with_an_array_of_bytes),
        cmocka_unit_test(a_set_joins_spans_that_touch),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
