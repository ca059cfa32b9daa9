/* Only real order counts: the programs in scenes/ordering.cu, on the CPU model and on a GPU. */
#include "cmocka_prelude.h"

#include "base/text.h"
#include "findings.h"
#include "shell.h"

#include <string.h>

#define ON_MODEL(schedule) "env WRONGROWS_SCHEDULE=" schedule " \"$BUILD\"/tests/model-scenes"
#define ON_GPU "\"$BUILD\"/tests/scenes"

static const char *const model_programs[] = {ON_MODEL("late"), ON_MODEL("in-order"),
                                             ON_MODEL("replays"), ON_MODEL("random")};

/* Returns the findings in sorted order. The program itself must succeed. */
static const char *findings_of(const char *program, const char *scene, int seed)
{
    const struct ran ran = shell("rm -f \"$SCRATCH/report.json\"; SCENE_SEED=%d WRONGROWS_SEED=%d "
                                 "\"$BUILD\"/wrongrows audit " SAVE_REPORT "-- %s %s",
                                 seed, seed, program, scene);
    if (strstr(ran.err, "exited with"))
        fail_msg("%s: %s", scene, ran.err);
    const char *quoted = shell_quoted(reported_findings());
    return text_of("%s", shell("printf %%s %s | sort", quoted).out);
}

static void assert_verdicts(const char *program)
{
    static const char *const scenes[][3] = {
        {"ignored-query", "error unordered", "add_one"},
        {"many-ignored-queries", "possible unordered", "add_one"},
        {"late-ignored-query", "possible unordered", "add_one"},
        {"both-events", "error unordered", "add_one"},
        {"poll-each-step", "error unordered", "add_one"},
        {"empty-host-function", "error unordered", "add_one"},
        {"refill-behind-empty", "error host", "copy at"},
        {"refill-behind-flag", "possible host", "copy at"},
        {"past-host-node", "error unordered", "add_one"},
        {"woken", "possible unordered", "add_one"},
        {"pageable-download", "possible unordered", "add_one"},
        {"unrelated-temporaries", "error unordered", "add_one"},
        {"use-before-allocation", "error unordered", "alloc at"},
        {"free-at-once", "error unordered", "free at"},
        {"chained-batch", "error unordered", "copy at"}};
    for (size_t i = 0; i < LENGTH(scenes); i++) {
        const char *found = findings_of(program, scenes[i][0], 1);
        if (strncmp(found, scenes[i][1], strlen(scenes[i][1])) != 0 ||
            !strstr(found, scenes[i][2]) || strchr(found, '\n')[1])
            fail_msg("%s %s gives '%s', and not one %s", program, scenes[i][0], found,
                     scenes[i][1]);
        found = findings_of(program, text_of("%s fixed", scenes[i][0]), 1);
        if (*found)
            fail_msg("%s %s fixed gives '%s'", program, scenes[i][0], found);
    }
}

static void each_mistake_has_one_verdict_under_every_schedule(void **state)
{
    (void)state;
    for (size_t i = 0; i < LENGTH(model_programs); i++)
        assert_verdicts(model_programs[i]);
}

static void random_programs_have_the_same_findings_under_every_schedule(void **state)
{
    (void)state;
    enum { SEEDS = 30 };
    int with_error = 0, with_possible = 0;
    for (int seed = 1; seed <= SEEDS; seed++) {
        const char *late = findings_of(model_programs[0], "random-program", seed);
        for (size_t i = 1; i < LENGTH(model_programs); i++)
            assert_string_equal(findings_of(model_programs[i], "random-program", seed), late);
        with_error += strstr(late, "error ") != NULL;
        with_possible += strstr(late, "possible ") != NULL;
    }
    assert_in_range(with_error, 5, SEEDS - 2);
    assert_in_range(with_possible, 5, SEEDS);
}

static void a_gpu_gives_the_same_verdicts(void **state)
{
    (void)state;
    if (shell("test -e \"$BUILD\"/audit/*.so && " ON_GPU " threads").status != 0)
        skip();
    assert_verdicts(ON_GPU);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_mistake_has_one_verdict_under_every_schedule),
        cmocka_unit_test(random_programs_have_the_same_findings_under_every_schedule),
        GPU_TEST(SHARED_GPU, a_gpu_gives_the_same_verdicts, NULL, NULL),
    };
    return cmocka_run_group_tests(tests, scratch_create, scratch_remove);
}
