/* The `host` check, with the programs in scenes/host_side.cu, on the CPU model and on a GPU. */
#include "cmocka_prelude.h"

#include "base/text.h"
#include "findings.h"
#include "shell.h"

#include <string.h>

#define ON_MODEL(schedule) "env WRONGROWS_SCHEDULE=" schedule " \"$BUILD\"/tests/model-scenes"
#define ON_GPU "\"$BUILD\"/tests/scenes"

static const char *const model_programs[] = {ON_MODEL("late"), ON_MODEL("in-order"),
                                             ON_MODEL("replays"), ON_MODEL("random")};

static struct ran audit(const char *options, const char *program, const char *scene)
{
    return shell("rm -f \"$SCRATCH/report.json\"; \"$BUILD\"/wrongrows audit %s " SAVE_REPORT
                 "-- %s %s",
                 options, program, scene);
}

static void assert_silent(const char *options, const char *program, const char *scene)
{
    const struct ran ran = audit(options, program, scene);
    assert_status(ran, 0);
    assert_null(strstr(ran.err, "exited with"));
    assert_string_equal(reported_findings(), "");
}

/* The host's line in each of these has the scene's name as a comment. */
static void assert_mistakes_named(const char *options, const char *program)
{
    const struct strings scenes = split("early-read early-word early-memcpy early-write "
                                        "early-replay early-thread early-refill own-handler "
                                        "after-host-function",
                                        ' ');
    for (size_t i = 0; i < scenes.count; i++) {
        const char *scene = scenes.items[i];
        const char *found =
            shell("grep -nF '/* %s */' tests/audit/collect/scenes/host_side.cu", scene).out;
        const char *line = text_of("host_side.cu:%.*s;", (int)strcspn(found, ":"), found);
        assert_status(audit(options, program, scene), 1);
        assert_reported("error host", "copy at ", line);
        assert_int_equal(reported_number("errors"), 1);
        assert_silent(options, program, text_of("%s fixed", scene));
    }
}

static void assert_correct_programs_silent(const char *program)
{
    const struct strings scenes =
        split("read-by-host-function behind-a-graph two-halves registered "
              "round-trip blocking-read-back forked",
              ' ');
    for (size_t i = 0; i < scenes.count; i++)
        assert_silent("", program, scenes.items[i]);
}

static void assert_polling_harmless(const char *program)
{
    assert_silent("", program, "polled-flag");
    assert_silent("", program, "kernel-flag");
    assert_status(audit("", program, "polled-result"), 0);
    assert_reported("possible host", "copy at ", "host at ");
    const struct ran ran = audit("", program, "blocked-poller");
    assert_status(ran, 0);
    assert_contains(ran.err, "a thread blocks SIGSEGV");
}

static void the_hosts_line_is_named_under_every_schedule(void **state)
{
    (void)state;
    for (size_t i = 0; i < LENGTH(model_programs); i++)
        assert_mistakes_named("", model_programs[i]);
}

static void correct_programs_run_unchanged_under_every_schedule(void **state)
{
    (void)state;
    for (size_t i = 0; i < LENGTH(model_programs); i++)
        assert_correct_programs_silent(model_programs[i]);
}

static void polling_is_no_error(void **state)
{
    (void)state;
    for (size_t i = 0; i < LENGTH(model_programs); i++)
        assert_polling_harmless(model_programs[i]);
}

static void assert_found_under_every_schedule(const char *scene)
{
    for (size_t i = 0; i < LENGTH(model_programs); i++) {
        assert_status(audit("", model_programs[i], scene), 1);
        assert_reported("error host", "copy at ", "host at ");
        assert_silent("", model_programs[i], text_of("%s fixed", scene));
    }
}

static void a_spin_is_no_wait_for_work_behind_its_flag(void **state)
{
    (void)state;
    assert_found_under_every_schedule("early-flag");
}

static void a_host_function_on_another_stream_must_wait_too(void **state)
{
    (void)state;
    assert_found_under_every_schedule("early-host-function");
}

static void pinned_bytes_that_are_not_watched_are_named(void **state)
{
    (void)state;
    const char *const program = ON_MODEL("in-order");
    assert_contains(audit("", program, "part-of-a-page").err, "only a part of a page");
    assert_contains(audit("", program, "kernel-flag").err, "pinned memory that a kernel uses");
    assert_contains(audit("", program, "read-by-host-function").err, "while a host function");
    assert_contains(audit("", program, "early-system-call").err, "EFAULT");
    assert_null(strstr(audit("", program, "early-system-call fixed").err, "not traced"));
    assert_null(strstr(audit("", program, "part-of-a-page fixed").err, "not traced"));
    assert_null(strstr(audit("", program, "early-read fixed").err, "not traced"));
}

static void recording_values_changes_no_verdict(void **state)
{
    (void)state;
    assert_mistakes_named("--record \"$SCRATCH/values.rec\"", ON_MODEL("in-order"));
}

static void a_gpu_gives_the_same_verdicts(void **state)
{
    (void)state;
    if (shell("test -e \"$BUILD\"/audit/*.so && " ON_GPU " threads").status != 0)
        skip();
    assert_mistakes_named("", ON_GPU);
    assert_correct_programs_silent(ON_GPU);
    assert_polling_harmless(ON_GPU);
    assert_contains(audit("", ON_GPU, "read-by-host-function").err, "while a host function");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_hosts_line_is_named_under_every_schedule),
        cmocka_unit_test(correct_programs_run_unchanged_under_every_schedule),
        cmocka_unit_test(polling_is_no_error),
        cmocka_unit_test(a_spin_is_no_wait_for_work_behind_its_flag),
        cmocka_unit_test(a_host_function_on_another_stream_must_wait_too),
        cmocka_unit_test(pinned_bytes_that_are_not_watched_are_named),
        cmocka_unit_test(recording_values_changes_no_verdict),
        GPU_TEST(SHARED_GPU, a_gpu_gives_the_same_verdicts, NULL, NULL),
    };
    return cmocka_run_group_tests(tests, scratch_create, scratch_remove);
}
