/* `wrongrows survey`, on the CPU model and on the faulty drivers of stand-ins/driver.c. */
#include "kit.h"

#include "base/text.h"
#include "wrongrows/results/results_reader.h"

#include <stdlib.h>
#include <string.h>

/* A change has 2 directions, 7 histories and 4 shapes on each of its routes. */
enum { ON_A_ROUTE = 2 * 7 * 4 };

static struct ran survey_of(const char *fault, const char *arguments)
{
    return in_kit(
        text_of("mkdir -p 'the kit/model'\n"
                "ln -sf \"$BUILD/tests/stand-ins/survey\" 'the kit/model/survey'\n"
                "WRONGROWS_MAY_FAULT=1 FAULT=%s wrongrows survey --backend model --csv %s.csv %s",
                fault, fault, arguments));
}

static struct results saved(const char *fault)
{
    return results_load(text_of("%s/%s.csv", getenv("SCRATCH"), fault));
}

static struct results parsed(struct ran ran)
{
    struct results results = {0};
    assert_null(results_parse(ran.out, strlen(ran.out), &results));
    return results;
}

static struct ran run_promise(bool may_fault, const char *fault, const char *name,
                              const char *options)
{
    return shell("survey=$BUILD/tests/stand-ins/survey\n"
                 "n=$(\"$survey\" --describe | grep ^case | grep -nF '%s')\n"
                 "WRONGROWS_MAY_FAULT=%d FAULT=%s \"$survey\" --csv --case \"${n%%%%:*}\" %s",
                 name, may_fault, fault, options);
}

static struct result one_promise(const char *fault, const char *name, const char *options)
{
    const struct ran ran = run_promise(true, fault, name, options);
    const struct result result = parsed(ran).items[0];
    assert_string_equal(result.case_name, name);
    assert_true(is_ok(&result));
    assert_status(ran, went_wrong(&result));
    return result;
}

static bool is_in(const struct result *promise, const char *group)
{
    return strncmp(promise->case_name, group, strlen(group)) == 0;
}

static bool asks_for_changes(const struct result *promise)
{
    return strstr(promise->case_name, "change") ||
           !(is_in(promise, "allocation:") || is_in(promise, "launches:") ||
             strstr(promise->case_name, "keeps the order"));
}

static void an_honest_driver_keeps_every_promise(void **state)
{
    (void)state;
    const struct ran ran = survey_of("none", "");
    assert_status(ran, 0);
    assert_contains(ran.out, "CPU model, schedule late. This says nothing of any driver.");
    assert_contains(cells(ran.out), "\nkernel: grid | kept | 0/168 | 168 accepted; 24 in flight\n");
    assert_contains(cells(ran.out), "\nclusters: size | skipped | - | needs a GPU\n");
    assert_contains(ran.out, " 0 broken, 10 skipped.");
    const size_t lines = split(ran.out, '\n').count;
    const struct results results = saved("none");
    assert_int_equal(lines, results.count + 6);
    for (size_t i = 0; i < results.count; i++) {
        assert_string_equal(results.items[i].kind, "platform");
        assert_status(
            shell("grep -qF \"%s\" docs/survey.md", strchr(results.items[i].case_name, ':') + 2),
            0);
    }
}

static void what_can_fault_a_gpu_runs_only_on_request(void **state)
{
    (void)state;
    const struct ran ran = run_promise(false, "none", "disabled: memset keeps the order", "");
    assert_status(ran, 77);
    assert_contains(parsed(ran).items[0].note, "WRONGROWS_MAY_FAULT=1");
    one_promise("none", "disabled: memset keeps the order", "");
}

static void no_order_that_cuda_allows_breaks_one(void **state)
{
    (void)state;
    assert_status(shell("\"$BUILD\"/sanitized/model/survey --seed 1"), 77);
    assert_status(shell("\"$BUILD\"/model/survey --schedule in-order"), 77);
}

static void a_driver_that_ignores_changes_breaks_every_promise_about_them(void **state)
{
    (void)state;
    assert_status(survey_of("ignores", ""), 1);
    const struct results results = saved("ignores");
    for (size_t i = 0; i < results.count; i++) {
        const struct result *promise = &results.items[i];
        const bool concerned = asks_for_changes(promise) || is_in(promise, "disabled:");
        /* A node that was never launched while "off", and is then switched on, is right by luck. */
        const long lucky = strstr(promise->case_name, "off and on") ? 2 * 4 : 0;
        if (is_ok(promise) &&
            promise->replay_wrong != (concerned ? promise->replay_trials - lucky : 0))
            fail_msg("%s: broken in %ld of %ld", promise->case_name, promise->replay_wrong,
                     promise->replay_trials);
    }
}

static void an_honest_refusal_breaks_none_and_is_shown(void **state)
{
    (void)state;
    const struct ran ran = survey_of("refuses", "");
    assert_status(ran, 0);
    assert_contains(cells(ran.out), "\ncopy: size | kept | 0/168 | 168 refused;");
    assert_contains(cells(ran.out),
                    "\nlaunches: a change before each | kept | 0/30 | 30 refused\n");
}

