/* The programs in scenes/hand_overs.cu, on the CPU model and on a GPU. */
#include "cmocka_prelude.h"

#include "base/text.h"
#include "findings.h"
#include "shell.h"

#include <string.h>

static struct ran audit(const char *program, const char *scene)
{
    return shell("rm -f \"$SCRATCH/report.json\"; \"$BUILD\"/wrongrows audit " SAVE_REPORT
                 "-- %s %s",
                 program, scene);
}

static void assert_silent(const char *program, const char *scene)
{
    const struct ran ran = audit(program, scene);
    if (ran.status || strstr(ran.err, "exited with") || *reported_findings())
        fail_msg("%s %s:\n%s", program, scene, ran.err);
}

static void assert_verdicts(const char *program)
{
    static const char *const mistakes[][3] = {
        {"unrelated-atomic", "error blocks", "shift_and_count"},
        {"unrelated-fence", "error blocks", "shift_and_fence"},
        {"signal-too-late", "error blocks", "shift_and_signal"},
        {"signal-too-soon", "error blocks", "signal_and_shift"},
        {"late-clear", "error blocks", "clear_and_count"},
        {"two-reductions", "error unordered", "reduce"}};
    const struct strings correct =
        split("last-ticket look-back semaphore lock swap-loop last-block flag-between-blocks "
              "reset-flag stamped-flag",
              ' ');
    for (size_t i = 0; i < correct.count; i++)
        assert_silent(program, correct.items[i]);
    for (size_t i = 0; i < LENGTH(mistakes); i++) {
        audit(program, mistakes[i][0]);
        assert_reported(mistakes[i][1], mistakes[i][2], "");
        assert_silent(program, text_of("%s fixed", mistakes[i][0]));
    }
    assert_status(audit(program, "stale-flag"), 0);
    assert_reported("possible blocks", "send_row", "");
    assert_silent(program, "stale-flag fixed");
    assert_status(audit(program, "found-flag"), 0);
    assert_reported("possible blocks", "set_once", "");
    assert_status(audit(program, "same-input"), 0);
    assert_reported("possible blocks", "prepare_and_sum", "");
}

static void hand_overs_are_told_from_races_under_every_schedule(void **state)
{
    (void)state;
    const struct strings schedules = split("late in-order replays random", ' ');
    for (size_t i = 0; i < schedules.count; i++)
        assert_verdicts(
            text_of("env WRONGROWS_SCHEDULE=%s \"$BUILD\"/tests/model-scenes", schedules.items[i]));
}

static void hand_overs_are_told_from_races_on_a_gpu(void **state)
{
    (void)state;
    if (shell("test -e \"$BUILD\"/audit/*.so && \"$BUILD\"/tests/scenes threads").status != 0)
        skip();
    assert_verdicts("\"$BUILD\"/tests/scenes");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hand_overs_are_told_from_races_under_every_schedule),
        GPU_TEST(SHARED_GPU, hand_overs_are_told_from_races_on_a_gpu, NULL, NULL),
    };
    return cmocka_run_group_tests(tests, scratch_create, scratch_remove);
}
