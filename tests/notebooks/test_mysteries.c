/* Each mystery fails as given and passes when mended, and no short cut passes for a fix. */
#include "cmocka_prelude.h"

#include "shell.h"

#define FOLDER "notebooks-as-text/mysteries"
#define CHECK "PATH=\"$BUILD:$PATH\" " FOLDER "/check"
#define ANSWER "\"$SCRATCH/my answer.cu\""

/* The counts follow from each program's text. */
static const struct {
    const char *name, *shows, *hides;
} mysteries[] = {
    /* Only the first step finds its counts at zero. */
    {"census", "in-order  WRONG: 7 of 8", "graph     WRONG"},
    /* Only the last two batches are still in their buffers when the copies run. */
    {"feeder", "late      WRONG: 6 of 8", "in-order  WRONG"},
    /* The page holds five entries. */
    {"ledger", "in-order  WRONG: 3 of 8", "audit     WRONG"},
    {"mixer", "audit     WRONG", "in-order  WRONG"},
    {"tagger", "in-order  WRONG: 8 of 8", "audit     WRONG"},
    /* The rate first rises in the fourth step. */
    {"trainer", "in-order  WRONG: 5 of 8", "audit     WRONG"},
    {"window", "random    WRONG", "late      WRONG"},
};
enum { MYSTERIES = sizeof mysteries / sizeof *mysteries };

static void each_fails_as_given(void **state)
{
    (void)state;
    assert_status(shell("test $(ls " FOLDER "/*.cu | wc -l) -eq %d", MYSTERIES), 0);
    for (int i = 0; i < MYSTERIES; i++) {
        const char *name = mysteries[i].name;
        const struct ran ran = shell(CHECK " %s " FOLDER "/%s.cu", name, name);
        assert_status(ran, 1);
        assert_contains(ran.out, mysteries[i].shows);
        assert_lacks(ran.out, mysteries[i].hides);
    }
}

static void each_passes_when_mended(void **state)
{
    (void)state;
    for (int i = 0; i < MYSTERIES; i++) {
        const char *name = mysteries[i].name;
        assert_status(
            shell("patch -o " ANSWER " " FOLDER "/%s.cu " FOLDER "/answers/%s.diff", name, name),
            0);
        assert_status(shell(CHECK " %s " ANSWER, name), 0);
    }
}

static void dropping_the_graph_is_no_answer(void **state)
{
    (void)state;
    const struct ran ran = shell("sed 's/eager = .*/eager = true;/' " FOLDER "/tagger.cu >" ANSWER
                                 " && " CHECK " tagger " ANSWER);
    assert_status(ran, 1);
    assert_contains(ran.out, "late      ok");
    assert_contains(ran.out, "only 0 of the 8 steps replay a graph");
}

static void repeating_the_work_outside_the_graph_is_no_answer(void **state)
{
    (void)state;
    /* The page turns after five steps, and only the later ones fail. */
    static const char *const cases[][2] = {
        {"balance(stream);", "only 0 of the 8 steps need their replay"},
        {"if (step >= 5) balance(stream);", "only 5 of the 8 steps need their replay"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const struct ran ran = shell("sed '/cudaGraphLaunch/a %s' " FOLDER "/ledger.cu >" ANSWER
                                     " && " CHECK " ledger " ANSWER,
                                     cases[i][0]);
        assert_status(ran, 1);
        assert_contains(ran.out, "late      ok");
        assert_contains(ran.out, cases[i][1]);
    }
}

static void dropping_the_comparison_is_no_answer(void **state)
{
    (void)state;
    const struct ran ran =
        shell("sed '/wrong +=/d' " FOLDER "/tagger.cu >" ANSWER " && " CHECK " tagger " ANSWER);
    assert_status(ran, 1);
    assert_contains(ran.out, "it exits with 0, but not with the right results");
}

static void hints_come_only_as_far_as_asked(void **state)
{
    (void)state;
    for (int i = 0; i < MYSTERIES; i++) {
        const struct ran first = shell(CHECK " %s --hint", mysteries[i].name);
        assert_status(first, 0);
        assert_contains(first.out, "Hint 1 of 3: ");
        assert_lacks(first.out, "Hint 2");
        assert_contains(shell(CHECK " %s --hint 3", mysteries[i].name).out, "Hint 3 of 3: ");
    }
}

static void bad_usage_is_an_error(void **state)
{
    (void)state;
    scratch_write("my answer.cu", "#error unfinished\n");
    static const char *const cases[][2] = {
        {"", "Usage"},
        {"mixer", "Usage"},
        {"mixer --hint two", "Usage"},
        {"mixture --hint", "no mystery called mixture"},
        {"mixer missing.cu", "missing.cu is not a file"},
        {"mixer " ANSWER, "did not build"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const struct ran ran = shell(CHECK " %s", cases[i][0]);
        assert_status(ran, 2);
        assert_contains(ran.err, cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_fails_as_given),
        cmocka_unit_test(each_passes_when_mended),
        cmocka_unit_test(dropping_the_graph_is_no_answer),
        cmocka_unit_test(repeating_the_work_outside_the_graph_is_no_answer),
        cmocka_unit_test(dropping_the_comparison_is_no_answer),
        cmocka_unit_test(hints_come_only_as_far_as_asked),
        cmocka_unit_test(bad_usage_is_an_error),
    };
    return cmocka_run_group_tests(tests, scratch_create, scratch_remove);
}
