/* What each instrument sees, what it is blind to, and what it makes vanish. */
#include "programs.h"

#include <stdio.h>

static void the_canary_names_the_stale_slots_pages(void **state)
{
    const struct results results = run_ok(*state, "repros/padded-scatter --replays 5 --canary");
    assert_int_equal(results.items[0].canary_alarms, 5);
    assert_contains(results.items[0].canary,
                    "trial 4, layer 0 pages 24-31, layer 2 pages 24-31, layer 3 pages 24-31");
    /* The sentinel is on page 0, so rows go wrong unseen. */
    assert_int_equal(results.items[1].replay_wrong, 5);
    assert_int_equal(results.items[1].canary_alarms, 0);
    assert_int_equal(
        run_ok(*state, "fixed/padded-scatter --replays 5 --canary").items[0].canary_alarms, 0);
}

static long alarms_for_stray_write(const char *backend, int layer, int slot)
{
    char command[120];
    snprintf(command, sizeof command,
             "probe --canary --direct 1 --replays 1 --set fault=stray-write --set layer=%d --set "
             "slot=%d",
             layer, slot);
    return run_ok(backend, command).items[1].canary_alarms;
}

/* The probe's one live slot is on page 5, which is slots 1280 to 1535. */
static void the_canary_has_blind_spots(void **state)
{
    assert_int_equal(alarms_for_stray_write(*state, 0, 1279), 2);
    assert_int_equal(alarms_for_stray_write(*state, 2, 1536), 2);
    assert_int_equal(alarms_for_stray_write(*state, 3, 8191), 2);
    assert_int_equal(alarms_for_stray_write(*state, 0, 256), 2);
    assert_int_equal(alarms_for_stray_write(*state, 0, 1535), 0); /* an allowed page */
    assert_int_equal(alarms_for_stray_write(*state, 0, 255), 0);  /* page 0 */
    assert_int_equal(alarms_for_stray_write(*state, 1, 1536), 0); /* a layer that is not watched */
}

static void a_correct_load_confounds_the_canary(void **state)
{
    const struct result result =
        run_ok(*state, "fixed/cache-onload-race --replays 2 --canary").items[0];
    assert_false(went_wrong(&result));
    assert_int_equal(result.canary_alarms, 5);
    assert_contains(result.canary, "layer 0 pages 1-31");
}

static void the_canary_is_silent_on_the_cause(void **state)
{
    const struct results results = run_ok(*state, "repros/side-stream-pool-alias --canary");
    for (size_t i = 0; i < results.count; i++) {
        assert_int_equal(results.items[i].canary_alarms, 0);
        if (!is_gpu(*state)) /* on a GPU it is a race */
            assert_int_equal(results.items[i].replay_wrong, 30);
    }
}

static void instruments_say_when_they_cannot_watch(void **state)
{
    const struct result result =
        run_ok(*state, "repros/frozen-scalar --replays 0 --canary --differential").items[0];
    assert_contains(result.canary, "cannot watch");
    assert_contains(result.differential, "cannot watch");
    assert_int_equal(result.canary_alarms, NO_NUMBER);
    assert_int_equal(result.differing_replays, NO_NUMBER);
}

static void instruments_are_off_until_asked(void **state)
{
    const struct result result = run_ok(*state, "repros/bytes-vs-elements").items[0];
    assert_string_equal(result.canary, "");
    assert_string_equal(result.differential, "");
    assert_string_equal(result.explanation, "");
    assert_contains(
        shell("WRONGROWS_CANARY=1 \"$BUILD\"/model/repros/in-place-gather --set columns=9").out,
        "canary: no stray write in 33 trials");
}

static void the_differential_flags_a_replay_only_bug(void **state)
{
    assert_int_equal(run_ok(*state, "repros/padded-scatter --replays 5 --differential")
                         .items[0]
                         .differing_replays,
                     5);
    assert_int_equal(
        run_ok(*state, "repros/frozen-rng-offset --differential").items[0].differing_replays, 29);
    assert_int_equal(
        run_ok(*state, "fixed/frozen-rng-offset --differential").items[0].differing_replays, 0);
}

static void the_differential_is_blind_to_equal_wrongs(void **state)
{
    const struct result result = run_ok(*state, "repros/bytes-vs-elements --differential").items[0];
    assert_int_equal(result.replay_wrong, 30);
    assert_int_equal(result.differing_replays, 0);
}

static void keeping_the_temporary_removes_the_alias(void **state)
{
    const struct results results = run_ok(*state, "repros/side-stream-pool-alias --differential");
    for (size_t i = 0; i < results.count; i++) {
        assert_false(went_wrong(&results.items[i]));
        assert_int_equal(results.items[i].differing_replays, 0);
        assert_contains(results.items[i].differential, "temporaries kept");
    }
}

static void explain_names_earlier_trials_and_mixtures(void **state)
{
    assert_contains(run_ok(*state, "repros/stale-address --explain").items[0].explanation,
                    "row 2 holds expected output row 2 of trial 4");
    assert_contains(run_ok(*state, "repros/bytes-vs-elements --explain").items[0].explanation,
                    "row 1 holds a mixture of its own data and keys row 9 from byte 128 on");
}

static void dot_files_name_their_kernels(void **state)
{
    run_ok(*state, "repros/side-stream-pool-alias --replays 1 --dot \"$SCRATCH\"");
    const struct ran ran =
        shell("cat \"$SCRATCH\"/side-stream-pool-alias.caching-pool.buggy.0.dot");
    assert_contains(ran.out, "digraph");
    assert_contains(ran.out, "store_keys");
    assert_lacks(ran.out, "_Z");
    assert_string_equal(shell("grep -c -e '->' \"$SCRATCH\"/*pool.buggy.0.dot").out, "4\n");
    assert_true(is_error(&run_program(*state, "probe --dot \"$SCRATCH\"/absent").items[0]));
}

static void a_trace_says_where_each_row_came_from(void **state)
{
    run_ok(*state, "repros/in-place-gather --set columns=9 --trace \"$SCRATCH\"/trace.csv");
    const char *trace = shell("cat \"$SCRATCH\"/trace.csv").out;
    assert_contains(trace, "\"logits, aot_forward\",1,0,17,1,0,7,7\r\n");
    assert_contains(trace, "\"hidden, aot_forward\",4,1,18,1,1,8,3\r\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_BOTH(the_canary_names_the_stale_slots_pages),
        ON_BOTH(the_canary_has_blind_spots),
        RACE_ON_BOTH(a_correct_load_confounds_the_canary),
        RACE_ON_BOTH(the_canary_is_silent_on_the_cause),
        ON_MODEL(instruments_say_when_they_cannot_watch),
        ON_MODEL(instruments_are_off_until_asked),
        ON_BOTH(the_differential_flags_a_replay_only_bug),
        ON_BOTH(the_differential_is_blind_to_equal_wrongs),
        RACE_ON_BOTH(keeping_the_temporary_removes_the_alias),
        ON_BOTH(explain_names_earlier_trials_and_mixtures),
        ON_BOTH(dot_files_name_their_kernels),
        ON_MODEL(a_trace_says_where_each_row_came_from),
    };
    return cmocka_run_group_tests(tests, scratch_create, scratch_remove);
}
