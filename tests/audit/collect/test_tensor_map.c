/* Tensor maps: their fields, and their bytes against a walk over every element. */
#include "cmocka_prelude.h"

#include "audit/collect/gpu/tensor_map.h"

#include <stdlib.h>
#include <string.h>

enum { BASE = 0x10000, MEMORY = 1 << 15 };

/* Bytes 8 to 63 as the driver writes them, after the address. */
static bool decode_words(uint64_t address, const uint32_t words[14], struct tensor_map *map)
{
    char bytes[1 + TENSOR_MAP_BYTES]; /* a map among the arguments need not be aligned */
    memcpy(bytes + 1, &address, sizeof address);
    memcpy(bytes + 1 + sizeof address, words, 14 * sizeof *words);
    return decode_tensor_map(bytes + 1, map);
}

static void a_matrix_is_decoded(void **state)
{
    (void)state;
    /* 300 rows of 96 BF16 values, 512 bytes apart, in boxes of 8 rows of 64 */
    const uint32_t words[14] = {0x46510, 32, 0, 0, 0, 0, 95, 299, 0, 0, 0, 63U << 24, 7};
    struct tensor_map map;
    assert_true(decode_words(0x7f0000001000, words, &map));
    assert_int_equal(map.address, 0x7f0000001000);
    assert_int_equal(map.rank, 2);
    assert_int_equal(map.element_size, 2);
    assert_false(map.im2col);
    assert_memory_equal(map.sizes, ((uint64_t[5]){96, 300}), sizeof map.sizes);
    assert_memory_equal(map.strides, ((uint64_t[5]){2, 512}), sizeof map.strides);
    assert_memory_equal(map.box, ((uint32_t[5]){64, 8}), sizeof map.box);
}

static void five_dimensions_and_long_strides_are_decoded(void **state)
{
    (void)state;
    uint32_t words[14] = {0x3c0, 1, 2, 3, 4, 0xf021, 9, 8, 7, 6, 5, 1U << 24, 0x05040302};
    const uint64_t strides[5] = {4, 0x1000000010, 0x2000000020, 0x30, 0xf000000040};
    struct tensor_map map;
    assert_true(decode_words(BASE, words, &map));
    assert_memory_equal(map.sizes, ((uint64_t[5]){10, 9, 8, 7, 6}), sizeof map.sizes);
    assert_memory_equal(map.strides, strides, sizeof map.strides);
    assert_memory_equal(map.box, ((uint32_t[5]){2, 3, 4, 5, 6}), sizeof map.box);

    words[0] |= 1;
    assert_true(decode_words(BASE, words, &map));
    assert_true(map.im2col);
    crop_tensor_map(&map, (int32_t[5]){1, 1, 1, 1, 1}, (int32_t[5]){1, 1, 1, 1, 1});
    assert_int_equal(map.address, BASE);
    assert_memory_equal(map.sizes, ((uint64_t[5]){10, 9, 8, 7, 6}), sizeof map.sizes);
}

static void other_bytes_are_refused(void **state)
{
    (void)state;
    struct tensor_map map;
    assert_true(decode_words(BASE, (uint32_t[14]){0x510, 1}, &map));
    assert_false(decode_words(0, (uint32_t[14]){0x510, 1}, &map));
    assert_false(decode_words(BASE + 8, (uint32_t[14]){0x510, 1}, &map));
    assert_false(decode_words(BASE, (uint32_t[14]){0}, &map));        /* an address alone */
    assert_false(decode_words(BASE, (uint32_t[14]){0x550, 1}, &map)); /* six dimensions */
    assert_false(decode_words(BASE, (uint32_t[14]){0x790, 1}, &map)); /* an unknown type */
    assert_false(decode_words(BASE, (uint32_t[14]){0xd20, 1}, &map)); /* interleaved */
    assert_false(decode_words(BASE, (uint32_t[14]){0x510, ~0U, [7] = ~0U}, &map)); /* too large */
}

struct extents {
    struct extent items[MAX_TENSOR_EXTENTS];
    size_t count;
    bool exact;
};

static void keep(void *context, struct extent extent)
{
    struct extents *extents = context;
    assert_true(extents->count < MAX_TENSOR_EXTENTS);
    assert_true(extent.width > 0 && extent.rows > 0 && extent.pitch >= extent.width);
    extents->items[extents->count++] = extent;
}

static struct extents extents_of(const struct tensor_map *map)
{
    struct extents extents = {0};
    extents.exact = tensor_map_extents(map, keep, &extents);
    return extents;
}

static void assert_one_extent(struct tensor_map map, struct extent expected, bool exact)
{
    const struct extents extents = extents_of(&map);
    assert_int_equal(extents.count, 1);
    assert_memory_equal(extents.items, &expected, sizeof expected);
    assert_int_equal(extents.exact, exact);
}

static struct tensor_map halves(uint32_t rank, const uint64_t sizes[5], const uint64_t strides[5])
{
    struct tensor_map map = {.address = BASE, .rank = rank, .element_size = 2};
    memcpy(map.sizes, sizes, sizeof map.sizes);
    memcpy(map.strides, strides, sizeof map.strides);
    return map;
}

