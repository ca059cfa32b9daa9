/* `reorder` holds streams back, on the CPU model and on a GPU, in the programs of scenes/late.cu.
 */
#include "cmocka_prelude.h"

#include "base/text.h"
#include "shell.h"

static struct ran reorder(bool on_gpu, const char *options, const char *scene)
{
    static bool has_gpu; /* asked once, since starting CUDA is slow */
    has_gpu = has_gpu || (on_gpu && shell("test -e \"$BUILD\"/audit/*.so && "
                                          "\"$BUILD\"/tests/scenes threads")
                                            .status == 0);
    if (on_gpu && !has_gpu)
        skip();
    return shell("\"$BUILD\"/wrongrows reorder --backend %s %s -- \"$BUILD\"/tests/%s %s",
                 on_gpu ? "gpu" : "model", options, on_gpu ? "scenes" : "model-scenes", scene);
}

static void assert_races_fail_and_fixes_pass(bool on_gpu)
{
    /* The default stream is the first to get work, where it zeroes buffers. */
    static const struct {
        const char *scene;
        int stream;
    } races[] = {{"late-stream", 2}, {"late-store", 1},  {"late-after-event", 2},
                 {"late-launch", 2}, {"late-upload", 3}, {"late-download", 2}};
    for (size_t i = 0; i < LENGTH(races); i++) {
        struct ran ran = reorder(on_gpu, "", races[i].scene);
        assert_status(ran, 1);
        assert_contains(ran.err, text_of("wrongrows reorder --hold %d ", races[i].stream));
        ran = reorder(on_gpu, "", text_of("%s fixed", races[i].scene));
        assert_status(ran, 0);
        assert_contains(ran.err, "passed with each stream held back");
        assert_lacks(ran.err, "but for");
    }
}

static void races_fail_and_fixes_pass_on_the_model(void **state)
{
    (void)state;
    assert_races_fail_and_fixes_pass(false);
}

static void races_fail_and_fixes_pass(void **state)
{
    (void)state;
    assert_races_fail_and_fixes_pass(true);
}

static void a_hold_decides_under_every_schedule(void **state)
{
    (void)state;
    static const char *const schedules[] = {"late", "in-order", "replays", "random"};
    for (size_t i = 0; i < LENGTH(schedules); i++) {
        const char *options = text_of("--hold 2 --schedule %s", schedules[i]);
        const struct ran ran = reorder(false, options, "late-launch");
        assert_status(ran, 1);
        assert_contains(ran.err, "late.cu:");
        assert_status(reorder(false, options, "late-launch fixed"), 0);
    }
}

static void a_host_that_spins_is_not_blamed_on_the_model(void **state)
{
    (void)state;
    assert_status(reorder(false, "--hold 1", "host-spins"), 0);
    const struct ran ran = reorder(false, "--hold 1 --delay 1", "library-spins");
    assert_status(ran, 2);
    assert_contains(ran.err, "stream 1 could not be held back: the host made no CUDA call");
}

static void correct_programs_end_and_pass(void **state)
{
    (void)state;
    assert_status(reorder(true, "", "host-spins"), 0);
    assert_status(reorder(true, "--hold 2 --delay 5", "many-steps"), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(races_fail_and_fixes_pass_on_the_model),
        cmocka_unit_test(a_hold_decides_under_every_schedule),
        cmocka_unit_test(a_host_that_spins_is_not_blamed_on_the_model),
        GPU_TEST(IDLE_GPU, races_fail_and_fixes_pass, NULL, NULL),
        GPU_TEST(SHARED_GPU, correct_programs_end_and_pass, NULL, NULL),
    };
    return cmocka_run_group_tests(tests, scratch_create, scratch_remove);
}