static void a_fault_is_traced_to_its_route_and_histories(void **state)
{
    (void)state;
    const struct result grid = one_promise("ignores-update-once-used", "kernel: grid", "");
    assert_int_equal(grid.replay_trials, 3 * ON_A_ROUTE);
    assert_int_equal(grid.replay_wrong, ON_A_ROUTE / 7 * 6);
    assert_contains(grid.explanation, "trial 2: after the change, gridDim.x was 1, not 16\n"
                                      "routes: ExecUpdate\nhistories: uploaded, launched once, ");
}

static void a_fault_in_one_field_breaks_one_promise_and_compare_says_so(void **state)
{
    (void)state;
    const struct ran ran = survey_of("keeps-block", "--label after");
    assert_status(ran, 1);
    assert_contains(cells(ran.out), "\nkernel: block | BROKEN | 56/168\n");
    assert_contains(unwrapped(ran.out), "rests on cudaGraphExecKernelNodeSetParams");
    assert_contains(ran.out, "blockDim.x was 32, not 4");
    assert_contains(ran.out, " 1 broken,");
    assert_status(survey_of("none", "--label before"), 0);
    const char *changes = wrongrows("compare none.csv keeps-block.csv", 1);
    assert_contains(unwrapped(changes), "kernel: block");
    assert_lacks(changes, "kernel: grid");
    wrongrows("compare none.csv none.csv", 0);
    assert_contains(wrongrows("table none.csv keeps-block.csv", 0), "56/168");
}

static void a_broken_promise_is_a_failure_in_junit(void **state)
{
    (void)state;
    const struct ran ran = survey_of("keeps-block", "--format junit");
    assert_status(ran, 1);
    assert_int_equal(strncmp(ran.out, "<?xml", 5), 0);
    const char *failure = strstr(ran.out, "<failure");
    assert_non_null(failure);
    assert_contains(failure, "blockDim.x was 32, not 4");
    assert_lacks(failure + 1, "<failure");
}

static void each_promise_of_order_or_lifetime_can_fail(void **state)
{
    (void)state;
    static const char *const faults[][3] = {
        {"forgets-order-after-memset", "disabled: memset keeps the order", ""},
        {"has-one-block", "allocation: blocks stay apart", ""},
        {"frees-early", "allocation: outlives its launch", ""},
        {"frees-early", "allocation: freed on relaunch", ""},
        {"reads-parameters-late", "allocation: its writer is changed", ""},
        {"reads-parameters-late", "launches: a change before each", ""},
        {"loses-a-launch", "launches: back to back", ""},
        {"overlaps-launches", "launches: on two streams", "--seed 1"},
    };
    for (size_t i = 0; i < LENGTH(faults); i++) {
        if (!one_promise(faults[i][0], faults[i][1], faults[i][2]).replay_wrong)
            fail_msg("\"%s\" passed a driver that %s", faults[i][1], faults[i][0]);
        assert_int_equal(one_promise("none", faults[i][1], faults[i][2]).replay_wrong, 0);
    }
}

static void a_device_error_is_no_refusal_and_ends_the_survey(void **state)
{
    (void)state;
    const struct ran ran = survey_of("fails-in-a-copy", "");
    assert_status(ran, 2);
    assert_contains(unwrapped(ran.out), "Stopped at \"copy: source\"");
    const struct results results = saved("fails-in-a-copy");
    assert_true(is_ok(&results.items[0]));
    assert_string_equal(results.items[results.count - 1].note, "not tried, after an error");
}

static void the_model_never_stands_in_for_a_missing_gpu(void **state)
{
    (void)state;
    assert_refused("survey", "the program is not built");
    in_kit("mkdir -p 'the kit/model'; ln -s \"$BUILD/model/survey\" 'the kit/model'");
    assert_refused("survey --csv out.csv", "survey tests a GPU's driver");
    assert_refused("survey --backend model --csv no/such/folder.csv", "no/such/folder.csv");
    assert_refused("survey --replays 5", "--replays");
    assert_status(in_kit("test ! -e out.csv"), 0);
}

/* The driver decides what is broken. */
static void it_runs_to_the_end_on_the_gpu(void **state)
{
    (void)state;
    if (shell("\"$BUILD\"/gpu/survey --count-devices").status != 0)
        skip();
    const struct ran ran = in_real_kit("wrongrows survey --timeout 30");
    assert_in_range(ran.status, 0, 1);
    assert_contains(cells(ran.out), "\nkernel: argument | kept | 0/168 | 168 accepted");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        KIT_TEST(an_honest_driver_keeps_every_promise),
        KIT_TEST(what_can_fault_a_gpu_runs_only_on_request),
        KIT_TEST(no_order_that_cuda_allows_breaks_one),
        KIT_TEST(a_driver_that_ignores_changes_breaks_every_promise_about_them),
        KIT_TEST(an_honest_refusal_breaks_none_and_is_shown),
        KIT_TEST(a_fault_is_traced_to_its_route_and_histories),
        KIT_TEST(a_fault_in_one_field_breaks_one_promise_and_compare_says_so),
        KIT_TEST(a_broken_promise_is_a_failure_in_junit),
        KIT_TEST(each_promise_of_order_or_lifetime_can_fail),
        KIT_TEST(a_device_error_is_no_refusal_and_ends_the_survey),
        KIT_TEST(the_model_never_stands_in_for_a_missing_gpu),
        GPU_TEST(IDLE_GPU, it_runs_to_the_end_on_the_gpu, kit_create, kit_remove),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
