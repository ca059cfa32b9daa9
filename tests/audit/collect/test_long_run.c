/* The audit of long-run/long_run.cu on a GPU, which takes the patch off and puts it back. */
#include "cmocka_prelude.h"

#include "findings.h"
#include "shell.h"

#include <string.h>

static struct ran audit(const char *scene)
{
    if (shell("test -e \"$BUILD\"/audit/*.so && \"$BUILD\"/tests/scenes threads").status != 0)
        skip();
    const struct ran ran =
        shell("rm -f \"$SCRATCH/report.json\"; \"$BUILD\"/wrongrows audit " SAVE_REPORT
              "-- \"$BUILD\"/tests/long-run %s",
              scene);
    assert_null(strstr(ran.err, "exited with"));
    return ran;
}

static void a_race_is_found_after_any_number_of_steady_steps(void **state)
{
    (void)state;
    assert_status(audit("new-graph"), 1);
    assert_reported("error unordered", "advance at ", "fill at ");
    assert_int_equal(reported_number("launches"), 120101);
    assert_status(audit("new-kernel"), 1);
    assert_reported("error unordered", "advance at ", "fill at ");
}

static void no_kernel_is_lost_while_another_thread_replays(void **state)
{
    (void)state;
    assert_status(audit("two-threads"), 0);
    assert_int_equal(reported_number("launches"), 240100);
    assert_int_equal(reported_number("direct_kernels"), 120000);
}

static void starting_the_profiler_shows_a_race_that_only_late_data_causes(void **state)
{
    (void)state;
    const struct ran ran = audit("shift");
    assert_status(ran, 0);
    assert_contains(ran.err, "the middle of a long run");
    assert_status(audit("shift-aimed"), 1);
    assert_reported("error blocks", "advance at ", "");
    assert_int_equal(reported_number("launches_seen"), 6);
}

static void a_large_kernel_is_compared_once_it_works_in_place(void **state)
{
    (void)state;
    assert_status(audit("in-place"), 1);
    assert_reported("error blocks", "reverse at ", "");
}

static void a_program_that_fills_the_gpu_still_runs(void **state)
{
    (void)state;
    assert_contains(audit("memory-first 10").err, "too little memory was free");
    const struct ran ran = audit("memory-later 10");
    assert_status(ran, 0);
    assert_contains(ran.err, "too little memory was free");
    assert_int_equal(reported_number("launches_seen"), 3);
}

static void the_cpu_model_traces_afresh_too(void **state)
{
    (void)state;
    const char *command =
        "\"$BUILD\"/wrongrows audit " SAVE_REPORT "-- \"$BUILD\"/tests/model-long-run";
    assert_status(shell("%s shift 10", command), 0);
    assert_status(shell("%s shift-aimed 10", command), 1);
    assert_reported("error blocks", "advance at ", "");
    assert_int_equal(reported_number("launches_seen"), 6);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_cpu_model_traces_afresh_too),
        GPU_TEST(SHARED_GPU, a_race_is_found_after_any_number_of_steady_steps, NULL, NULL),
        GPU_TEST(SHARED_GPU, no_kernel_is_lost_while_another_thread_replays, NULL, NULL),
        GPU_TEST(SHARED_GPU, starting_the_profiler_shows_a_race_that_only_late_data_causes, NULL,
                 NULL),
        GPU_TEST(SHARED_GPU, a_large_kernel_is_compared_once_it_works_in_place, NULL, NULL),
        GPU_TEST(IDLE_GPU, a_program_that_fills_the_gpu_still_runs, NULL, NULL),
    };
    return cmocka_run_group_tests(tests, scratch_create, scratch_remove);
}
