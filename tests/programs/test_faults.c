/* The harness fails closed: what goes wrong in a step is a wrong row or an error, never clean. */
#include "programs.h"

#include <stdio.h>

static struct result faulty(const char *backend, const char *fault)
{
    char command[100];
    snprintf(command, sizeof command, "probe --explain --set fault=%s", fault);
    const struct results results = run_program(backend, command);
    assert_int_equal(results.count, 2);
    assert_true(is_ok(&results.items[0]) && !went_wrong(&results.items[0]));
    return results.items[1];
}

static void a_step_that_proves_nothing_is_an_error(void **state)
{
    static const char *const errors[][2] = {
        {"bad-launch", "faults.cu"},        {"unchecked-call", "cudaGetLastError"},
        {"no-check", "checked no row"},     {"no-graph", "launched no graph"},
        {"empty-graph", "graph is empty"},  {"graph-per-trial", "graph key 512"},
        {"short-rows", "16 bytes or more"},
    };
    for (size_t i = 0; i < sizeof errors / sizeof *errors; i++) {
        const struct result result = faulty(*state, errors[i][0]);
        assert_int_equal(result.status, STATUS_ERROR);
        assert_contains(result.note, errors[i][1]);
        assert_int_equal(result.wrong_rows, NO_NUMBER);
    }
}

/* The first fault changes only the host's copy. The second replaces all 8 rows, on both sides. */
static void a_step_that_changes_its_input_does_not_change_the_answer(void **state)
{
    assert_clean(*state, "probe --set fault=changed-input");
    assert_int_equal(faulty(*state, "refilled-input").wrong_rows, 8 * 33);
}

static void a_skip_has_a_reason_and_no_counts(void **state)
{
    const struct result result = faulty(*state, "skip");
    assert_int_equal(result.status, STATUS_SKIPPED);
    assert_string_equal(result.note, "asked to");
    assert_int_equal(result.replay_wrong, NO_NUMBER);
}

static void one_bit_in_the_last_column_is_a_wrong_row(void **state)
{
    const struct result result = faulty(*state, "last-bit");
    assert_int_equal(result.direct_wrong, 3);
    assert_int_equal(result.replay_wrong, 30);
    assert_string_equal(result.rows, "5");
    assert_contains(result.explanation,
                    "row 5 holds a mixture of its own data and other values: column 32");
}

static void an_unwritten_last_row_is_a_wrong_row(void **state)
{
    const struct result result = faulty(*state, "unwritten-row");
    assert_int_equal(result.wrong_rows, 33);
    assert_string_equal(result.explanation, "row 7 holds poison (never written), not input row 7");
}

static void a_missing_device_is_an_error(void **state)
{
    const struct result result = run_program(*state, "probe --device 200").items[0];
    assert_int_equal(result.status, STATUS_ERROR);
    assert_contains(result.note, "no device 200");
}

static void a_full_disk_is_an_error(void **state)
{
    (void)state;
    assert_status(shell("\"$BUILD\"/tests/probe-model >/dev/full"), 2);
    assert_status(shell("\"$BUILD\"/tests/probe-model --trace /dev/full"), 2);
}

static void what_hides_races_is_recorded(void **state)
{
    assert_int_equal(run_ok(*state, "probe").items[0].backend, BACKEND_GPU);
    const struct ran ran = shell("CUDA_LAUNCH_BLOCKING=1 \"$BUILD\"/tests/probe-gpu --csv");
    assert_contains(ran.out, "CUDA_LAUNCH_BLOCKING=1");
}

/* Under this limit, a leak of 100 bytes a replay would run out of memory. */
static void a_soak_runs_in_constant_memory(void **state)
{
    (void)state;
    if (shell("ulimit -v 30000; \"$BUILD\"/model/fixed/stale-address").status > 1)
        skip(); /* built with a sanitizer, which reserves terabytes */
    const struct ran ran =
        shell("ulimit -v 30000; \"$BUILD\"/model/fixed/stale-address --replays 300000 --progress");
    assert_status(ran, 0);
    assert_contains(ran.out, "0/300000 replays");
    assert_contains(ran.err, "progress 1 300003\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_BOTH(a_step_that_proves_nothing_is_an_error),
        ON_BOTH(a_step_that_changes_its_input_does_not_change_the_answer),
        ON_BOTH(a_skip_has_a_reason_and_no_counts),
        ON_BOTH(one_bit_in_the_last_column_is_a_wrong_row),
        ON_BOTH(an_unwritten_last_row_is_a_wrong_row),
        ON_BOTH(a_missing_device_is_an_error),
        ON_MODEL(a_full_disk_is_an_error),
        ON_GPU(what_hides_races_is_recorded),
        ON_MODEL(a_soak_runs_in_constant_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
