/* What a bundle does when it runs, what its report says, and how the command treats files. */
#include "bundling.h"

#include "base/text.h"
#include "system/files.h"
#include "wrongrows/bundle/bundle.h"
#include "wrongrows/results/results_reader.h"

#include <stdlib.h>

static void it_hands_out_the_standalone_and_quotes_its_run(void **state)
{
    (void)state;
    const struct ran ran = bundle(NO_NVCC, "frozen-scalar -o out");
    assert_status(ran, 0);
    assert_contains(ran.out, "With no nvcc here");
    assert_status(shell("sed s/repro.cu/standalone.cu/ \"$SCRATCH/out/repro.cu\" | "
                        "cmp - repros/frozen-scalar/standalone.cu"),
                  0);
    assert_contains(scratch_text("out/repro.cu"), "nvcc -O2 -arch=native repro.cu -o repro");
    assert_repro_fails_and_fix_passes();
    /* The graph is captured in trial 4, so trials 5 to 33 are wrong in all 4 rows. */
    assert_contains(report_text(), "116 wrong rows, in 0/3 direct calls and 29/30 replays");
    assert_contains(report_text(), "Every replay after the first ignores the tokens");
    assert_lacks(report_text(), "Symptom:");
    assert_lacks(report_text(), "growing sequence");
}

/*
 * With lengths of 3, row 8b + j wants packed row min(3b + j, 11). Rows from 8 to 11 are overwritten
 * before they are read, so every later row that wants one is wrong: 13-15 and 18-31, of which 18
 * and 24-26 are valid.
 */
static void with_settings_it_copies_the_sources_unchanged(void **state)
{
    (void)state;
    assert_status(bundle(NO_NVCC, "in-place-gather --set lengths=3,3,3,3 --set COLUMNS=64 -o out"),
                  0);
    assert_repro_fails_and_fix_passes();
    assert_contains(report_text(),
                    "hidden, aot_forward 3/3 30/30 132 + 429 1: 13 14 15 18 19 20 21 22 23 24 25 "
                    "26 27 28 29 30 31\n");
    assert_contains(report_text(), "row 13 (request 2, padding) holds packed row 3");
    assert_contains(report_text(), "| fixed/in-place-gather/step.cu | the same, with the fix |");
    assert_contains(scratch_text("out/repro.cu"), "code=compute_75");
    /* All is as in the kit, but for main() and the two headers that stand in for -I. */
    assert_string_equal(
        shell("(cd \"$SCRATCH/out/repro-sources\" && find * -type f) | sort | while read -r file; "
              "do cmp -s \"$file\" \"$SCRATCH/out/repro-sources/$file\" || echo \"$file\"; done")
            .out,
        "common/bundle_main.c\nfixed/in-place-gather/step.h\nrepros/in-place-gather/wrongrows.h\n");
    assert_string_equal(shell("cd \"$SCRATCH/out/repro-sources\" && echo repros/in-place-gather/* "
                              "| sed 's|[^ ]*/||g'")
                            .out,
                        "main.c step.cu step.h wrongrows.h\n");
}

static void a_bundle_of_sources_takes_the_number_of_replays(void **state)
{
    (void)state;
    assert_status(bundle(IDLE_NVCC, "side-stream-pool-alias --set batch=2 --set dtype=bf16 -o out"),
                  0);
    assert_status(shell("cd \"$SCRATCH\" && mv out/repro.cu out/renamed.cu && mv out moved && "
                        "\"$BUILD/toolkit/compile\" o \"$PWD/moved/renamed.cu\" -Wall -Wextra "
                        "-Wno-unknown-pragmas -Werror && "
                        "\"$BUILD/toolkit/compile\" --link program o"),
                  0);
    assert_contains(shell("\"$SCRATCH/program\" 10 | tr -s ' '").out,
                    "cudaMallocAsync 3/3 10/10 26 + 0 1: 0 1\n");
    assert_refuses_bad_arguments("\"$SCRATCH/program\"");
}

/* Only these of the kit's bugs are bundled as sources. One variant is enough to try main.c as C++.
 */
static void every_bug_that_has_a_setting_compiles_as_a_bundle(void **state)
{
    (void)state;
    const struct ran ran = shell(
        "cd \"$SCRATCH\" && for program in \"$BUILD\"/model/repros/*; do "
        "setting=$(\"$program\" --describe | sed -n "
        "'s/^setting,\\([^,]*\\),\\([^,\"]*\\),.*/\\1=\\2/p' | sed q); "
        "[ -n \"$setting\" ] || continue; bug=${program##*/}; echo \"$bug\"; "
        "NVCC=true WRONGROWS_HOME=$BUILD \"$WRONGROWS\" bundle \"$bug\" --set \"$setting\" "
        "--backend model -o \"$bug\" >said || exit; "
        "\"$BUILD/toolkit/compile\" o \"$PWD/$bug/repro.cu\" -O0 -w || [ $? = 3 ] || exit; done");
    assert_status(ran, 0);
    assert_contains(ran.out, "padded-scatter\n");
}

