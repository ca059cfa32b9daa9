/* `audit` and `reorder` on the CPU model, with the catalogue and the programs in scenes/. */
#include "cmocka_prelude.h"

#include "base/text.h"
#include "findings.h"
#include "shell.h"

#include <string.h>

static const char *const schedules[] = {"late", "in-order", "replays", "random"};

static struct ran audit_bug(const char *program, const char *schedule)
{
    const char *size = strstr(program, "in-place-gather")        ? "--set columns=512"
                       : strstr(program, "pinned-staging-reuse") ? "--set terms=8"
                       : strstr(program, "early-readback")       ? "--set terms=8"
                       : strstr(program, "workspace-regrown")    ? "--set long_prompt=3"
                                                                 : "";

    return shell("rm -f \"$SCRATCH/report.json\"; \"$BUILD\"/wrongrows audit " SAVE_REPORT
                 "-- \"$BUILD\"/model/%s --direct 1 --replays 3 --schedule %s %s",
                 program, schedule, size);
}

/* "step.cu:LINE;" for the last line of the buggy step that holds this code. */
static const char *line_of(const char *bug, const char *code)
{
    const char *line =
        shell("grep -nF -- %s repros/%s/step.cu | tail -n 1", shell_quoted(code), bug).out;

    assert_contains(line, ":");
    return text_of("%s/step.cu:%.*s;", bug, (int)strcspn(line, ":"), line);
}

static void each_race_is_named_at_its_lines_under_every_schedule(void **state)
{
    static const char *const bugs[][4] = {
        {"side-stream-pool-alias", "error unordered", "score<<<", "UP_WEIGHT);"},
        {"cache-onload-race", "error unordered", "cudaMemcpyAsync(", "read_keys<<<"},
        {"legacy-stream-race", "error unordered", "cudaMemcpy(", "project<<<"},
        {"early-fork", "error unordered", "attend<<<", "ROUTER_WEIGHT);"},
        {"shared-scratch", "error unordered", "sum_splits<<<", NULL},
        {"in-place-gather", "error blocks", "gather_rows<<<", NULL},
        {"padded-scatter", "possible blocks", "store_bf16<<<", NULL},
        {"pdl-load-before-wait", "error early-load", "store_keys<<<", "cudaLaunchKernelEx("},
        {"pdl-store-before-wait", "error early-store", "add_up<<<", "cudaLaunchKernelEx("},
        {"shared-constant", "error unordered", "cudaMemcpyToSymbolAsync(", "0, s->side>>>"},
        {"workspace-regrown", "error dead", "scale<<<ROWS * SHORT", "cudaFreeAsync(old"},
        {"unzeroed-accumulator", "error uninitialised", "accumulate<<<", "OUTPUT_WEIGHT);"},
        {"early-readback", "error host", "cudaMemcpyAsync(", NULL},
        {"uncaptured-stream", "error escaped", "dequantise<<<", "apply<<<"},
        {"pinned-staging-reuse", "error host", "cudaMemcpyAsync(s->input", NULL}};

    (void)state;
    for (size_t i = 0; i < LENGTH(bugs); i++) {
        const char *first = line_of(bugs[i][0], bugs[i][2]);
        const char *second = bugs[i][3] ? line_of(bugs[i][0], bugs[i][3]) : first;

        for (size_t s = 0; s < LENGTH(schedules); s++) {
            audit_bug(text_of("repros/%s", bugs[i][0]), schedules[s]);
            assert_reported(bugs[i][1], first, second);
        }
    }
}

static void no_fix_has_an_error_under_any_schedule(void **state)
{
    const struct strings fixes = split(shell("ls -d fixed/*").out, '\n');
    size_t audited = 0;

    (void)state;
    for (size_t i = 0; i < fixes.count; i++) {
        for (size_t s = 0; *fixes.items[i] && s < LENGTH(schedules); s++) {
            const struct ran ran = audit_bug(fixes.items[i], schedules[s]);

            if (strstr(ran.err, "exited with 77"))
                break;
            assert_status(ran, 0);
            audited++;
        }
    }
    assert_true(audited >= 22 * LENGTH(schedules));
}

static void each_frozen_value_is_named_against_a_direct_run(void **state)
{
    const struct ran ran = shell(
        "\"$BUILD\"/wrongrows run --backend model --audit frozen-scalar frozen-grid frozen-branch "
        "frozen-rng-offset stale-address ping-pong-swap cached-plan dead-host-source");

    (void)state;
    assert_status(ran, 0);
    assert_contains(ran.out, "an error in 8 of 8 buggy programs");
}

static struct ran under(const char *command, const char *scene, const char *schedule)
{
    return shell("rm -f \"$SCRATCH/report.json\"; WRONGROWS_SCHEDULE=%s \"$BUILD\"/wrongrows %s -- "
                 "\"$BUILD\"/tests/model-scenes %s",
                 schedule, command, scene);
}

