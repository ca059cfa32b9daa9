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
    int found;
};

static void keep(void *context, const char *kernel, struct traits traits)
{
    struct search *search = context;
    if (same(kernel, search->kernel)) {
        search->traits = traits;
        search->found++;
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

static struct traits traits_in(const char *path, const char *kernel)
{
    size_t size;
    const char *cubin = file_read(path, &size);
    struct search search = {.kernel = kernel};
    assert_true(read_machine_code(cubin, size, sm_of(path), keep, &search));
    assert_int_equal(search.found, 1);
    return search.traits;
}

static void fences_and_polls_are_found_on_every_gpu(void **state)
{
    (void)state;
    static const struct {
        const char *kernel;
        bool fenced, polls;
    } kernels[] = {{"plain", false, false},  {"adds", false, false}, {"fences", true, false},
                   {"signals", true, false}, {"spins", true, true},  {"locks", false, true}};
    const struct strings paths = cubins();
    for (size_t p = 0; p < paths.count; p++) {
        for (size_t k = 0; k < LENGTH(kernels); k++) {
            const struct traits traits = traits_in(paths.items[p], kernels[k].kernel);
            if (traits.fenced != kernels[k].fenced || traits.polls != kernels[k].polls ||
                traits.tensor_maps)
                fail_msg("%s in %s", kernels[k].kernel, paths.items[p]);
        }
        if (sm_of(paths.items[p]) >= 90)
            assert_true(traits_in(paths.items[p], "maps").tensor_maps);
    }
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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fences_and_polls_are_found_on_every_gpu),
        cmocka_unit_test(only_loads_that_must_precede_the_wait_are_early),
        cmocka_unit_test(a_wait_in_another_section_ends_the_early_code),
        cmocka_unit_test(a_damaged_cubin_is_never_read_past_its_end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
