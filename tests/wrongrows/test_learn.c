/* `wrongrows learn` and `try BUG FILE` on the real bugs, from a kit that looks installed. */
#include "kit.h"

#include "base/text.h"

#define FIX "\"$BUILD\"/src/fixed/frozen-scalar/step.cu"

/* The learner's folder is `work`. The kit has no model/attempt, as an installed one has none. */
static struct ran as_learner(const char *script)
{
    return in_kit(
        text_of("[ -d work ] || { mkdir -p work 'the kit/model' &&"
                "  ln -s \"$BUILD\"/wrongrows \"$BUILD\"/src \"$BUILD\"/toolkit 'the kit' &&"
                "  for part in repros fixed parts; do"
                "    ln -s \"$BUILD/model/$part\" 'the kit/model'; done; }\n"
                "cd work || exit\n%s",
                script));
}

static const char *said(const char *script, int status)
{
    const struct ran ran = as_learner(script);
    assert_status(ran, status);
    return unwrapped(text_of("%s%s", ran.out, ran.err));
}

static void leads_from_one_exercise_to_the_next(void **state)
{
    (void)state;
    const char *out = said("wrongrows learn", 0);
    assert_contains(out, "] 0 of ");
    assert_contains(out, "Exercise: frozen-scalar - Symptom: the first replay is right.");
    assert_contains(said("cat my_frozen-scalar.cu", 0), "// struct state { // struct rows cache");
    assert_contains(said("wrongrows learn", 0), "my_frozen-scalar.cu, which you have already");

    assert_contains(said("echo mistyped >>my_frozen-scalar.cu; wrongrows learn", 2),
                    "my_frozen-scalar.cu did not build");
    out = said("sed -i 's|^mistyped|// mine|' my_frozen-scalar.cu; wrongrows learn", 1);
    assert_contains(out, "frozen-scalar is not solved yet");
    assert_contains(out, "] 0 of ");
    assert_contains(said("tail -n 1 my_frozen-scalar.cu", 0), "// mine");

    out = said("cp " FIX " my_frozen-scalar.cu; wrongrows learn", 0);
    assert_contains(out, "You have solved frozen-scalar. Progress: [#");
    assert_contains(out, "] 1 of ");
    assert_contains(out, "Exercise: stale-address");
    assert_contains(said("wrongrows learn --list", 0),
                    "frozen-scalar solved stale-address started, next in-place-gather ");
    assert_string_equal(said("ls '../the kit/model'", 0), "fixed parts repros ");
}

static void gives_one_more_hint_each_time(void **state)
{
    (void)state;
    assert_lacks(said("wrongrows learn --hint", 0), "Hint 2");
    assert_contains(said("wrongrows learn --hint", 0), "Hint 2 of 3. The rule: capture copies");
    for (int again = 0; again < 2; again++) {
        const char *out = said("wrongrows learn --hint", 0);
        assert_contains(out, "Hint 3 of 3. Look at `static __global__ void attend(");
        assert_contains(out, "show frozen-scalar --fix");
    }
    assert_contains(said("for i in 1 2 3; do wrongrows learn ping-pong-swap --hint; done", 0),
                    "Hint 3 of 3. Look after `");
    assert_contains(said("wrongrows learn mixer --hint", 0), "Hint 1 of 3. Try --schedule");
}

static void judges_a_mystery(void **state)
{
    (void)state;
    assert_contains(said("wrongrows learn census", 0), "Mystery: census");
    const char *out = said("echo >>my_census.cu; wrongrows learn", 1);
    assert_contains(out, "in-order WRONG: 7 of 8");
    assert_lacks(out, "mysteries/check");
    out = said("patch my_census.cu \"$BUILD\"/src/notebooks-as-text/mysteries/answers/census.diff;"
               "wrongrows learn",
               0);
    assert_contains(out, "You have solved census.");
    assert_contains(out, "Mystery: feeder");
}

static void every_exercise_is_its_step_with_a_task_and_no_giveaway(void **state)
{
    (void)state;
    assert_string_equal(
        said("for step in \"$BUILD\"/src/repros/*/step.cu; do"
             "  bug=$(basename \"${step%/*}\"); wrongrows learn --start $bug >/dev/null;"
             "  grep -q '^// Symptom: .' my_$bug.cu || echo $bug has no symptom;"
             "  grep 'BUG:\\|Rule:' my_$bug.cu;"
             "  code() { grep -v '^#' \"$1\" | ${CXX:-c++} -x c++ -E -P -w - | tr -d ' \\n'; };"
             "  [ \"$(code \"$step\")\" = \"$(code my_$bug.cu)\" ] || echo $bug differs;"
             "done",
             0),
        "");
}

static void reads_progress_as_an_editor_saves_it(void **state)
{
    (void)state;
    assert_contains(said("printf '\\357\\273\\277Solved  frozen-scalar\\r\\n\\r\\nsolved gone\\r\\n"
                         "solved\\tstale-address' >my_progress.txt; wrongrows learn",
                         0),
                    "] 2 of ");
    assert_contains(said("wrongrows learn", 0), "Exercise: in-place-gather");
    assert_contains(said("echo done >>my_progress.txt; wrongrows learn", 2),
                    "my_progress.txt, line 6: ");
    assert_contains(
        said("rm my_*; wrongrows learn --list | awk '/^  / { print \"solved\", $1 }' >x;"
             "mv x my_progress.txt; wrongrows learn",
             0),
        "You have solved them all.");
}

static void says_what_is_missing(void **state)
{
    (void)state;
    assert_contains(said("wrongrows learn mixre", 2), "Did you mean mixer?");
    assert_contains(said("wrongrows learn --start", 2), "--start needs the name");
    assert_contains(said("CXX='no-such-c++ -O1' wrongrows try frozen-scalar " FIX, 2),
                    "needs a C++ compiler, and no-such-c++ was not found");
    assert_contains(said("echo >my_mixer.cu; CXX=no-such-c++ wrongrows learn mixer", 2),
                    "needs a C++ compiler");
    assert_contains(said("ln -s ../target my_window.cu; wrongrows learn --start window", 2),
                    "my_window.cu exists");
}

static void an_installed_kit_keeps_attempts_in_the_cache_for_a_day(void **state)
{
    (void)state;
    assert_contains(said("mkdir -p ../cache/wrongrows/model/attempt && cp " FIX " './-a $b.cu' &&"
                         "touch -d '2 days ago' ../cache/wrongrows/model/attempt/old &&"
                         "wrongrows try frozen-scalar -- '-a $b.cu'",
                         0),
                    "The attempt passed");
    assert_string_equal(said("ls ../cache/wrongrows/model/attempt | sed s/$(cksum <" FIX
                             " | cut -d' ' -f1)/ID/",
                             0),
                        "frozen-scalar frozen-scalar.ID ");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        KIT_TEST(leads_from_one_exercise_to_the_next),
        KIT_TEST(gives_one_more_hint_each_time),
        KIT_TEST(judges_a_mystery),
        KIT_TEST(every_exercise_is_its_step_with_a_task_and_no_giveaway),
        KIT_TEST(reads_progress_as_an_editor_saves_it),
        KIT_TEST(says_what_is_missing),
        KIT_TEST(an_installed_kit_keeps_attempts_in_the_cache_for_a_day),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