static void each_road_to_a_mistake_is_followed(void **state)
{
    static const char *const scenes[][3] = {{"updated", "error unordered", "add_one"},
                                            {"children", "error unordered", "add_one"},
                                            {"by-hand", "error unordered", "racing.cu:"},
                                            {"columns", "error unordered", " 64 bytes;"},
                                            {"staging", "error host", "racing.cu:"},
                                            {"freed", "error dead", "add_one"},
                                            {"dependent", "error early-load", "load_and_wait"},
                                            {"one-waits", "error early-load", "wait_in_one_thread"},
                                            {"disabled", "error unordered", "add_one"},
                                            {"child-updated", "error unordered", "add_one"},
                                            {"late-reader", "error unordered", "update"},
                                            {"batch", "error unordered", " 1024 bytes;"}};

    (void)state;
    for (size_t i = 0; i < LENGTH(scenes); i++) {
        for (size_t s = 0; s < 2; s++) {
            under("audit " SAVE_REPORT, scenes[i][0], schedules[s]);
            assert_reported(scenes[i][1], scenes[i][2], "");
            assert_status(
                under("audit " SAVE_REPORT, text_of("%s fixed", scenes[i][0]), schedules[s]), 0);
            assert_string_equal(reported_findings(), "");
        }
    }
}

static void each_mistake_with_a_buffer_is_named_in_one_run(void **state)
{
    static const char *const scenes[][3] = {{"regrown", "error dead", "add_one"},
                                            {"used-after-free", "error dead", "add_one"},
                                            {"rebound", "error stale", "add_one"},
                                            {"not-cleared", "error uninitialised", "sum_rows"}};
    static const char *const correct[] = {
        "regrown fixed",   "used-after-free fixed", "rebound fixed", "not-cleared fixed",
        "needless-upload", "double-buffer",         "pointer-table", "filled-by-exchange"};

    (void)state;
    for (size_t i = 0; i < LENGTH(scenes); i++) {
        under("audit " SAVE_REPORT, scenes[i][0], "late");
        assert_reported(scenes[i][1], scenes[i][2], "tensors.cu:");
    }
    for (size_t i = 0; i < LENGTH(correct); i++) {
        assert_status(under("audit " SAVE_REPORT, correct[i], "late"), 0);
        assert_string_equal(reported_findings(), "");
    }
    assert_status(under("audit " SAVE_REPORT, "filled-by-swap", "late"), 0);
    assert_reported("possible uninitialised", "store_by_swap", "tensors.cu:");
    shell("\"$BUILD\"/wrongrows audit " SAVE_REPORT "-- \"$BUILD\"/model/repros/stale-address");
    assert_reported("error stale", "project", "stale-address/step.cu:");
}

static void no_correct_scene_gets_an_error(void **state)
{
    const struct strings scenes =
        split("last-block flag-between-blocks flag-between-branches dummy-slot alternate-bytes "
              "told-without-waiting temporaries default-stream filled-by-host-function "
              "per-thread-graph reset",
              ' ');

    (void)state;
    for (size_t i = 0; i < scenes.count; i++)
        assert_status(under("audit", scenes.items[i], "in-order"), 0);
    assert_status(under("audit", "flag-between-streams", "late"), 0);
}

static void managed_memory_is_named_as_a_gap(void **state)
{
    (void)state;
    assert_status(shell("echo 'int main() { int *p; return cudaMallocManaged(&p, 4); }' "
                        ">\"$SCRATCH/managed.cu\"; "
                        "\"$BUILD\"/wrongrows audit --backend model " SAVE_REPORT
                        "\"$SCRATCH/managed.cu\""),
                  2);
    assert_contains(shell("sed -n '/\"not_seen\"/,$p' \"$SCRATCH/report.json\"").out,
                    "managed memory");
}

static void reorder_runs_both_orders_and_lets_branches_wait_for_each_other(void **state)
{
    (void)state;
    for (size_t s = 0; s < 3; s++) {
        assert_string_equal(under("reorder --order 1", "early-fork", schedules[s]).out, "1\n");
        assert_string_equal(under("reorder --order 2", "early-fork", schedules[s]).out, "2\n");
        assert_status(under("reorder", "flag-between-branches", schedules[s]), 0);
    }
    assert_string_equal(under("reorder --order 1", "early-fork fixed", "late").out, "2\n");
    assert_status(under("reorder", "updated", "late"), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_race_is_named_at_its_lines_under_every_schedule),
        cmocka_unit_test(no_fix_has_an_error_under_any_schedule),
        cmocka_unit_test(each_frozen_value_is_named_against_a_direct_run),
        cmocka_unit_test(each_road_to_a_mistake_is_followed),
        cmocka_unit_test(each_mistake_with_a_buffer_is_named_in_one_run),
        cmocka_unit_test(no_correct_scene_gets_an_error),
        cmocka_unit_test(managed_memory_is_named_as_a_gap),
        cmocka_unit_test(reorder_runs_both_orders_and_lets_branches_wait_for_each_other),
    };

    return cmocka_run_group_tests(tests, scratch_create, scratch_remove);
}
