/* `wrongrows run`: the table, the verdicts, the choice of backend and bad usage. */
#include "kit.h"

#include "base/text.h"

static void prints_the_reports_table(void **state)
{
    (void)state;
    kit_bug("gpu", "alpha", "wrong=replays");
    kit_bug("gpu", "beta", "wrong=padding");
    kit_bug("gpu", "gather", "wrong=all jit=1 family=in-place");
    const char *out = cells(wrongrows("run --details", 0));
    assert_contains(out, "Case | Unguarded, Test GPU (SM90) | Guarded\n");
    assert_contains(out, "\ngather\n"
                         " | logits, compile_forward | wrong valid rows in 33/33 trials | 0 wrong\n"
                         " | logits, aot_forward | 33/33 | 0 wrong\n"
                         " | hidden, compile_forward | 33/33 | 0 wrong\n"
                         " | hidden, aot_forward | 33/33 | 0 wrong\n"
                         "alpha\n | default | 30/33 | 0 wrong\n"
                         "beta\n | default | padding rows only | 0 wrong\n\n- No Inductor here");
    assert_contains(out, "\nalpha | 0/3 | 30/30 | 120 | 4: 13-15, 18 | verified\n");
    assert_contains(out, "\nbeta | 0/3 | 0/30 | 0 + 5 padding | 1: 13-15, 18 | verified\n");
    assert_contains(out, "Summary, Test GPU (SM90): 6 cases, 6 verified.\n");
    assert_contains(unwrapped(out), "33 clean trials rule out a failure rate above 8.7%");
    assert_lacks(out, "\033");
}

static void with_no_name_prints_one_table_its_meaning_and_what_is_next(void **state)
{
    (void)state;
    kit_bug("gpu", "alpha", "wrong=replays");
    kit_bug("gpu", "beta", "kind=platform wrong=all");
    kit_bug("gpu", "delta", "kind=platform");
    kit_bug("gpu", "gamma", "race=size");
    kit_bug("gpu", "gather", "wrong=all jit=1 family=in-place");
    const char *out = wrongrows("run --replays 7 --csv brief.csv", 0);
    assert_contains(cells(out), "Case | Unguarded, Test GPU (SM90) | Guarded\n");
    assert_contains(cells(out), "\n | hidden, aot_forward | 10/10 | 0 wrong\n"
                                "alpha | 7/10 | 0 wrong\n");
    assert_lacks(out, "in detail");
    assert_contains(out, "driver or compiler: beta (default).");
    assert_contains(out, "absent here: delta (default).");
    assert_contains(out, "gamma (default): the bug did not show");
    assert_contains(out, "wrong rows there are intended");
    assert_contains(out, " show gather --fix ");
    assert_lacks(out, "--explain");

    assert_lacks(wrongrows("run --replays 7 --details --csv full.csv", 0), "Next:");
    assert_string_equal(
        in_kit("sed 's/[0-9-]*T[0-9:]*Z//' brief.csv full.csv | sort | uniq -u").out, "");
    assert_contains(wrongrows("run alpha", 0), "in detail");
    assert_lacks(wrongrows("run --format json 2>&1 | cut -c-100", 0), "Next:");

    kit_program("gpu/fixed/alpha", "wrong=replays", "");
    out = wrongrows("run", 1);
    assert_contains(cells(out), "\nalpha | 30/33 | wrong valid rows in 30/33 trials\n");
    assert_contains(out, " run alpha --explain ");
}

static void the_short_table_folds_skips_but_never_errors(void **state)
{
    (void)state;
    kit_bug("gpu", "beta", "skip='too old'");
    kit_bug("gpu", "gamma", "skip='too small'");
    assert_contains(wrongrows("run", 2), "- beta: skipped: too old\n- gamma: skipped: too small\n");

    kit_bug("gpu", "alpha", "wrong=all");
    kit_bug("gpu", "delta", "error='no launch'");
    const char *out = wrongrows("run", 2);
    assert_contains(out, "- delta: error: no launch\n");
    assert_contains(out, "--details gives each reason");
    assert_lacks(out, "too old");
    assert_contains(wrongrows("run --details", 2), "- beta: skipped: too old\n");

    kit_bug("gpu", "gamma", "wrong=all");
    assert_contains(wrongrows("run", 2), "- beta: skipped: too old\n");
}

