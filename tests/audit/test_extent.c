/* The arithmetic on strided bytes, against a map with one entry for each byte. */
#include "audit/memory/extent.h"
#include "cmocka_prelude.h"
#include "recordings.h"

enum { SPAN = 2048 };

static struct extent random_extent(uint64_t *seed)
{
    struct extent extent = {.address = random_below(seed, 300)};
    extent.width = 1 + random_below(seed, random_below(seed, 2) ? 4 : 40);
    extent.rows = 1 + random_below(seed, random_below(seed, 4) ? 30 : 2);
    extent.pitch = random_below(seed, 2) ? 24 : random_below(seed, 50);
    return extent;
}

static void paint(uint8_t *bytes, struct extent extent, uint8_t bit)
{
    for (uint64_t row = 0; row < extent.rows; row++)
        for (uint64_t column = 0; column < extent.width; column++)
            bytes[extent.address + row * extent.pitch + column] |= bit;
}

static struct shared shared_by_painting(struct extent a, struct extent b)
{
    uint8_t bytes[SPAN] = {0};
    paint(bytes, a, 1);
    paint(bytes, b, 2);
    struct shared shared = {0};
    for (uint64_t i = 0; i < SPAN; i++)
        if (bytes[i] == 3 && !shared.bytes++)
            shared.address = i;
    return shared;
}

static void shared_bytes_are_exact(void **state)
{
    (void)state;
    uint64_t seed = 1, cost = 0;
    for (int i = 0; i < 20000; i++) {
        const struct extent a = random_extent(&seed), b = random_extent(&seed);
        const struct shared expected = shared_by_painting(a, b);
        const struct shared shared = extents_share(extent_normal(a), extent_normal(b), &cost);
        assert_int_equal(shared.bytes, expected.bytes);
        assert_int_equal(shared.address, expected.address);
    }
}

static void a_hull_hides_nothing(void **state)
{
    (void)state;
    uint64_t seed = 2;
    int ruled_out = 0;
    for (int i = 0; i < 20000; i++) {
        const struct extent asked = random_extent(&seed);
        struct hull hull = {0};
        bool meets = false;
        for (uint32_t j = 0, count = 1 + random_below(&seed, 3); j < count; j++) {
            const struct extent inside = random_extent(&seed);
            const struct hull own = hull_of(extent_normal(inside));
            hull = j ? hull_around(hull, own) : own;
            meets |= shared_by_painting(inside, asked).bytes > 0;
        }
        const bool may_meet = hull_may_meet(&hull, extent_normal(asked));
        assert_true(may_meet || !meets);
        ruled_out += !may_meet;
    }
    assert_true(ruled_out > 2000);
}

static void a_trillion_rows_cost_little(void **state)
{
    (void)state;
    const uint64_t trillion = 1000000000000;
    const struct extent even = {0, 1, 3 * trillion, 2}, odd = {1, 1, 3 * trillion, 2};
    const struct extent thirds = {0, 1, 2 * trillion, 3};
    uint64_t cost = 0;
    assert_int_equal(extents_share(even, odd, &cost).bytes, 0);
    assert_int_equal(extents_share(even, thirds, &cost).bytes, trillion);
    assert_int_equal(extents_share(odd, thirds, &cost).address, 3);
    assert_true(cost < 20);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shared_bytes_are_exact),
        cmocka_unit_test(a_hull_hides_nothing),
        cmocka_unit_test(a_trillion_rows_cost_little),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
