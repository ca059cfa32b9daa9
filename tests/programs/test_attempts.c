/* Fixes that a learner might write, from attempts/: the wrong ones fail, and the right ones pass.
 */
#include "programs.h"

static struct ran attempt(const char *bug, const char *name, const char *options)
{
    return shell("ATTEMPT=%s \"$BUILD\"/tests/attempts/%s %s", name, bug, options);
}

/* The worst exit code under the two fixed schedules and the bug's rechecks. */
static int worst_status(const char *bug, const char *name)
{
    /* The gather's full width would show nothing more. */
    const char *small = same(bug, "in-place-gather") ? "--set columns=700" : "";
    struct strings runs = rechecks(bug);
    APPEND(runs, small);
    APPEND(runs, text_of("%s --schedule in-order", small));
    int worst = 0;
    for (size_t i = 0; i < runs.count; i++) {
        const int status = attempt(bug, name, runs.items[i]).status;
        worst = status > worst ? status : worst;
    }
    return worst;
}

/* Each line is "BUG NAME". */
static void judge_all(const char *marker, int expected)
{
    const struct strings lines = split(
        shell("cd tests/programs/attempts && grep '^%s(' *.cu | sed 's/.cu:.*(/ /; s/)//'", marker)
            .out,
        '\n');
    assert_true(lines.count > 0);
    const char *misjudged = "";
    for (size_t i = 0; i < lines.count; i++) {
        const struct strings words = split(lines.items[i], ' ');
        const int status = worst_status(words.items[0], words.items[1]);
        if (status != expected)
            misjudged = text_of("%s\n%s: exit %d", misjudged, lines.items[i], status);
    }
    assert_string_equal(misjudged, "");
}

static void wrong_fixes_have_wrong_rows(void **state)
{
    (void)state;
    judge_all("WRONG", 1);
}

static void right_fixes_are_clean(void **state)
{
    (void)state;
    judge_all("RIGHT", 0);
}

static void a_step_cannot_call_off_its_replay(void **state)
{
    (void)state;
    const struct ran ran = attempt("frozen-scalar", "calls_off_the_replay", "");
    assert_status(ran, 2);
    assert_contains(ran.out, "launched no graph");
}

static void the_models_faults_are_errors_and_its_limits_are_skips(void **state)
{
    (void)state;
    const struct ran ran = attempt("frozen-scalar", "writes_device_memory_from_the_host", "");
    assert_status(ran, 2);
    assert_contains(ran.out, "error: host code touched device memory");
    assert_status(attempt("frozen-scalar", "spins_for_ever", ""), 77);
}

static void a_steps_own_graphs_are_withheld_and_drawn(void **state)
{
    (void)state;
    assert_contains(attempt("frozen-scalar", "launches_its_own_graph", "--without-graph").out,
                    "0/3 direct calls and 30/30 replays");
    assert_status(attempt("frozen-scalar", "launches_its_own_graph", "--dot \"$SCRATCH\""), 0);
    assert_string_equal(shell("grep -l attend \"$SCRATCH\"/*.attempt.own-*.dot | wc -l").out,
                        "16\n");
}

static void what_a_step_prints_stays_out_of_the_results(void **state)
{
    (void)state;
    const struct ran ran = attempt("frozen-scalar", "prints", "--csv --progress");
    assert_status(ran, 0);
    assert_int_equal(split(ran.out, '\n').count, 2);
    assert_lacks(ran.out, "says");
    assert_contains(ran.err, "the host says 33");
    assert_contains(ran.err, "a kernel says 33\n");
    assert_contains(ran.err, "\nprogress 1 33\n");
}

/* This is also the proof that the loop can fail. */
static void back_to_back_steps_show_a_load_that_overtakes_the_last_step(void **state)
{
    (void)state;
    assert_status(attempt("cache-onload-race", "waits_for_the_load_alone", ""), 0);
    assert_status(shell("ATTEMPT=waits_for_the_load_alone "
                        "\"$BUILD\"/tests/back-to-back/attempts/cache-onload-race"),
                  1);
}

static struct ran tried(const char *bug, const char *name)
{
    return shell("cd \"$SCRATCH\" && mkdir -p model/repros model/attempt && bug=%s &&"
                 "cp \"$BUILD/model/repros/$bug\" model/repros &&"
                 "cp \"$BUILD/tests/attempts/$bug\" model/attempt &&"
                 "ATTEMPT=%s WRONGROWS_HOME=$PWD \"$WRONGROWS\" try $bug --backend model "
                 "--set kib=128 --replays 3",
                 bug, name);
}

static void try_fails_a_load_that_can_overtake_the_last_step(void **state)
{
    (void)state;
    struct ran ran = tried("cache-onload-race", "waits_for_the_load_alone");
    assert_status(ran, 1);
    assert_contains(ran.out, "FAILED. With --twice");
    assert_contains(ran.out, "unordered");
    assert_contains(tried("cache-onload-race", "asks_and_does_not_listen").out, "With --twice");
    assert_status(tried("cache-onload-race", "moves_the_step_to_the_loading_stream"), 0);
    ran = tried("cache-onload-race", "marks_the_end_of_each_step");
    assert_status(ran, 0);
    assert_lacks(ran.out, "It relies on");
}

static void try_warns_of_a_fix_that_needs_an_idle_device(void **state)
{
    (void)state;
    const struct ran ran = tried("legacy-stream-race", "waits_for_the_legacy_stream");
    assert_status(ran, 0);
    assert_contains(ran.out, "It relies on the wait that ends each trial");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(wrong_fixes_have_wrong_rows),
        cmocka_unit_test(right_fixes_are_clean),
        cmocka_unit_test(a_step_cannot_call_off_its_replay),
        cmocka_unit_test(the_models_faults_are_errors_and_its_limits_are_skips),
        cmocka_unit_test(a_steps_own_graphs_are_withheld_and_drawn),
        cmocka_unit_test(what_a_step_prints_stays_out_of_the_results),
        cmocka_unit_test(back_to_back_steps_show_a_load_that_overtakes_the_last_step),
        cmocka_unit_test(try_fails_a_load_that_can_overtake_the_last_step),
        cmocka_unit_test(try_warns_of_a_fix_that_needs_an_idle_device),
    };
    return cmocka_run_group_tests(tests, scratch_create, scratch_remove);
}
