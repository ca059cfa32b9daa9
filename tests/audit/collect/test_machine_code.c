/* The opcodes that the collector looks for, against what nvcc makes of known kernels for each GPU.
 */
#include "cmocka_prelude.h"

#include "audit/collect/gpu/machine_code.h"
#include "base/text.h"
#include "shell.h"
#include "system/files.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>

struct search {
    const char *kernel;
    struct traits traits;
    struct strings accesses; /* such as "read 128" for a map, and "table+20:4" */
    int found;
    unsigned volatile_instructions;
};

static struct strings accesses_of(struct traits traits)
{
    static const char *const words[] = {ACCESS_WORDS};
    struct strings accesses = {0};
    for (size_t i = 0; i < traits.map_count; i++)
        APPEND(accesses, text_of("%s %u", words[traits.maps[i].access], traits.maps[i].offset));
    for (size_t i = 0; i < traits.constant_count; i++) {
        const struct constant_use use = traits.constants[i];
        APPEND(accesses, text_of("%s+%u:%u", use.variable, use.offset, use.size));
    }
    if (traits.unresolved_map_loads)
        APPEND(accesses, "read ?");
    if (traits.unresolved_map_stores)
        APPEND(accesses, "write ?");
    return accesses;
}

static void keep(void *context, const char *kernel, struct traits traits)
{
    struct search *search = context;
    if (same(kernel, search->kernel)) {
        search->traits = traits;
        search->accesses = accesses_of(traits);
        search->found++;
        for (size_t i = 0; i < 32 * traits.volatile_words; i++)
            search->volatile_instructions += traits.volatile_code[i / 32] >> i % 32 & 1;
    }
}

static struct strings cubins(void)
{
    glob_t found;
    struct strings paths = {0};
    if (glob(text_of("%s/tests/machine-code/*.cubin", getenv("BUILD")), 0, NULL, &found) != 0)
        skip(); /* there is no nvcc */
    do          /* glob() succeeds only if it finds one */
        APPEND(paths, text_of("%s", found.gl_pathv[paths.count]));
    while (paths.count < found.gl_pathc);
    globfree(&found);
    return paths;
}

static int sm_of(const char *path)
{
    return (int)strtol(strrchr(path, '_') + 1, NULL, 10);
}

static struct search search_in(const char *path, const char *kernel)
{
    size_t size;
    const char *cubin = file_read(path, &size);
    struct search search = {.kernel = kernel};
    assert_true(read_machine_code(cubin, size, sm_of(path), keep, &search));
    assert_int_equal(search.found, 1);
    return search;
}

static struct traits traits_in(const char *path, const char *kernel)
{
    return search_in(path, kernel).traits;
}

/* As they are without -rdc, with it, and after the linker. */
static struct strings cubins_of_every_kind(void)
{
    struct strings paths = cubins();
    APPEND(paths, text_of("%s/tests/machine-code/separate/sm_90.cubin", getenv("BUILD")));
    APPEND(paths, text_of("%s/tests/machine-code/linked/sm_90.cubin", getenv("BUILD")));
    return paths;
}