static void the_short_table_still_says_where_it_ran(void **state)
{
    (void)state;
    kit_bug("model", "alpha", "wrong=all");
    const char *out = wrongrows("run", 0);
    assert_contains(out, "not what a GPU does");
    assert_lacks(out, "schedule late");
    assert_contains(wrongrows("run --details", 0), "schedule late");
    assert_contains(wrongrows("run --schedule replays", 0), "schedule replays");
    assert_contains(wrongrows("run --label mine", 0), "label mine");

    kit_bug("gpu", "alpha", "wrong=all");
    out = wrongrows("run", 0);
    assert_contains(out, "- Test GPU (SM90): driver ");
    assert_lacks(out, "rule out");
    assert_contains(wrongrows("run --strict", 0), "rule out");
}

static void starts_each_program_once_with_jit_only_where_asked(void **state)
{
    (void)state;
    kit_bug("gpu", "alpha", "wrong=all");
    kit_bug("gpu", "gather", "wrong=all jit=1 family=in-place");
    assert_string_equal(
        in_kit("CUDA_FORCE_PTX_JIT=1 wrongrows run >/dev/null; sed 's/ --.*//' log").out,
        "gpu/repros/gather with JIT\ngpu/fixed/gather with JIT\ngpu/repros/gather\n"
        "gpu/fixed/gather\ngpu/repros/alpha\ngpu/fixed/alpha\n");
}

static void gives_each_verdict_and_its_exit_code(void **state)
{
    (void)state;
    static const struct {
        const char *buggy, *fixed, *verdict, *remark;
        int status, strict_status;
    } cases[] = {
        {"wrong=all", "", "verified", "1 verified", 0, 0},
        {"race=size", "", "inconclusive", "sized by --set size (now 8)", 0, 1},
        {"wrong=all", "wrong=replays", "FAILED", "with the fix 0/3 30/30", 1, 1},
        {"", "wrong=padding", "FAILED", "padding rows only", 1, 1},
        {"kind=platform wrong=all", "kind=platform", "affected", "1 affected", 0, 0},
        {"kind=platform race=size", "kind=platform", "absent", "It is a race", 0, 0},
        {"wrong=all", NULL, "reproduced", "no fix is written yet", 0, 0},
        {"wrong=all", "skip='too old'", "skipped", "fixed: skipped: too old", 0, 0},
        {"skip='too old'", "skip='too old'", "skipped", "alpha: skipped: too old", 2, 2},
        {"wrong=all", "error='no launch'", "error", "fixed: error: no launch", 2, 2},
        {"error='no launch'", "wrong=all", "FAILED", "buggy: error: no launch", 2, 2},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        in_kit("rm -rf 'the kit'");
        kit_program("gpu/repros/alpha", cases[i].buggy, "");
        if (cases[i].fixed)
            kit_program("gpu/fixed/alpha", cases[i].fixed, "");
        const char *out = wrongrows("run --details", cases[i].status);
        assert_contains(out, text_of("  %s\n", cases[i].verdict));
        assert_contains(unwrapped(out), cases[i].remark);
        if (!is_one_of(cases[i].verdict, "verified affected"))
            assert_lacks(out, "rule out");
        wrongrows("run --strict", cases[i].strict_status);
    }
}

