/* Fixes that a learner might write, from attempts/: the wrong ones fail, and the right ones pass.
 */
#include "programs.h"

#include <string.h>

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

/* What `wrongrows try` says, in one line. */
static struct ran tried(const char *bug, const char *name)
{
    const char *small = same(bug, "in-place-gather") ? "--set columns=33"
                        : is_one_of(bug, "cache-onload-race legacy-stream-race") ? "--set kib=128"
                        : same(bug, "pinned-staging-reuse")                      ? "--set terms=1"
                                                                                 : "";
    struct ran ran = shell("cd \"$SCRATCH\" && mkdir -p model/repros model/attempt && bug=%s &&"
                           "cp -u \"$BUILD/model/repros/$bug\" model/repros &&"
                           "cp -u \"$BUILD/tests/attempts/$bug\" model/attempt &&"
                           "ATTEMPT=%s WRONGROWS_HOME=$PWD \"$BUILD/wrongrows\" try $bug "
                           "--backend model --replays 6 %s",
                           bug, name, small);
    ran.out = (char *)join(split(ran.out, '\n'), " ");
    return ran;
}

static int status_of_try(const char *bug, const char *name)
{
    return tried(bug, name).status;
}

/* Each line is "BUG NAME". */
static void judge_all(const char *marker, int (*status_of)(const char *, const char *),
                      int expected)
{
    const struct strings lines = split(
        shell("cd tests/programs/attempts && grep '^%s(' *.cu | sed 's/.cu:.*(/ /; s/)//'", marker)
            .out,
        '\n');
    assert_true(lines.count > 0);
    const char *misjudged = "";
    for (size_t i = 0; i < lines.count; i++) {
        const struct strings words = split(lines.items[i], ' ');
        const int status = status_of(words.items[0], words.items[1]);
        if (status != expected)
            misjudged = text_of("%s\n%s: exit %d", misjudged, lines.items[i], status);
    }
    assert_string_equal(misjudged, "");
}

static void wrong_fixes_have_wrong_rows(void **state)
{
    (void)state;
    judge_all("WRONG", worst_status, 1);
}

static void right_fixes_pass(void **state)
{
    (void)state;
    judge_all("RIGHT", status_of_try, 0);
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
    assert_status(attempt("frozen-scalar", "launches_its_own_graph",
                          "--direct 0 --replays 520 --dot \"$SCRATCH\""),
                  0);
    assert_string_equal(shell("grep -l attend \"$SCRATCH\"/*.attempt.own-*.dot | wc -l").out,
                        "512\n");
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

static void try_refuses_wrong_fixes_whose_rows_are_right(void **state)
{
    (void)state;
    static const char *const overtakes = "races with the next step, when the two run back to back";
    static const char *const runs_ahead = "races with the next step, when the host goes on";
    /* The bug, the attempt, the reason, and the kind of finding that is shown with it. */
    const char *const attempts[][4] = {
        {"cache-onload-race", "waits_for_the_load_alone", overtakes, "unordered"},
        {"cache-onload-race", "asks_and_does_not_listen", overtakes, "unordered"},
        {"cache-onload-race", "asks_seven_times_about_the_last_step", overtakes, "unordered"},
        {"cache-onload-race", "gives_up_waiting", "the audit has an error", "unordered"},
        {"cache-onload-race", "asks_very_often_and_does_not_listen", "is unproven", "unordered"},
        {"legacy-stream-race", "waits_for_the_legacy_stream", overtakes, "unordered"},
        {"legacy-stream-race", "pins_the_source", overtakes, "unordered"},
        {"stale-address", "copies_on_a_side_stream", overtakes, "unordered"},
        {"pinned-staging-reuse", "waits_only_between_microbatches", overtakes, "host"},
        {"frozen-scalar", "stages_in_one_pinned_int", runs_ahead, "host"},
        {"frozen-scalar", "stages_in_a_ring_and_never_waits", runs_ahead, NULL},
        {"frozen-scalar", "lets_the_kernel_read_a_pinned_int", runs_ahead, NULL},
        {"frozen-scalar", "captures_a_copy_from_the_state", runs_ahead, NULL},
        {"stale-address", "falls_back_to_a_direct_call", "trial 5, a replay, is right", NULL},
    };
    for (size_t i = 0; i < LENGTH(attempts); i++) {
        const char *bug = attempts[i][0], *name = attempts[i][1];
        assert_status(attempt(bug, name, "--replays 3"), 0);
        const struct ran ran = tried(bug, name);
        assert_status(ran, 1);
        assert_contains(ran.out, attempts[i][2]);
        if (attempts[i][3])
            assert_contains(strstr(ran.out, "The audit of this attempt") ? ran.out : "",
                            attempts[i][3]);
    }
}

static void a_finding_names_the_attempts_own_lines(void **state)
{
    (void)state;
    const struct ran ran = tried("stale-address", "copies_on_a_side_stream");
    assert_contains(ran.out, "attempts/stale-address.cu:");
    assert_lacks(ran.out, "host_ahead.c");
}

static void wrong_rows_come_with_the_audits_finding(void **state)
{
    (void)state;
    const struct ran ran = tried("frozen-scalar", "stops_the_clock");
    assert_contains(ran.out, "it has wrong rows");
    assert_contains(ran.out, "The audit of this attempt");
    assert_contains(ran.out, "frozen-scalar/step.cu:");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(wrong_fixes_have_wrong_rows),
        cmocka_unit_test(right_fixes_pass),
        cmocka_unit_test(a_step_cannot_call_off_its_replay),
        cmocka_unit_test(the_models_faults_are_errors_and_its_limits_are_skips),
        cmocka_unit_test(a_steps_own_graphs_are_withheld_and_drawn),
        cmocka_unit_test(what_a_step_prints_stays_out_of_the_results),
        cmocka_unit_test(try_refuses_wrong_fixes_whose_rows_are_right),
        cmocka_unit_test(a_finding_names_the_attempts_own_lines),
        cmocka_unit_test(wrong_rows_come_with_the_audits_finding),
    };
    return cmocka_run_group_tests(tests, scratch_create, scratch_remove);
}
