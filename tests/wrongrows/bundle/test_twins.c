/*
 * The twins' form, their bundle and twins.sh. Stand-ins take the place of PyTorch here: twins.sh on
 * a GPU is the test of the twins themselves.
 */
#include "bundling.h"

#include "base/text.h"
#include "wrongrows/run/catalogue.h"

/* Users' own bugs, which the tree may hold too, need no twin and no report. */
#define CATALOGUE                                                                                  \
    "grep -lE 'family = \"(" FAMILIES ")\"' repros/*/main.c | cut -d/ -f2 | LC_ALL=C sort"
#define IN_SCRATCH "root=$PWD && cd \"$SCRATCH\" && PATH=$SCRATCH/bin:$PATH && "

static void stand_in(const char *name, const char *script)
{
    assert_status(shell("mkdir -p \"$SCRATCH/bin\""), 0);
    scratch_write(text_of("bin/%s", name), text_of("#!/bin/sh\n%s\n", script));
    assert_status(shell("chmod +x \"$SCRATCH/bin/%s\"", name), 0);
}

static struct ran bundle_twin(const char *arguments)
{
    return shell(IN_SCRATCH "WRONGROWS_HOME=$BUILD \"$WRONGROWS\" bundle --pytorch -o out %s",
                 arguments);
}

static void each_bug_has_a_twin_or_the_manual_says_why_not(void **state)
{
    (void)state;
    const struct ran without =
        shell(CATALOGUE
              " | while read -r bug; do [ -f \"repros/$bug/pytorch.py\" ] || echo \"$bug\"; done");
    const char *bugs = text_of("%s", without.out);
    assert_string_equal(
        shell("sed -n '/^| This bug has no twin/,/^$/s/^| \\([a-z-]*\\) |.*/\\1/p' docs/pytorch.md")
            .out,
        bugs);
}

static void each_twin_links_the_report_of_its_standalone_and_marks_its_fix(void **state)
{
    (void)state;
    const struct ran ran = shell(
        CATALOGUE " | while read -r bug; do twin=repros/$bug/pytorch.py;"
                  "  [ -f \"$twin\" ] || continue;"
                  "  link=$(grep -i 'public report' \"$twin\") &&"
                  "  grep -qxF \"// $link\" \"${twin%%/*}/standalone.cu\" &&"
                  "  grep -q BUG: \"$twin\" && grep -q FIX: \"$twin\" || echo \"$twin\"; done");
    assert_string_equal(ran.out, "");
}

static void the_bundle_is_the_twin_and_its_report_quotes_only_that(void **state)
{
    (void)state;
    stand_in("python3", "grep -q 'import torch' \"$1\" || exit 3\n"
                        "echo \"on device $CUDA_VISIBLE_DEVICES with '$2'\"; [ \"$2\" = --fixed ]");
    stand_in("nvidia-smi", "echo 590.1.2; echo 590.1.2");
    assert_status(shell("mkdir -p \"$SCRATCH/out/repro-sources\""), 0);
    scratch_write("out/repro-sources/kept", "kept");
    assert_status(shell("export CUDA_VISIBLE_DEVICES=5,7 WRONGROWS_HOME=$BUILD; " IN_SCRATCH
                        "\"$WRONGROWS\" bundle stale-address --pytorch --device 1 -o out"),
                  0);
    assert_status(shell("cmp \"$SCRATCH/out/repro.py\" repros/stale-address/pytorch.py"), 0);
    assert_string_equal(scratch_text("out/repro-sources/kept"), "kept");
    const char *report = report_text();
    assert_contains(report, " $ python3 repro.py\n on device 7 with ''\n (exited with 1)\n"
                            " $ python3 repro.py --fixed\n on device 7 with '--fixed'\n"
                            " (exited with 0)\n");
    assert_contains(report, "the input is rebound, and replays read the old tensor.");
    assert_contains(report, "- Driver: 590.1.2\n");
    assert_lacks(report, "nvcc");
    assert_lacks(report, "repro.cu");
    assert_lacks(report, "CPU model");
    assert_contains(bundle_twin("stale-address").err, "out/repro.py exists");
}

static void a_twin_that_cannot_run_here_is_written_with_no_result(void **state)
{
    (void)state;
    static const char *const pythons[][2] = {
        {"exit 127", "there is no python3"},
        {"echo 'skipped: no GPU' >&2; exit 77", "no GPU"},
        {"echo \"ModuleNotFoundError: No module named 'torch'\" >&2; exit 1", "no module 'torch'"}};
    for (size_t i = 0; i < LENGTH(pythons); i++) {
        stand_in("python3", pythons[i][0]);
        const struct ran insisted = bundle_twin("stale-address --backend gpu");
        assert_status(insisted, 2);
        assert_contains(insisted.err, pythons[i][1]);
        assert_string_equal(shell("ls \"$SCRATCH\"").out, "bin\n");

        assert_status(bundle_twin("stale-address"), 0);
        assert_contains(report_text(), "repro.py has NOT been run");
        assert_contains(report_text(), pythons[i][1]);
        assert_lacks(report_text(), "exited with");
        assert_status(shell("rm -r \"$SCRATCH/out\""), 0);
    }
}

