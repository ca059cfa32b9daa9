/* `audit` and `reorder` on a GPU, with the programs in scenes/. */
#include "cmocka_prelude.h"

#include "base/text.h"
#include "findings.h"
#include "shell.h"

#include <string.h>

static struct ran under(const char *command, const char *scene)
{
    static bool has_gpu; /* asked once, since starting CUDA is slow */
    has_gpu = has_gpu ||
              shell("test -e \"$BUILD\"/audit/*.so && \"$BUILD\"/tests/scenes threads").status == 0;
    if (!has_gpu)
        skip();
    return shell(
        "rm -f \"$SCRATCH/report.json\"; \"$BUILD\"/wrongrows %s -- \"$BUILD\"/tests/scenes %s",
        command, scene);
}

static void each_mistake_is_named_and_its_fix_is_not(void **state)
{
    (void)state;
    static const char *const scenes[][3] = {{"early-fork", "unordered", "add_one"},
                                            {"updated", "unordered", "add_one"},
                                            {"children", "unordered", "add_one"},
                                            {"by-hand", "unordered", "racing.cu:"},
                                            {"threads", "unordered", "main.cu:"},
                                            {"columns", "unordered", " 64 bytes;"},
                                            {"batch", "unordered", " 1024 bytes;"},
                                            {"staging", "host", "racing.cu:"},
                                            {"freed", "dead", "add_one"},
                                            {"disabled", "unordered", "add_one"},
                                            {"child-updated", "unordered", "add_one"},
                                            {"late-reader", "unordered", "update"},
                                            {"one-waits", "early-load", "wait_in_one_thread"},
                                            {"dependent", "early-load", "load_and_wait"}};
    for (size_t i = 0; i < LENGTH(scenes); i++) {
        assert_status(under("audit " SAVE_REPORT, scenes[i][0]), 1);
        assert_reported(text_of("error %s", scenes[i][1]), scenes[i][2], "");
        assert_status(under("audit " SAVE_REPORT, text_of("%s fixed", scenes[i][0])), 0);
        assert_string_equal(reported_findings(), "");
    }
}

static void no_correct_program_gets_an_error(void **state)
{
    (void)state;
    const struct strings scenes = split(
        "last-block flag-between-blocks flag-between-streams flag-between-branches dummy-slot "
        "alternate-bytes told-without-waiting temporaries many-threads default-stream "
        "filled-by-host-function per-thread-graph reset",
        ' ');
    for (size_t i = 0; i < scenes.count; i++)
        assert_status(under("audit", scenes.items[i]), 0);
}

static void what_it_cannot_follow_is_named(void **state)
{
    (void)state;
    assert_status(under("audit " SAVE_REPORT, "conditional"), 0);
    assert_contains(shell("sed -n '/\"not_seen\"/,$p' \"$SCRATCH/report.json\"").out,
                    "conditional node");
}

static void assert_found_until_fixed(const char *scene, const char *finding, const char *part)
{
    assert_status(under("audit " SAVE_REPORT, scene), 1);
    assert_reported(finding, part, "");
    assert_status(under("audit " SAVE_REPORT, text_of("%s fixed", scene)), 0);
    assert_string_equal(reported_findings(), "");
}

static void a_memset_of_words_has_its_size_in_bytes(void **state)
{
    (void)state;
    assert_found_until_fixed("memset-words", "error unordered", " 64 bytes;");
    assert_found_until_fixed("memset-rows", "error unordered", " 64 bytes;");
}

static void a_wide_load_reads_only_the_bytes_that_are_used(void **state)
{
    (void)state;
    /* The Sanitizer API 13.0 does not say which those are. 13.5, which has this flag, does. */
    if (shell("grep -q _FLAG_SCOPE_GPU \"$(cut -d' ' -f2 \"$BUILD\"/obj/sanitizer.flags)\"/*.h")
            .status != 0)
        skip();
    assert_found_until_fixed("wide-load", "error unordered", " 4 bytes;");
}

