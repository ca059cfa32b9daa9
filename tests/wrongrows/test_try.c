/* `wrongrows try`: what passes, what fails, and what stays unproven. */
#include "kit.h"

#include "base/text.h"

static void add_attempt(const char *backend, const char *traits, const char *action)
{
    in_kit("mkdir -p 'the kit/model/attempt'"); /* as in a build folder */
    kit_program(text_of("%s/repros/alpha", backend), "wrong=all", "");
    kit_program(text_of("%s/attempt/alpha", backend), traits, action);
}

static void passes_after_the_gpu_and_every_schedule(void **state)
{
    (void)state;
    add_attempt("model", "", "");
    assert_contains(unwrapped(wrongrows("try alpha", 0)), "No GPU was tried");
    add_attempt("gpu", "", "");
    in_kit("rm log");
    assert_contains(wrongrows("try alpha --label mine --csv mine.csv", 0), "clean on the GPU");
    assert_string_equal(
        in_kit("for w in gpu/attempt in-order case without-graph; do grep -c $w log; done\n"
               "grep -o 'random --seed [0-9]*' log | sort -u | wc -l")
            .out,
        "1\n1\n2\n1\n20\n");
    assert_contains(cells(wrongrows("table --by tree mine.csv", 0)),
                    "mine, Test GPU (SM90), buggy | 33/33 corrupt\n"
                    "mine, Test GPU (SM90), attempt | 0/33\n"
                    "mine, CPU model, buggy | 33/33 corrupt\n"
                    "mine, CPU model, attempt | 0/33\n");
}

static void stops_at_the_first_failing_seed_and_saves_it(void **state)
{
    (void)state;
    add_attempt("gpu", "", "");
    add_attempt("model", "", "case $* in *'--seed 7 '*|*'--seed 7') wrong=replays;; esac");
    const char *out =
        wrongrows("try alpha --set size=9 --csv saved.csv | tee said; grep -c seed log", 0);
    assert_contains(unwrapped(out),
                    "FAILED. alpha (default) on the CPU model, schedule random seed=7");
    assert_contains(out, "\n7\n");
    const struct ran repeated = in_kit("sed -n '/again:/,$p' said | sed 1d | sh");
    assert_status(repeated, 1);
    assert_contains(repeated.out, "size=9");
    assert_contains(wrongrows("table --by tree saved.csv", 0), "6/8 corrupt");
    wrongrows("try alpha", 1);
}

static void fails_wherever_it_goes_wrong(void **state)
{
    (void)state;
    static const char *const attempts[][3] = {
        {"wrong=padding", "", "on the Test GPU (SM90): it has wrong rows"},
        {"", "wrong=all", "schedule late: it has wrong rows"},
        {"", "case $* in *in-order*) wrong=all;; esac", "schedule in-order: it has wrong rows"},
        {"", "case $* in *'e replays'*) wrong=all;; esac", "schedule replays: it has wrong rows"},
        {"", "part='clash 1 0 read-write 1000'", "the audit has an error, blocks"},
        {"", "case $* in *'--seed 20'*) exit 3;; esac", "exited with 3"},
        {"", "error='a replay launched no graph'", "a replay launched no graph"},
        {"", "avoids_graph=1", "it does its work outside the graph"},
    };
    for (size_t i = 0; i < LENGTH(attempts); i++) {
        add_attempt("gpu", "", attempts[i][0]);
        add_attempt("model", "", attempts[i][1]);
        const char *out = unwrapped(wrongrows("try alpha --csv saved.csv", 1));
        assert_contains(out, "The attempt FAILED");
        assert_contains(out, attempts[i][2]);
    }
    assert_contains(cells(wrongrows("table --by tree saved.csv", 0)), "model, attempt | error\n");
}

static void is_unproven_without_the_model_or_without_the_bug(void **state)
{
    (void)state;
    add_attempt("gpu", "", "");
    assert_contains(wrongrows("try alpha", 1), "unproven: it could not be built for the CPU model");
    add_attempt("model", "skip='it uses shared memory'", "");
    assert_contains(wrongrows("try alpha", 1),
                    "unproven: it was skipped on the CPU model: it uses");
    add_attempt("model", "part='lost no room'", "");
    assert_contains(wrongrows("try alpha", 1), "unproven: it could not be audited");
    add_attempt("model", "", "");
    kit_program("model/repros/alpha", "", "");
    assert_contains(wrongrows("try alpha --backend model", 1), "unproven: the buggy variant never");
    kit_program("model/repros/alpha", "", "exit 3");
    wrongrows("try alpha", 2);
}