static void falls_back_to_the_model_and_says_why(void **state)
{
    (void)state;
    kit_bug("model", "gather", "wrong=all jit=1");
    assert_contains(wrongrows("run", 0), "Using the CPU model: ");
    assert_refused("run --backend gpu", "--backend gpu needs a GPU: ");

    kit_bug("gpu", "gather", "jit=1 gpu= skip='the driver is too old'");
    const char *out = cells(wrongrows("run --details", 0));
    assert_contains(out, "Using the CPU model: the driver is too old.\n\n"
                         "Case | Unguarded, CPU model | Guarded\n");
    assert_contains(out, " | logits, compile_forward | - | -\n");
    assert_contains(out, "Summary, CPU model: 2 cases, 2 verified.");
    assert_lacks(out, "skipped");
    assert_lacks(out, "rule out");
    assert_string_equal(in_kit("grep -c ^gpu log").out, "1\n");
    assert_contains(wrongrows("run --strict 2>&1", 2),
                    "--strict needs a GPU: the driver is too old");
    assert_lacks(wrongrows("run --strict --backend model", 0), "Using");
}

static void colour_is_for_a_terminal_that_wants_it(void **state)
{
    (void)state;
    if (shell("script -qec true /dev/null").status != 0)
        skip();
    kit_bug("model", "alpha", "wrong=all");
#define ON_TERMINAL(variables) variables " script -qec '\"$WRONGROWS\" run alpha' /dev/null"
    assert_contains(in_kit(ON_TERMINAL("TERM=xterm NO_COLOR=")).out, "\033[32mverified\033[0m");
    assert_lacks(in_kit(ON_TERMINAL("TERM=xterm NO_COLOR=1")).out, "\033[32m");
    assert_lacks(in_kit("TERM=xterm NO_COLOR= wrongrows run").out, "\033");
}

static void a_seed_means_the_random_schedule_on_the_model(void **state)
{
    (void)state;
    kit_bug("model", "alpha", "wrong=all");
    kit_bug("gpu", "alpha", "wrong=all");
    assert_contains(wrongrows("run --seed 7", 0), "CPU model: schedule random seed=7");
    assert_lacks(in_kit("cat log").out, "gpu/");
}

static void keeps_devices_apart(void **state)
{
    (void)state;
    kit_bug("gpu", "alpha", "wrong=all gpus=2");
    kit_program("gpu/fixed/alpha", "", "case $* in *'--device 1'*) wrong=replays;; esac");
    const char *out = wrongrows("run alpha --device all --format markdown --csv all.csv", 1);
    const char *table = "| Case | Unguarded, Test GPU (SM90), device 0 | Unguarded, Test GPU "
                        "(SM90), device 1 | Guarded, Test GPU (SM90), device 0 | Guarded, Test GPU "
                        "(SM90), device 1 |\n|---|---|---|---|---|\n| **alpha** |  |  |  |  |\n"
                        "| default | wrong valid rows in 33/33 trials | 33/33 | 0 wrong | wrong "
                        "valid rows in 30/33 trials |\n\n";
    assert_contains(out, table);
    assert_contains(out, "2 GPUs: 2 cases, 1 FAILED, 1 verified");
    assert_contains(wrongrows("table all.csv --format markdown", 0), table);
}

static void a_bad_device_is_an_error_and_no_reason_for_the_model(void **state)
{
    (void)state;
    kit_bug("model", "alpha", "wrong=all");
    kit_bug("gpu", "alpha", "gpu= error='there is no device 5'");
    assert_string_equal(wrongrows("run --device 5 2>&1", 2),
                        "wrongrows: cannot use device 5: there is no device 5\n");
}

static void a_gpu_that_disappears_is_an_error(void **state)
{
    (void)state;
    kit_bug("gpu", "alpha", "wrong=all");
    kit_bug("gpu", "beta", "gpu= skip='no device'");
    assert_contains(wrongrows("run", 2), "- beta: error: no device");
}