static void nvcc_builds_it_by_its_own_line_and_it_skips_with_no_gpu(void **state)
{
    (void)state;
    if (!have_nvcc())
        skip();
    static const char *const bundles[] = {"frozen-scalar", "in-place-gather --set columns=64"};
    for (size_t i = 0; i < sizeof bundles / sizeof *bundles; i++) {
        assert_status(bundle(IDLE_NVCC, text_of("%s --force -o out", bundles[i])), 0);
        const struct ran built =
            shell("cd \"$SCRATCH/out\" && \"$NVCC\" $NVCCFLAGS -Xcompiler "
                  "-Wall,-Wextra,-Wno-unknown-pragmas $(sed -n "
                  "'s/=native/=sm_90/; s/^[ /*]* nvcc \\([^&]*\\).*/\\1/p' repro.cu | sed q) 2>&1");
        assert_status(built, 0);
        assert_string_equal(built.out, "");
        const struct ran ran = shell("CUDA_VISIBLE_DEVICES= \"$SCRATCH/out/repro\" 2>&1");
        assert_status(ran, 77);
        assert_contains(ran.out, "skipped: no usable GPU");
    }
}

static void on_a_gpu_the_report_quotes_the_file_itself(void **state)
{
    (void)state;
    if (!have_gpu())
        skip();
    assert_status(bundle(REAL_NVCC, "padded-scatter --backend gpu --set batch=20 -o out"), 0);
    assert_repro_fails_and_fix_passes();
    assert_contains(report_text(), "compiled with nvcc, and run on the GPU");
    assert_lacks(report_text(), "CPU model");
}

static void the_report_says_that_the_model_is_no_gpu(void **state)
{
    (void)state;
    copy_kit("frozen-scalar");
    assert_status(bundle(IDLE_NVCC, "frozen-scalar --backend auto -o out"), 0);
    const char *report = scratch_text("out/report.md");
    assert_contains(report, "Symptom: the first replay is right.");
    assert_contains(report, "    nvcc -O2 -arch=native repro.cu -o repro && ./repro\n");
    assert_contains(report, "There was no GPU (");
    assert_contains(report, "not evidence about any GPU");
    assert_contains(report, "repro.cu was compiled with nvcc, but not run.");
    assert_contains(report, "from the same sources and settings");
    assert_contains(report, "CPU model, growing sequence: wrong valid rows in 0 of 3 direct calls "
                            "and 29 of 30 replays");
    assert_contains(report, "number 5, and its wrong rows: 0-3.");
    assert_contains(report, "with the fix: no wrong row in 33 trials.");
    assert_contains(report, "- GPU: none (CPU model)");
    assert_lacks(report, "vendor");
}

static void the_report_of_a_standalone_that_was_not_run_has_no_result(void **state)
{
    (void)state;
    assert_status(bundle(IDLE_NVCC, "side-stream-pool-alias -o out"), 0);
    assert_in_range(split(report_text(), '\n').count, 20, 60);
    assert_contains(report_text(), "no result yet");
    assert_lacks(report_text(), "wrong valid rows");
    assert_lacks(report_text(), "Settings");
}

static void a_platform_fault_is_written_for_the_vendor_and_not_called_compiled(void **state)
{
    (void)state;
    const struct ran ran = bundle(NO_NVCC, "exec-update-cluster -o out");
    assert_status(ran, 0);
    assert_contains(ran.out, "NOT");
    const char *report = report_text();
    assert_contains(report, "repro.cu has NOT been compiled");
    assert_contains(report, "For the vendor");
    assert_contains(report, "With -DFIXED it has the workaround");
    assert_lacks(report, "0 wrong");
}

static void a_second_standalone_can_be_chosen_and_names_its_driver(void **state)
{
    (void)state;
    assert_status(
        bundle(have_nvcc() ? REAL_NVCC : NO_NVCC, "exec-update-cluster --standalone 2 -o out"), 0);
    assert_contains(scratch_text("out/repro.cu"), "cudaGraphExecKernelNodeSetParams");
    assert_lacks(scratch_text("out/repro.cu"), "standalone");
    assert_contains(report_text(), "Seen on one driver only");
    const struct ran ran = bundle(NO_NVCC, "frozen-scalar --standalone 2 -o other");
    assert_status(ran, 2);
    assert_contains(ran.err, "frozen-scalar has no standalone-2.cu");
}

