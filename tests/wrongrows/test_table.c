/* `table`, on made-up files. */
#include "kit.h"

#include "base/text.h"
#include "made_up.h"

#include <string.h>

static void shares_the_guarded_column_until_it_differs(void **state)
{
    (void)state;
    add_case("a", CARD, "bug,alpha,one", WRONG(25), CLEAN);
    add_case("b", "gpu,Card B,120,0,1.1,,size=8", "bug,alpha,one", WRONG(23), CLEAN);
    add_case("c", "gpu,Card A,89,0,2.2,,size=8", "bug,alpha,one", CLEAN, WRONG(1));
    assert_contains(
        wrongrows("table a b --format markdown", 0),
        "| Case | Unguarded, Card A (SM89) | Unguarded, Card B (SM120) | Guarded, both |\n"
        "|---|---|---|---|\n| **alpha** |  |  |  |\n"
        "| one | wrong valid rows in 25/33 trials | 23/33 | 0 wrong |\n\n");
    assert_contains(wrongrows("table a b a --format markdown", 0), "run 3 | Guarded, all |");
    const char *out = wrongrows("table a c --format markdown", 0);
    assert_contains(out,
                    "| Guarded, Card A (SM89), driver 1.1 | Guarded, Card A (SM89), driver 2.2 |");
    assert_contains(out, "trials | 0 wrong | 0 wrong | wrong valid rows in 1/33 trials |");
    in_kit("cat a c >joined");
    assert_string_equal(out, wrongrows("table joined --format markdown", 0));
}

static void marks_other_settings_and_trial_counts(void **state)
{
    (void)state;
    add_case("a", CARD, "bug,alpha,one", WRONG(25), CLEAN);
    add_case("b", "gpu,Card B,90,0,1.1,,size=9", "bug,alpha,one", "ok,,3,0,97,5,5,0", CLEAN);
    const char *out = unwrapped(wrongrows("table a b", 0));
    assert_contains(out, " 5/100 (note 1) ");
    assert_contains(out, "Note 1: run with 3 direct calls and 97 replays, size=9; the case's first "
                         "result had 3 direct calls and 30 replays, size=8.");
}

static void never_shows_what_did_not_run_as_zero(void **state)
{
    (void)state;
    add_case("a", CARD, "bug,alpha,one", "skipped,too old,3,0,30,0,0,0", "error,lost,3,0,30,0,0,0");
    add_case("a", CARD, "bug,beta,two", WRONG(1), NULL);
    const char *out = cells(wrongrows("table a", 0));
    assert_contains(out, " | one | skipped | error\n");
    assert_contains(out, "trials | not run\n");
    assert_contains(out, "buggy: skipped: too old\n- alpha (one), fixed: error: lost\n");
    assert_contains(cells(wrongrows("table a --by tree", 0)),
                    "buggy | skipped\nno label, fixed | error\n");
}

static void gives_the_reports_second_format(void **state)
{
    (void)state;
    const char *filed = "gpu,Card A,89,0,1.1,as filed,", *mine = "gpu,Card A,89,0,1.1,mine,";
    add_case("a", filed, "bug,g,\"logits, compile_forward\"", "ok,,3,3,30,30,33,0", NULL);
    add_case("a", filed, "bug,g,\"logits, aot_forward\"", WRONG(2), NULL);
    add_case("a", filed, "bug,g,\"hidden, compile_forward\"", CLEAN, NULL);
    add("b", mine, "bug,g,\"logits, compile_forward\"", "attempt", CLEAN);
    assert_contains(wrongrows("table --by tree a b --format markdown", 0),
                    "| Tree | compile/logits | compile/hidden | aot/logits |\n|---|---|---|---|\n"
                    "| as filed, buggy | 33/33 corrupt | 0/33 | 2/33 corrupt |\n"
                    "| mine, attempt | 0/33 | - | - |\n");
}