static void is_unproven_if_two_steps_could_not_be_audited(void **state)
{
    (void)state;
    add_attempt("model", "", "case $* in *--twice*) exit 3;; esac");
    assert_contains(unwrapped(wrongrows("try alpha", 1)),
                    "unproven: two steps back to back could not be audited: under the audit the "
                    "program exited with 3");
}

static void fails_with_the_host_ahead_unless_the_step_reads_its_inputs_late(void **state)
{
    (void)state;
    add_attempt("model", "", "case $WRONGROWS_PACING in host-ahead) wrong=all;; esac");
    assert_contains(unwrapped(wrongrows("try alpha >said; cat said", 0)),
                    "races with the next step");
    assert_status(in_kit("sed -n '/again:/,$p' said | sed 1d | sh"), 1);
    add_attempt("model", "",
                "case $WRONGROWS_PACING in host-ahead|spoilt-inputs) wrong=all;; esac");
    wrongrows("try alpha", 0);
}

static void judges_a_bug_that_needs_a_gpu_on_the_gpu_alone(void **state)
{
    (void)state;
    kit_program("model/repros/alpha", "skip='it needs a GPU'", "");
    kit_program("model/attempt/alpha", "skip='it needs a GPU'", "");
    assert_contains(wrongrows("try alpha", 1), "unproven: this bug needs a GPU");
    add_attempt("gpu", "", "");
    assert_contains(unwrapped(wrongrows("try alpha", 0)), "The CPU model cannot run this bug");
    add_attempt("gpu", "wrong=replays", "");
    assert_contains(wrongrows("try alpha", 1), "FAILED");
    add_attempt("gpu", "avoids_graph=1", "");
    assert_contains(unwrapped(wrongrows("try alpha", 1)), "does its work outside the graph");
}

static void fails_what_holds_only_at_the_default_settings(void **state)
{
    (void)state;
    add_attempt("model", "", "case $* in *'--replays 300 --set size=5 '*) wrong=all;; esac");
    wrongrows("try alpha --set size=9", 0);
    kit_program("model/repros/alpha", "wrong=all recheck='--set size=5 --replays 300'", "");
    assert_contains(unwrapped(wrongrows("try alpha --set size=9 >said; cat said", 0)),
                    "FAILED. With --set size=5 --replays 300, alpha (default) on the CPU model");
    assert_status(in_kit("sed -n '/again:/,$p' said | sed 1d | sh"), 1);
}

static void an_attempt_that_is_not_built_for_the_gpu_says_so(void **state)
{
    (void)state;
    add_attempt("model", "", "");
    kit_bug("gpu", "alpha", "wrong=all");
    const char *out = unwrapped(wrongrows("try alpha", 0));
    assert_contains(out, "Using the CPU model: the attempt was not built for a GPU.");
    assert_contains(out, "No GPU was tried");
    assert_refused("try alpha --strict", "--strict needs a GPU: the attempt was not built");
}

static void refuses_what_could_prove_nothing(void **state)
{
    (void)state;
    kit_bug("model", "alpha", "wrong=all");
    assert_refused("try alpha", "no attempt is built; run `wrongrows try alpha");
    add_attempt("model", "", "");
    assert_refused("try alpha --replays 0", "try needs replays");
    assert_refused("try alpha --schedule in-order", "try does not take --schedule");
    assert_refused("try alpha step.cu --attempt 1", "does not go with a file");
    assert_refused("try alpha missing.cu", "missing.cu");
    assert_refused("try alpha --strict", "--strict needs a GPU");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        KIT_TEST(passes_after_the_gpu_and_every_schedule),
        KIT_TEST(stops_at_the_first_failing_seed_and_saves_it),
        KIT_TEST(fails_wherever_it_goes_wrong),
        KIT_TEST(is_unproven_without_the_model_or_without_the_bug),
        KIT_TEST(is_unproven_if_two_steps_could_not_be_audited),
        KIT_TEST(fails_with_the_host_ahead_unless_the_step_reads_its_inputs_late),
        KIT_TEST(judges_a_bug_that_needs_a_gpu_on_the_gpu_alone),
        KIT_TEST(fails_what_holds_only_at_the_default_settings),
        KIT_TEST(an_attempt_that_is_not_built_for_the_gpu_says_so),
        KIT_TEST(refuses_what_could_prove_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