static void the_build_line_has_the_libraries(void **state)
{
    (void)state;
    copy_kit("frozen-scalar");
    scratch_write("kit/src/ldlibs", "-lcublas -pthread\n");
    scratch_write("nvcc", "#!/bin/sh\necho \"$*\" >>\"$SCRATCH/asked\"\n");
    assert_status(shell("chmod +x \"$SCRATCH/nvcc\""), 0);
    assert_status(bundle("./nvcc", "frozen-scalar -o out"), 0);
    static const char line[] =
        "-forward-unknown-to-host-compiler -DFIXED repro.cu -o fixed -lcublas -pthread && ./fixed";
    assert_contains(scratch_text("out/repro.cu"), line);
    assert_contains(report_text(), line);
    assert_contains(scratch_text("asked"), "/fixed -lcublas -pthread\n");
}

static void a_standalone_that_ends_in_an_error_is_an_error(void **state)
{
    (void)state;
    copy_kit("frozen-scalar");
    scratch_write("kit/src/repros/frozen-scalar/standalone.cu", "int main() { return 2; }\n");
    const struct ran ran = bundle(NO_NVCC, "frozen-scalar -o out");
    assert_status(ran, 2);
    assert_contains(ran.err, "./repro exited with 2");
    assert_lacks(report_text(), "FIXED");
}

static void an_error_in_the_report_names_no_host_user_or_home(void **state)
{
    (void)state;
    copy_kit("frozen-scalar");
    scratch_write("kit/model/fixed/frozen-scalar",
                  "#!/bin/sh\necho \"lost $HOME/x of $USER on $(uname -n) in $0\" >&2; exit 3\n");
    const struct ran ran = shell(
        "cd \"$SCRATCH\" && HOME=/home/some.one USER=someone NVCC=true WRONGROWS_HOME=$SCRATCH/kit "
        "\"$WRONGROWS\" bundle frozen-scalar -o out");
    assert_status(ran, 2);
    assert_contains(ran.err, "the run for the report failed");
    assert_contains(scratch_text("out/report.md"),
                    "lost \\~/x of USER on HOST in model/fixed/frozen-scalar");
}

static void it_overwrites_only_when_told_to(void **state)
{
    (void)state;
    assert_status(shell("mkdir \"$SCRATCH/out\""), 0);
    scratch_write("out/report.md", "my notes");
    const struct ran ran = bundle(IDLE_NVCC, "frozen-scalar -o out");
    assert_status(ran, 2);
    assert_contains(ran.err, "out/report.md exists");
    assert_string_equal(shell("cd \"$SCRATCH/out\" && ls && cat *").out, "report.md\nmy notes");
    assert_status(bundle(IDLE_NVCC, "frozen-scalar -o out --force"), 0);
    assert_contains(scratch_text("out/report.md"), "# frozen-scalar");
}

static void no_file_of_an_earlier_bundle_is_left(void **state)
{
    (void)state;
    assert_status(shell("mkdir -p \"$SCRATCH/out/repro-sources\" \"$SCRATCH/linked\" && "
                        "ln -s ../../linked \"$SCRATCH/out/repro-sources/link\""),
                  0);
    scratch_write("out/repro-sources/earlier.h", "");
    scratch_write("linked/kept", "kept");
    scratch_write("out/notes", "");
    const struct ran ran = bundle(IDLE_NVCC, "in-place-gather --set columns=64 -o out");
    assert_status(ran, 2);
    assert_contains(ran.err, "out/repro-sources exists");
    assert_status(bundle(IDLE_NVCC, "in-place-gather --set columns=64 -o out --force"), 0);
    assert_string_equal(shell("ls -A \"$SCRATCH/out/repro-sources\"").out,
                        "common\nfixed\nrepros\n");
    assert_string_equal(scratch_text("linked/kept"), "kept");
    assert_status(bundle(IDLE_NVCC, "frozen-scalar -o out --force"), 0);
    assert_string_equal(shell("LC_ALL=C ls -A \"$SCRATCH/out\"").out,
                        "notes\nreport.md\nrepro.cu\n");
}

static void bad_usage_creates_nothing(void **state)
{
    (void)state;
    static const char *const bad[][2] = {{"frozen-scalar", "-o DIR"},
                                         {"no-such -o out", "no bug is named"},
                                         {"frozen -o out", "no bug is named"},
                                         {"frozen-scalar --set x=1 -o out", "setting"},
                                         {"in-place-gather --set columns=1 -o out", "columns"},
                                         {"frozen-scalar -o /dev/null/out", "cannot write"}};
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++) {
        const struct ran ran = bundle(IDLE_NVCC, bad[i][0]);
        assert_status(ran, 2);
        assert_contains(ran.err, bad[i][1]);
    }
    assert_string_equal(shell("ls \"$SCRATCH\"").out, "");
}