static void names_stay_text(void **state)
{
    (void)state;
    add_case("a", "gpu,\"<b>A|B</b>\n\033[31m\",89,0,,\"'=1,\"\"*x*\"\" `y`\",", "bug,alpha,one",
             WRONG(1), CLEAN);
    assert_contains(wrongrows("table a --format markdown", 0),
                    "| Unguarded, \\<b\\>A\\|B\\</b\\> ?\\[31m (SM89) |");
    assert_contains(wrongrows("table a --by tree --format markdown", 0),
                    "| =1,\"\\*x\\*\" \\`y\\`, buggy |");
    assert_contains(wrongrows("table a", 0), "Unguarded, <b>A|B</b> ?[31m (SM89)");
}

static void groups_the_runs_that_agree(void **state)
{
    (void)state;
    add_fleet();
    in_kit("sed -i '/,89,3,.*alpha,one,fixed/s/30,0,0/30,4,4/' n17; sed -i 's/25,25/27,27/' n90");
    const char *out = wrongrows("table n[0-9]* --verdicts --format markdown", 0);
    assert_contains(out, "| Case | Card A (SM89), 1023 GPUs | Card A (SM89), 1 GPU |\n"
                         "|---|---|---|\n| **alpha** |  |  |\n| one | verified | FAILED |\n");
    assert_contains(out, "1 GPU: n17 device 3.");
    assert_contains(wrongrows("table n[0-9]* --format markdown", 0),
                    "| one | wrong valid rows in 27/33 trials | 25/33 | 0 wrong | wrong valid rows "
                    "in 4/33 trials |");
    assert_contains(wrongrows("table n0 --all --verdicts --format markdown", 0), "device 7 |\n");
    assert_refused("table n0 --verdicts --by tree", "does not go with --by tree");
}

static void keeps_other_drivers_and_settings_out_of_a_group(void **state)
{
    (void)state;
    add_fleet();
    in_kit("sed -i 's/,1.1,/,2.2,/' n1; sed -i 's/size=8/size=9/' n2");
    const char *out = wrongrows("table n0 n1 n2 n3 --verdicts --format markdown", 0);
    assert_contains(out, "| Card A (SM89), 16 GPUs | Card A (SM89), 8 GPUs, driver 2.2 | "
                         "Card A (SM89), 8 GPUs, driver 1.1 |");
    assert_contains(out, "| verified | verified | verified (note 1) |");
}

static void says_when_aot_forward_had_no_machine_code(void **state)
{
    (void)state;
    static const struct {
        const char *columns; /* sm, machine_code and environment */
        bool noted;
    } builds[] = {{"86,sm_75 sm_80,", false},
                  {"90,sm_90a,", false},
                  {"90,,", false},
                  {"80,sm_86 sm_90,", true},
                  {"103,sm_100a,", true},
                  {"120,sm_100 sm_110,", true},
                  {"90,none,", true},
                  {"90,sm_90,CUDA_FORCE_JIT=1", true}};
    for (size_t i = 0; i < LENGTH(builds); i++) {
        scratch_write("a",
                      text_of("sm,machine_code,environment,format,backend,gpu,bug,case,variant,"
                              "status,note,direct_trials,direct_wrong,replay_trials,"
                              "replay_wrong,wrong_rows,wrong_padding_rows\n"
                              "%s,1,gpu,G MIG 1g,g,\"x, aot_forward\",buggy," CLEAN "\n",
                              builds[i].columns));
        const char *out = unwrapped(wrongrows("table a", 0));
        assert_int_equal(strstr(out, "aot_forward ran the driver's JIT") != NULL, builds[i].noted);
        assert_contains(out, "is one MIG slice");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        KIT_TEST(shares_the_guarded_column_until_it_differs),
        KIT_TEST(marks_other_settings_and_trial_counts),
        KIT_TEST(never_shows_what_did_not_run_as_zero),
        KIT_TEST(gives_the_reports_second_format),
        KIT_TEST(names_stay_text),
        KIT_TEST(groups_the_runs_that_agree),
        KIT_TEST(keeps_other_drivers_and_settings_out_of_a_group),
        KIT_TEST(says_when_aot_forward_had_no_machine_code),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