static int compare_texts(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* `expected` is in alphabetical order, with commas between. */
static void assert_accesses(const char *path, const char *kernel, const char *expected)
{
    const struct strings accesses = search_in(path, kernel).accesses;
    const char *found = "";
    if (accesses.count)
        qsort(accesses.items, accesses.count, sizeof *accesses.items, compare_texts);
    for (size_t i = 0; i < accesses.count; i++)
        found = text_of("%s%s%s", found, i ? ", " : "", accesses.items[i]);
    if (!same(found, expected))
        fail_msg("%s in %s has \"%s\", not \"%s\"", kernel, path, found, expected);
}

static void constants_are_found_by_the_byte_or_whole_if_indexed(void **state)
{
    (void)state;
    const struct strings paths = cubins_of_every_kind();
    for (size_t p = 0; p < paths.count; p++) {
        const char *path = paths.items[p];
        assert_accesses(path, "plain", "");
        assert_accesses(path, "loads_two_constants", "scales+12:4, table+20:4");
        assert_accesses(path, "loads_wide_and_narrow", "codes+3:1, weights+8:8");
        assert_accesses(path, "indexes_by_thread", "codes+0:16, weights+0:32");
        assert_accesses(path, "indexes_the_first", "table+0:256");
        assert_accesses(path, "indexes_one_back", "scales+0:32");
        assert_accesses(path, "walks_a_constant", "scales+0:32");
        assert_accesses(path, "loads_a_constant_in_a_function", "scales+8:4");
    }
}

/*
 * The maps are aligned to 128 bytes in the constant bank. The arguments start at 0x210 there, or at
 * 0x380 from sm_100 on.
 */
static unsigned first_map(const char *path)
{
    return sm_of(path) < 100 ? 0x280 - 0x210 : 0;
}

static void each_map_is_found_with_its_direction(void **state)
{
    (void)state;
    const struct strings paths = cubins_of_every_kind();
    for (size_t p = 0; p < paths.count; p++) {
        const char *path = paths.items[p];
        if (sm_of(path) < 90)
            continue;
        const unsigned first = first_map(path), second = first + 128, third = first + 256,
                       fourth = first + 384;
        assert_true(traits_in(path, "uses_three_maps").tensor_maps);
        assert_accesses(path, "uses_three_maps",
                        text_of("atomic %u, read %u, write %u", fourth, third, first));
        assert_accesses(
            path, "selects_a_map",
            text_of("read %u, read %u, write %u, write %u", first, third, second, fourth));
        assert_accesses(path, "uses_maps_in_a_loop", text_of("read %u, write %u", second, third));
        assert_accesses(path, "divides_between_maps", text_of("read %u, write %u", second, third));
    }
}

static void a_map_that_cannot_be_followed_is_not_guessed(void **state)
{
    (void)state;
    const struct strings paths = cubins_of_every_kind();
    for (size_t p = 0; p < paths.count; p++) {
        const char *path = paths.items[p];
        if (sm_of(path) < 90)
            continue;
        const unsigned second = first_map(path) + 128;
        assert_accesses(path, "indexes_the_maps", text_of("read ?, write %u", second));
        assert_accesses(path, "walks_the_maps", "write ?");
        assert_accesses(path, "stores_through_a_pointer", text_of("read %u, write ?", second));
        assert_accesses(path, "selects_a_pointer", "read ?");
        const bool own_section = strstr(path, "/separate/") || strstr(path, "/linked/");
        assert_accesses(path, "stores_in_a_function",
                        own_section ? "write ?" : text_of("write %u", second));
    }
}

static void fences_polls_and_features_are_found_on_every_gpu(void **state)
{
    (void)state;
    static const struct {
        const char *kernel;
        bool fenced, polls;
        unsigned uses;
        int oldest_sm;
    } kernels[] = {
        {"plain", .fenced = false},
        {"adds", .fenced = false},
        {"fences", .fenced = true},
        {"signals", .fenced = true},
        {"spins", .fenced = true, .polls = true},
        {"locks", .polls = true},
        {"fences_its_block", .fenced = false},
        {"loads_past_the_cache", .fenced = false},
        {"loads_past_the_cache_in_a_loop", .polls = true},
        {"stores_past_the_cache", .fenced = false},
        {"acquires", .fenced = true},
        {"spins_relaxed", .fenced = true, .polls = true},
        {"raises_relaxed", .fenced = true},
        {"spins_on_a_device", .fenced = true, .polls = true},
        {"spins_on_a_float", .polls = true},
        {"fences_in_a_function", .fenced = true},
        {"spins_round_a_function", .fenced = true, .polls = true},
        {"spins_in_a_function", .fenced = true, .polls = true},
        {"reads_a_texture", .uses = USES_TEXTURES},
        {"writes_a_surface_in_a_function", .uses = USES_TEXTURES},
        {"fences_a_proxy", .oldest_sm = 90},
        {"meets_its_cluster", .fenced = true, .oldest_sm = 90},
        {"meets_its_cluster_relaxed", .oldest_sm = 90},
        {"spins_on_many_gpus", true, true, USES_MULTICAST, 90},
        {"stores_in_bulk", .uses = USES_BULK_COPIES, .oldest_sm = 90},
        {"copies_within_its_cluster", .oldest_sm = 90},
        {"spins_on_32_bytes", .fenced = true, .polls = true, .oldest_sm = 100},
        {"signals_with_32_bytes", .fenced = true, .oldest_sm = 100},
    };
    const struct strings paths = cubins_of_every_kind();
    for (size_t p = 0; p < paths.count; p++) {
        for (size_t k = 0; k < LENGTH(kernels); k++) {
            if (sm_of(paths.items[p]) < kernels[k].oldest_sm)
                continue;
            const struct traits traits = traits_in(paths.items[p], kernels[k].kernel);
            if (traits.fenced != kernels[k].fenced || traits.polls != kernels[k].polls ||
                traits.uses != kernels[k].uses || traits.tensor_maps)
                fail_msg("%s in %s: fenced %d, polls %d, uses %u", kernels[k].kernel,
                         paths.items[p], traits.fenced, traits.polls, traits.uses);
        }
    }
}

static void volatile_instructions_swaps_and_cluster_barriers_are_found(void **state)
{
    (void)state;
    const struct strings paths = cubins();
    for (size_t p = 0; p < paths.count; p++) {
        const char *path = paths.items[p];
        assert_int_equal(search_in(path, "plain").volatile_instructions, 0);
        assert_int_equal(search_in(path, "locks").volatile_instructions, 0);
        assert_int_equal(search_in(path, "acquires").volatile_instructions, 1);
        assert_int_equal(search_in(path, "stores_past_the_cache").volatile_instructions, 1);
        assert_true(traits_in(path, "locks").swaps);
        assert_false(traits_in(path, "adds").swaps);
        assert_false(traits_in(path, "spins").hides_signals);
        if (sm_of(path) >= 90)
            assert_true(traits_in(path, "meets_its_cluster").hides_signals);
    }
}

static void an_exchange_is_told_from_a_sum(void **state)
{
    (void)state;
    const struct strings paths = cubins();
    for (size_t p = 0; p < paths.count; p++) {
        const char *path = paths.items[p];
        assert_int_equal(traits_in(path, "plain").atomics, 0);
        assert_int_equal(traits_in(path, "adds").atomics, ATOMICS_COMBINE);
        assert_int_equal(traits_in(path, "adds_halves").atomics, ATOMICS_COMBINE);
        assert_int_equal(traits_in(path, "takes_a_number").atomics, ATOMICS_COMBINE);
        assert_int_equal(traits_in(path, "exchanges").atomics, ATOMICS_REPLACE);
        assert_int_equal(traits_in(path, "locks").atomics, ATOMICS_COMBINE | ATOMICS_REPLACE);
    }
}

static void a_call_through_a_pointer_or_a_launch_may_wait(void **state)
{
    (void)state;
    const struct strings paths = cubins_of_every_kind();
    for (size_t p = 0; p < paths.count; p++) {
        const char *path = paths.items[p];
        assert_true(traits_in(path, "spins_through_a_pointer").fenced);
        assert_true(traits_in(path, "spins_through_a_pointer").polls);
        if (strstr(path, "/separate/") || strstr(path, "/linked/")) {
            assert_true(traits_in(path, "launches_a_kernel").uses & USES_CHILD_KERNELS);
            assert_true(traits_in(path, "launches_a_kernel").polls);
        }
    }
}

static void code_for_a_debugger_keeps_its_fences_and_hides_its_constants(void **state)
{
    (void)state;
    const char *path = text_of("%s/tests/machine-code/debug/sm_90.cubin", getenv("BUILD"));
    cubins();
    assert_false(traits_in(path, "plain").fenced);
    assert_true(traits_in(path, "fences_in_a_function").fenced);
    assert_true(traits_in(path, "locks").polls);
    assert_int_equal(traits_in(path, "loads_two_constants").uses, USES_HIDDEN_CONSTANTS);
}

/* Whether the kernel's early code holds an LDG, whose low 9 bits are 0x181. */
static bool loads_early(const char *path, const char *kernel)
{
    const uint32_t bytes = traits_in(path, kernel).early_bytes;
    const struct ran ran = shell("readelf -x .text.%s '%s' 2>/dev/null | awk '/0x/ && n++ < %u && "
                                 "$2 ~ /^81.[13579bdf]/' | grep -q .",
                                 kernel, path, bytes / 16);
    return ran.status == 0;
}

static void only_loads_that_must_precede_the_wait_are_early(void **state)
{
    (void)state;
    const struct strings paths = cubins();
    for (size_t p = 0; p < paths.count; p++) {
        const char *path = paths.items[p];
        assert_true(loads_early(path, "plain")); /* it never waits */
        if (sm_of(path) < 90)
            continue;
        assert_true(loads_early(path, "loads_first"));
        assert_true(loads_early(path, "loads_first_in_a_loop"));
        assert_true(loads_early(path, "loads_before_a_function"));
        assert_false(loads_early(path, "waits_in_a_function"));
        assert_false(loads_early(path, "waits_first"));
        assert_false(loads_early(path, "waits_in_one_round"));
    }
}

static void a_wait_in_another_section_ends_the_early_code(void **state)
{
    (void)state;
    const char *path = text_of("%s/tests/machine-code/separate/sm_90.cubin", getenv("BUILD"));
    cubins();
    assert_true(loads_early(path, "loads_before_a_function"));
    assert_false(loads_early(path, "waits_in_a_function"));
}

/* The sanitizers do the asserting: each cubin is in a block of its exact size. */
static void a_damaged_cubin_is_never_read_past_its_end(void **state)
{
    (void)state;
    size_t size;
    const char *whole = file_read(cubins().items[0], &size);
    struct search search = {.kernel = "plain"};
    unsigned seed = 1;
    int refused = 0;
    for (int round = 0; round < 3000; round++) {
        const size_t length = round % 4 ? size : 1 + (size_t)rand_r(&seed) % size;
        char *cubin = memcpy(malloc(length), whole, length);
        for (int i = 0; i < 4; i++) { /* the headers are at the two ends */
            const size_t offset = (size_t)rand_r(&seed) % (i ? 4096 : 64) % length;
            cubin[i ? length - 1 - offset : offset] = (char)rand_r(&seed);
        }
        refused += !read_machine_code(cubin, length, 90, keep, &search);
        free(cubin);
    }
    assert_in_range(refused, 750, 2900);
}

/* Reads every byte that it is given, for the sanitizers to check. */
static void check_bounds(void *context, const char *kernel, struct traits traits)
{
    size_t *uses = context;
    assert_in_range(strlen(kernel), 0, 1 << 20);
    for (size_t i = 0; i < traits.map_count; i++)
        assert_in_range(traits.maps[i].offset, 0, 32764 - 64);
    for (size_t i = 0; i < traits.constant_count; i++) {
        assert_in_range(strlen(traits.constants[i].variable), 0, 1 << 20);
        assert_in_range((uint64_t)traits.constants[i].offset + traits.constants[i].size, 1, 65536);
    }
    *uses += traits.map_count + traits.constant_count;
}

static void damaged_code_symbols_and_relocations_do_no_harm(void **state)
{
    (void)state;
    const struct strings paths = cubins_of_every_kind();
    unsigned seed = 2;
    for (size_t p = 0; p < paths.count; p++) {
        size_t size, uses = 0;
        const char *whole = file_read(paths.items[p], &size);
        for (int round = 0; round < 40; round++) {
            char *cubin = memcpy(malloc(size), whole, size);
            for (int i = 0; i < 10 * round; i++) /* the section headers are near the end */
                cubin[(size_t)rand_r(&seed) % (size * 3 / 4)] = (char)rand_r(&seed);
            read_machine_code(cubin, size, sm_of(paths.items[p]), check_bounds, &uses);
            free(cubin);
        }
        assert_true(uses > 100); /* the damage left enough to analyse */
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fences_polls_and_features_are_found_on_every_gpu),
        cmocka_unit_test(volatile_instructions_swaps_and_cluster_barriers_are_found),
        cmocka_unit_test(an_exchange_is_told_from_a_sum),
        cmocka_unit_test(a_call_through_a_pointer_or_a_launch_may_wait),
        cmocka_unit_test(code_for_a_debugger_keeps_its_fences_and_hides_its_constants),
        cmocka_unit_test(constants_are_found_by_the_byte_or_whole_if_indexed),
        cmocka_unit_test(each_map_is_found_with_its_direction),
        cmocka_unit_test(a_map_that_cannot_be_followed_is_not_guessed),
        cmocka_unit_test(only_loads_that_must_precede_the_wait_are_early),
        cmocka_unit_test(a_wait_in_another_section_ends_the_early_code),
        cmocka_unit_test(a_damaged_cubin_is_never_read_past_its_end),
        cmocka_unit_test(damaged_code_symbols_and_relocations_do_no_harm),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