static void chooses_by_name_and_family_and_routes_settings(void **state)
{
    (void)state;
    kit_bug("gpu", "alpha", "wrong=all family=transfer");
    kit_bug("gpu", "beta", "wrong=all family=transfer setting=depth");
    kit_bug("gpu", "gamma", "wrong=all");
    wrongrows("run transfer alpha --set DEPTH=4 --direct 0 --replays 7 --canary --dot a/b", 0);
    assert_string_equal(
        in_kit("test -d a/b && grep repros log").out,
        "gpu/repros/alpha --direct 0 --replays 7 --canary --dot a/b --device 0 --csv --progress\n"
        "gpu/repros/beta --direct 0 --replays 7 --set DEPTH=4 --canary --dot a/b --device 0 --csv "
        "--progress\n");
}

static void shows_instruments_explanations_and_warnings(void **state)
{
    (void)state;
    kit_bug("gpu", "alpha", "wrong=all canary='cannot watch' environment=CUDA_LAUNCH_BLOCKING=1");
    const char *out = wrongrows("run --explain --canary", 0);
    assert_contains(out, "Canary\n\n- alpha (default), both: cannot watch\n\n");
    assert_contains(out, "alpha (default), buggy, trial 1:\n  row 13 holds row 3\n");
    assert_contains(unwrapped(out), "Warning: run with CUDA_LAUNCH_BLOCKING=1");
    assert_contains(wrongrows("run --explain --format markdown", 0),
                    "\n\n    row 13 holds row 3\n    row 14 holds *poison*\n");
}

static void fits_long_names_notes_and_row_lists(void **state)
{
    (void)state;
    const char *card = "gpus=6 gpu='NVIDIA RTX PRO 6000 Blackwell Max-Q Workstation Edition MIG'";
    kit_bug("gpu", "a-name-of-22-character",
            text_of("%s jit=1 wrong=all rows=$(seq -s' ' 1 2 999)", card));
    kit_bug("gpu", "beta", text_of("%s skip=$(seq -s_ 200) only_case=$(seq -s' ' 50)", card));
    const char *out = wrongrows("run --details --device all --replays 100000000", 0);
    assert_contains(out, "device 5");
    assert_contains(out, "1: 1, 3, 5");
    assert_contains(out, "_200\n");
}

static void a_name_does_not_make_a_case_one_of_jit(void **state)
{
    (void)state;
    kit_bug("gpu", "alpha", "wrong=all only_case='x, aot_forward'");
    kit_bug("model", "alpha", "skip=because only_case='x, compile_forward'");
    assert_lacks(wrongrows("run --backend model", 2), "JIT");
    assert_contains(wrongrows("run --backend model", 2), "skipped: because");
    in_kit("rm -r 'the kit/model'");
    assert_lacks(wrongrows("run --csv saved.csv", 0), "JIT");
    assert_lacks(wrongrows("table --by tree saved.csv", 0), "aot/");
    assert_contains(wrongrows("table \"$FIXTURES/format-1.csv\"", 0), "the driver's JIT");
}

static void says_which_check_was_used_unless_it_is_exact(void **state)
{
    (void)state;
    kit_bug("gpu", "alpha", "wrong=all check='within 0.5'");
    kit_bug("gpu", "beta", "wrong=all");
    assert_contains(wrongrows("run --csv saved.csv", 0),
                    "alpha (default): the check is within 0.5");
    assert_contains(wrongrows("table saved.csv", 0), "the check is within 0.5");
    assert_lacks(wrongrows("run beta", 0), "the check");

    kit_bug("gpu", "beta", "wrong=all check='exact, on the host'");
    assert_lacks(wrongrows("run", 0), "on the host");
    assert_contains(wrongrows("run beta", 0), "the check is exact, on the host");
}

static void a_value_may_look_like_an_option_after_an_equals_sign(void **state)
{
    (void)state;
    kit_bug("gpu", "alpha", "wrong=all");
    wrongrows("run --csv=--explain --label -old --dot=--graphs", 0);
    assert_status(in_kit("grep -q -e -old ./--explain && grep -q -e ' --dot=--graphs ' log"), 0);
}