static void dimensions_are_merged_in_any_order(void **state)
{
    (void)state;
    assert_one_extent(halves(3, (uint64_t[5]){64, 10, 3}, (uint64_t[5]){2, 128, 1280}),
                      (struct extent){BASE, 3840, 1, 3840}, true);
    assert_one_extent(halves(4, (uint64_t[5]){64, 100, 8, 2}, (uint64_t[5]){2, 3072, 128, 307200}),
                      (struct extent){BASE, 1024, 200, 3072}, true);
    assert_one_extent(halves(3, (uint64_t[5]){8, INT32_MAX, 4}, (uint64_t[5]){2, 0, 64}),
                      (struct extent){BASE, 16, 4, 64}, true);
}

static void too_many_extents_become_one_that_is_not_exact(void **state)
{
    (void)state;
    struct tensor_map map = halves(3, (uint64_t[5]){8, 300, 256}, (uint64_t[5]){2, 32, 16000});
    assert_int_equal(extents_of(&map).count, 256);
    assert_true(extents_of(&map).exact);
    map.sizes[2] = 257;
    assert_one_extent(map, (struct extent){BASE, 299 * 32 + 16, 257, 16000}, false);
}

/* Marks each element that some box between the two corners holds. */
static void walk(const struct tensor_map *map, const int32_t *lowest, const int32_t *highest,
                 uint32_t dimension, uint64_t offset, bool *bytes)
{
    if (dimension == map->rank) {
        memset(bytes + offset, true, map->element_size);
        return;
    }
    for (int32_t index = 0; index < (int32_t)map->sizes[dimension]; index++) {
        bool in_a_box = false;
        for (int32_t corner = lowest[dimension]; corner <= highest[dimension]; corner++)
            in_a_box |= index >= corner && index < corner + (int32_t)map->box[dimension];
        if (in_a_box)
            walk(map, lowest, highest, dimension + 1,
                 offset + (uint64_t)index * map->strides[dimension], bytes);
    }
}

static void cropped_maps_hold_the_bytes_of_their_boxes(void **state)
{
    (void)state;
    static bool expected[MEMORY], found[MEMORY];
    unsigned seed = 1;
    int empty = 0, several = 0;
    for (int round = 0; round < 3000; round++) {
        struct tensor_map map = {.address = BASE,
                                 .rank = 1 + (uint32_t)rand_r(&seed) % 5,
                                 .element_size = 1U << rand_r(&seed) % 4};
        int32_t lowest[5] = {0}, highest[5] = {0};
        for (uint32_t i = 0; i < map.rank; i++) {
            map.sizes[i] = 1 + (uint64_t)rand_r(&seed) % 6;
            map.strides[i] = i ? 16 * (uint64_t)(rand_r(&seed) % 24) : map.element_size;
            map.box[i] = 1 + (uint32_t)rand_r(&seed) % 4;
            lowest[i] = rand_r(&seed) % 5 - 2;
            highest[i] = lowest[i] + rand_r(&seed) % 8;
        }
        memset(expected, false, sizeof expected);
        memset(found, false, sizeof found);
        walk(&map, lowest, highest, 0, 0, expected);
        crop_tensor_map(&map, lowest, highest);
        const struct extents extents = extents_of(&map);
        for (const struct extent *at = extents.items; at < extents.items + extents.count; at++)
            for (uint64_t row = 0; row < at->rows; row++)
                memset(found + (at->address - BASE) + row * at->pitch, true, at->width);
        assert_true(extents.exact);
        assert_int_equal(memcmp(found, expected, MEMORY), 0);
        empty += extents.count == 0;
        several += extents.count > 1;
    }
    assert_true(empty > 100 && several > 100);
}

static void no_bytes_give_an_extent_that_wraps_round(void **state)
{
    (void)state;
    unsigned seed = 1;
    int decoded = 0;
    for (int round = 0; round < 20000; round++) {
        uint32_t words[14];
        int32_t corners[10];
        for (size_t i = 0; i < 14; i++)
            words[i] = (uint32_t)rand_r(&seed) * 3 >> rand_r(&seed) % 32;
        for (size_t i = 0; i < 10; i++)
            corners[i] = rand_r(&seed) % 2 ? INT32_MAX : INT32_MIN;
        struct tensor_map map;
        if (!decode_words(BASE, words, &map))
            continue;
        if (round % 2)
            crop_tensor_map(&map, corners, corners + 5);
        const struct extents extents = extents_of(&map);
        for (const struct extent *at = extents.items; at < extents.items + extents.count; at++)
            assert_true((double)at->address + (double)(at->rows - 1) * (double)at->pitch +
                            (double)at->width <
                        0x1p58);
        decoded++;
    }
    assert_true(decoded > 1000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_matrix_is_decoded),
        cmocka_unit_test(five_dimensions_and_long_strides_are_decoded),
        cmocka_unit_test(other_bytes_are_refused),
        cmocka_unit_test(dimensions_are_merged_in_any_order),
        cmocka_unit_test(too_many_extents_become_one_that_is_not_exact),
        cmocka_unit_test(cropped_maps_hold_the_bytes_of_their_boxes),
        cmocka_unit_test(no_bytes_give_an_extent_that_wraps_round),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