static void a_cache_hint_and_a_blocks_fence_order_nothing(void **state)
{
    (void)state;
    assert_found_until_fixed("cache-hint", "error blocks", "reverse_past_the_cache");
}

static void atomics_with_no_result_do_not_clash(void **state)
{
    (void)state;
    assert_status(under("audit " SAVE_REPORT, "counters"), 0);
    assert_string_equal(reported_findings(), "");
}

static void a_clone_keeps_its_source_locations(void **state)
{
    (void)state;
    assert_found_until_fixed("cloned", "error unordered", "main.cu:");
}

static void what_is_not_traced_is_named_and_clears_complete(void **state)
{
    (void)state;
    static const char *const scenes[][2] = {{"textured", "textures"},
                                            {"mapped-twice", "two addresses"},
                                            {"swapped-update", "another order"}};
    for (size_t i = 0; i < LENGTH(scenes); i++) {
        assert_status(under("audit " SAVE_REPORT, scenes[i][0]), 0);
        const char *report = shell("cat \"$SCRATCH/report.json\"").out;
        assert_contains(report, scenes[i][1]);
        assert_contains(report, "\"complete\": false");
        assert_status(under("audit " SAVE_REPORT, text_of("%s fixed", scenes[i][0])), 0);
        report = shell("cat \"$SCRATCH/report.json\"").out;
        assert_lacks(report, scenes[i][1]);
        /* Where a kernel uses pinned memory, what the host does with it is a gap of its own. */
        if (strcmp(scenes[i][0], "mapped-twice") != 0)
            assert_contains(report, "\"complete\": true");
    }
}

static void kernels_that_look_alike_are_told_apart(void **state)
{
    (void)state;
    assert_status(under("audit " SAVE_REPORT, "tangles"), 0);
    assert_string_equal(reported_findings(), "");
    assert_int_equal(reported_number("launches"), 40);
    assert_int_equal(reported_number("launches_seen"), 40);
}

static void reorder_runs_both_orders_and_lets_branches_wait_for_each_other(void **state)
{
    (void)state;
    assert_string_equal(under("reorder --order 1", "early-fork").out, "1\n");
    assert_string_equal(under("reorder --order 2", "early-fork").out, "2\n");
    assert_string_equal(under("reorder --order 1", "early-fork fixed").out, "2\n");
    assert_status(under("reorder --order 1", "updated"), 0);
    /* One of its two orders cannot be kept. */
    const struct ran ran = under("reorder --delay 1", "flag-between-branches");
    assert_status(ran, 0);
    assert_contains(ran.err, "a launch did not keep to its order");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        GPU_TEST(SHARED_GPU, each_mistake_is_named_and_its_fix_is_not, NULL, NULL),
        GPU_TEST(SHARED_GPU, no_correct_program_gets_an_error, NULL, NULL),
        GPU_TEST(SHARED_GPU, what_it_cannot_follow_is_named, NULL, NULL),
        GPU_TEST(SHARED_GPU, a_memset_of_words_has_its_size_in_bytes, NULL, NULL),
        GPU_TEST(SHARED_GPU, a_wide_load_reads_only_the_bytes_that_are_used, NULL, NULL),
        GPU_TEST(SHARED_GPU, a_cache_hint_and_a_blocks_fence_order_nothing, NULL, NULL),
        GPU_TEST(SHARED_GPU, atomics_with_no_result_do_not_clash, NULL, NULL),
        GPU_TEST(SHARED_GPU, a_clone_keeps_its_source_locations, NULL, NULL),
        GPU_TEST(SHARED_GPU, what_is_not_traced_is_named_and_clears_complete, NULL, NULL),
        GPU_TEST(SHARED_GPU, kernels_that_look_alike_are_told_apart, NULL, NULL),
        GPU_TEST(SHARED_GPU, reorder_runs_both_orders_and_lets_branches_wait_for_each_other, NULL,
                 NULL),
    };
    return cmocka_run_group_tests(tests, scratch_create, scratch_remove);
}