static void refuses_bad_usage_before_anything_runs(void **state)
{
    (void)state;
    static const char *const refusals[][2] = {
        {"run gamma", "no bug is named \"gamma\". The bugs are:\n  alpha, beta\n"},
        {"run ../fixed/alpha", "The families are:\n  frozen\n"},
        {"run --set width=3", "\"width\". Their settings are:\n  size, depth\n"},
        {"run alpha --set depth=3", "no chosen bug has the setting \"depth\""},
        {"run --set size", "KEY=VALUE"},
        {"run --set depth=0", "beta: depth=0 is not from 1 to 9999"},
        {"run --replays -1", "--replays takes a whole number from 0 to 100000000"},
        {"run --direct 99999999999999999999", "--direct takes a whole number"},
        {"run --direct 0 --replays 0", "no trials"},
        {"run --timeout nan", "--timeout takes seconds"},
        {"run --timeout 0", "--timeout takes seconds"},
        {"run --device first", "--device takes a whole number"},
        {"run --backend cpu", "--backend takes auto|gpu|model"},
        {"run --backend gpu --seed 1", "steer the CPU model"},
        {"run --strict --schedule late", "steer the CPU model"},
        {"run --schedule late --seed 1", "--seed belongs to --schedule random"},
        {"run --backend model --device 1", "chooses a GPU"},
        {"run --csv missing/file.csv", "cannot write missing/file.csv: No such file"},
        {"run --csv .", "cannot write .: Is a directory"},
        {"run --csv ''", "--csv needs FILE"},
        {"run --csv --explain", "--csv needs a value, but --explain follows it"},
        {"run --label --csv a.csv", "--label needs a value, but --csv follows it"},
        {"run --dot -h", "--dot needs a value, but -h follows it"},
        {"run --csv same --dot ./same", "--csv and --dot are both same"},
        {"sweep alpha size=1,2 --csv x.svg --plot ./x.svg", "--csv and --plot are both x.svg"},
        {"sweep --from x.svg size --plot x.svg", "--plot and --from are both x.svg"},
        {"run --csv", "--csv needs a value"},
        {"run --dot /dev/null/graphs", "cannot write in the folder /dev/null/graphs"},
        {"run --label $(seq -s, 100)", "--label takes at most 200"},
        {"run --fix", "run does not take --fix"},
        {"run -x", "run does not take -x"},
        {"walk", "The commands are: list, show, run"},
        {"", "Usage: wrongrows COMMAND"},
    };
    assert_refused("run", "run `make` first");
    kit_bug("gpu", "alpha", "wrong=all");
    kit_bug("gpu", "beta", "wrong=all setting=depth");
    for (size_t i = 0; i < LENGTH(refusals); i++)
        assert_refused(refusals[i][0], refusals[i][1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        KIT_TEST(prints_the_reports_table),
        KIT_TEST(with_no_name_prints_one_table_its_meaning_and_what_is_next),
        KIT_TEST(the_short_table_folds_skips_but_never_errors),
        KIT_TEST(the_short_table_still_says_where_it_ran),
        KIT_TEST(starts_each_program_once_with_jit_only_where_asked),
        KIT_TEST(gives_each_verdict_and_its_exit_code),
        KIT_TEST(falls_back_to_the_model_and_says_why),
        KIT_TEST(colour_is_for_a_terminal_that_wants_it),
        KIT_TEST(a_seed_means_the_random_schedule_on_the_model),
        KIT_TEST(keeps_devices_apart),
        KIT_TEST(a_bad_device_is_an_error_and_no_reason_for_the_model),
        KIT_TEST(a_gpu_that_disappears_is_an_error),
        KIT_TEST(chooses_by_name_and_family_and_routes_settings),
        KIT_TEST(shows_instruments_explanations_and_warnings),
        KIT_TEST(fits_long_names_notes_and_row_lists),
        KIT_TEST(a_name_does_not_make_a_case_one_of_jit),
        KIT_TEST(says_which_check_was_used_unless_it_is_exact),
        KIT_TEST(a_value_may_look_like_an_option_after_an_equals_sign),
        KIT_TEST(refuses_bad_usage_before_anything_runs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