static void a_twin_that_crashes_is_an_error(void **state)
{
    (void)state;
    static const char *const pythons[] = {"exit 2", "kill -KILL $$",
                                          "echo 'Traceback (most recent call last):'; exit 1"};
    for (size_t i = 0; i < LENGTH(pythons); i++) {
        stand_in("python3", pythons[i]);
        const struct ran ran = bundle_twin("stale-address --force");
        assert_status(ran, 2);
        assert_contains(ran.err, "the run for the report failed");
    }
}

static void bad_usage_creates_nothing(void **state)
{
    (void)state;
    static const char *const bad[][2] = {{"shared-constant", "has no PyTorch twin"},
                                         {"no-such", "no bug is named"},
                                         {"early-fork --set length=2", "no settings"},
                                         {"early-fork --standalone 1", "--standalone"},
                                         {"early-fork --backend model", "one GPU"},
                                         {"early-fork --device all", "one GPU"},
                                         {"-- true", "go with a bug"}};
    for (size_t i = 0; i < LENGTH(bad); i++) {
        const struct ran ran = bundle_twin(bad[i][0]);
        assert_status(ran, 2);
        assert_contains(ran.err, bad[i][1]);
    }
    assert_string_equal(shell("ls \"$SCRATCH\"").out, "");
}

/* The stand-in for python3 runs each "twin" as a shell script, which can call these. */
#define TWIN_PRELUDE                                                                               \
    "counts() { echo \"wrong in 0/3 direct calls and $1/30 replays\"; exit $(($1 > 0)); }\n"       \
    "alarm() { echo 'CSAN detected a possible data race'; exit 2; }\n"                             \
    "csan=$TORCH_CUDA_SANITIZER; case $* in *--fixed*) wrong=0 ;; *) wrong=29 ;; esac\n"

static void add_twin(const char *name, const char *script)
{
    assert_status(shell("mkdir -p \"$SCRATCH/repros/%s\"", name), 0);
    scratch_write(text_of("repros/%s/pytorch.py", name), text_of("%s%s\n", TWIN_PRELUDE, script));
}

static struct ran twins_sh(const char *arguments)
{
    stand_in("python3", "exec sh \"$@\"");
    stand_in("nvidia-smi", "echo 590.1.2");
    return shell(IN_SCRATCH "\"$root/tools/measure/twins.sh\" %s", arguments);
}

static void twins_sh_tells_a_result_from_a_crash(void **state)
{
    (void)state;
    add_twin("shows", "counts $wrong");
    add_twin("hides", "counts 0");
    add_twin("skips", "exit 77");
    add_twin("raises", "exit 1");
    add_twin("dies-late", "(counts 0); exit 139");
    add_twin("bad-fix", "counts 29");
    const struct ran good = twins_sh("logs shows hides skips");
    assert_status(good, 0);
    assert_contains(good.out, "| hides | 0+0 | 0+0 |\n| shows | 0+29 | 0+0 |\n"
                              "| skips | skipped | skipped |\n");
    static const char *const bad[][2] = {{"raises", "| crashed | crashed |"},
                                         {"dies-late", "| crashed | crashed |"},
                                         {"bad-fix", "| 0+29 | 0+29 |"}};
    for (size_t i = 0; i < LENGTH(bad); i++) {
        const struct ran ran = twins_sh(text_of("logs %s", bad[i][0]));
        assert_status(ran, 1);
        assert_contains(ran.out, bad[i][1]);
    }
    assert_status(twins_sh("logs no-such"), 2);
}

static void twins_sh_tells_a_silent_detector_from_a_crash(void **state)
{
    (void)state;
    add_twin("a", "counts $wrong");
    add_twin("b", "[ -z \"$csan\" ] || exit 2; counts $wrong");
    add_twin("c", "[ -z \"$csan\" ] || alarm; counts $wrong");
    add_twin("d", "[ -z \"$csan\" ] || [ $wrong = 0 ] || alarm; counts $wrong");
    add_twin("e", "[ -z \"$csan\" ] || [ $wrong = 0 ] || alarm; [ -z \"$csan\" ] || exit 2\n"
                  "counts $wrong");
    const struct ran ran = twins_sh("--audit false logs");
    assert_status(ran, 1);
    assert_contains(ran.out, "| a | 0+29 | 0+0 | silent | silent | crashed | crashed | crashed |");
    assert_contains(ran.out, "| b | 0+29 | 0+0 | crashed | crashed |");
    assert_contains(ran.out, "| c | 0+29 | 0+0 | both | both |");
    assert_contains(ran.out, "| d | 0+29 | 0+0 | reported | reported |");
    assert_contains(ran.out, "| e | 0+29 | 0+0 | alarm; the fix: crashed |");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_bug_has_a_twin_or_the_manual_says_why_not),
        cmocka_unit_test(each_twin_links_the_report_of_its_standalone_and_marks_its_fix),
        SCRATCH_TEST(the_bundle_is_the_twin_and_its_report_quotes_only_that),
        SCRATCH_TEST(a_twin_that_cannot_run_here_is_written_with_no_result),
        SCRATCH_TEST(a_twin_that_crashes_is_an_error),
        SCRATCH_TEST(bad_usage_creates_nothing),
        SCRATCH_TEST(twins_sh_tells_a_result_from_a_crash),
        SCRATCH_TEST(twins_sh_tells_a_silent_detector_from_a_crash),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