static void it_works_from_a_moved_folder(void **state)
{
    (void)state;
    copy_kit("frozen-scalar");
    assert_status(
        shell("cd \"$SCRATCH\" && cp \"$WRONGROWS\" kit && mv kit 'a b' && "
              "ln -s 'a b/wrongrows' link && NVCC=true ./link bundle frozen-scalar -o 'c d/e' && "
              "grep -q 'BUG:' 'c d/e/repro-sources/repros/frozen-scalar/step.cu'"),
        0);
}

static void show_points_to_the_other_files_and_prints_the_twin(void **state)
{
    (void)state;
    copy_kit("frozen-scalar");
    assert_status(shell("rm -f \"$SCRATCH\"/kit/src/repros/frozen-scalar/pytorch.py"), 0);
    const char *show = "WRONGROWS_HOME=$SCRATCH/kit \"$WRONGROWS\" show frozen-scalar";
    assert_lacks(shell("%s", show).out, "standalone.cu");
    assert_lacks(shell("%s", show).out, "pytorch.py");
    const struct ran missing = shell("%s --pytorch", show);
    assert_status(missing, 2);
    assert_contains(missing.err, "frozen-scalar has no PyTorch twin");

    scratch_write("kit/src/repros/frozen-scalar/standalone.cu", "");
    scratch_write("kit/src/repros/frozen-scalar/pytorch.py", "if True:\n\tpass\n");
    assert_contains(shell("%s", show).out, "repros/frozen-scalar/standalone.cu");
    assert_contains(shell("%s", show).out, "repros/frozen-scalar/pytorch.py");
    assert_string_equal(shell("%s --pytorch", show).out, "if True:\n\tpass\n");
    assert_status(shell("%s --pytorch --fix", show), 2);
}

static void the_report_names_the_libcuda_but_not_the_card(void **state)
{
    (void)state;
    const char *build = getenv("BUILD");
    assert_int_equal(setenv("WRONGROWS_HOME", build ? build : "build", 1), 0);
    home_find("wrongrows");
    const struct results results = results_load("tests/wrongrows/fixtures/format-1.csv");
    for (size_t i = 0; i < results.count; i++) {
        results.items[i].uuid = "GPU-5ec2e7";
        results.items[i].pci = "00000000:3B:00.0";
        results.items[i].libcuda = "590.1.2";
    }
    const struct entry bug = {.name = "frozen-scalar", .kind = "bug", .summary = "", .race = ""};
    const char *report = bundle_report(&bug, &(struct bundle){.flags = "", .libraries = ""},
                                       (struct execution){results, NULL}, &(struct bundle_run){0});
    unsetenv("WRONGROWS_HOME");
    assert_contains(report, "libcuda: 590.1.2");
    assert_lacks(report, "5ec2e7");
    assert_lacks(report, "3B:00");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(it_hands_out_the_standalone_and_quotes_its_run),
        SCRATCH_TEST(with_settings_it_copies_the_sources_unchanged),
        SCRATCH_TEST(a_bundle_of_sources_takes_the_number_of_replays),
        SCRATCH_TEST(every_bug_that_has_a_setting_compiles_as_a_bundle),
        SCRATCH_TEST(nvcc_builds_it_by_its_own_line_and_it_skips_with_no_gpu),
        GPU_TEST(SHARED_GPU, on_a_gpu_the_report_quotes_the_file_itself, scratch_create,
                 scratch_remove),
        SCRATCH_TEST(the_report_says_that_the_model_is_no_gpu),
        SCRATCH_TEST(the_report_of_a_standalone_that_was_not_run_has_no_result),
        SCRATCH_TEST(a_platform_fault_is_written_for_the_vendor_and_not_called_compiled),
        SCRATCH_TEST(a_second_standalone_can_be_chosen_and_names_its_driver),
        SCRATCH_TEST(the_build_line_has_the_libraries),
        SCRATCH_TEST(a_standalone_that_ends_in_an_error_is_an_error),
        SCRATCH_TEST(an_error_in_the_report_names_no_host_user_or_home),
        SCRATCH_TEST(the_report_names_the_libcuda_but_not_the_card),
        SCRATCH_TEST(it_overwrites_only_when_told_to),
        SCRATCH_TEST(no_file_of_an_earlier_bundle_is_left),
        SCRATCH_TEST(bad_usage_creates_nothing),
        SCRATCH_TEST(it_works_from_a_moved_folder),
        SCRATCH_TEST(show_points_to_the_other_files_and_prints_the_twin),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
