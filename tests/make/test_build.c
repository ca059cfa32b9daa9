/* What make rebuilds, and what `make try` says of real steps. They share one copy of the tree. */
#include "cmocka_prelude.h"

#include "shell.h"
#include "tree.h"

/* Tries the step that a sed script makes of `step`. */
static struct ran try_edited(const char *bug, const char *step, const char *script)
{
    return shell(IN_TREE
                 "sed '%s' %s/%s/step.cu >'my step.cu' && touch -t 200001010000 'my step.cu'"
                 " && " MAKE "try BUG=%s STEP='my step.cu' ARGS='--label mine --csv a.csv'",
                 script, step, bug, bug);
}

static void assert_attempt(struct ran ran, const char *conclusion, const char *reason)
{
    assert_contains(ran.out, conclusion);
    assert_status(ran, 2); /* make's code for any failure */
    scratch_write("said", ran.out);
    assert_contains(shell("tr '\\n' ' ' <\"$SCRATCH/said\"").out, reason);
}

static void what_one_try_left_unbuilt_is_an_error(void **state)
{
    (void)state;
    assert_status(shell(IN_TREE "rm -r tests docs notebooks-as-text"),
                  0); /* nothing here may need them */
    assert_status(try_edited("frozen-scalar", "fixed", ""), 0);
    const struct ran ran = shell(IN_TREE "build/wrongrows run --backend model --strict");
    assert_status(ran, 2);
    assert_contains(ran.out, "2 cases, 2 in error");
    assert_contains(ran.out, "cache-onload-race: error: the program is not built");
}

static void with_no_toolkit_make_run_uses_the_model_and_says_why(void **state)
{
    (void)state;
    struct ran ran = shell(IN_TREE MAKE "run");
    assert_status(ran, 0);
    assert_contains(ran.out, "Using the CPU model: ");
    assert_contains(ran.out, "2 cases, 2 verified");
    assert_status(shell(IN_TREE "build/wrongrows run --backend gpu"), 2);
    assert_status(shell(IN_TREE "build/wrongrows run --strict"), 2);
}

static void a_second_make_builds_nothing(void **state)
{
    (void)state;
    const struct ran ran = shell(IN_TREE MAKE);
    assert_status(ran, 0);
    assert_string_equal(ran.err, "");
}

static void a_changed_header_rebuilds_its_users_alone(void **state)
{
    (void)state;
    const struct ran ran =
        shell(IN_TREE "sed 's/BATCH = 4/BATCH = 3/' repros/frozen-scalar/step.h >h && "
                      "mv h repros/frozen-scalar/step.h && " MAKE "run ARGS=frozen-scalar");
    assert_status(ran, 0);
    assert_contains(ran.out, "5: 0-2 "); /* a row for each request */
    assert_lacks(ran.err, "cache-onload-race");
}

static void changed_flags_rebuild(void **state)
{
    (void)state;
    const struct ran ran =
        shell(IN_TREE MAKE "CXXFLAGS=-no-such-flag build/obj/model/repros/frozen-scalar/step.o");
    assert_status(ran, 2);
    assert_contains(ran.err, "no-such-flag");
    assert_int_equal(tree_borrow_objects(TREE), 0);
    assert_status(shell(IN_TREE MAKE "run"), 0);
}

static void the_fix_passes_and_is_saved_under_its_label(void **state)
{
    (void)state;
    struct ran ran = try_edited("cache-onload-race", "fixed", "");
    assert_status(ran, 0);
    assert_contains(ran.out, "The attempt passed");
    ran = shell(IN_TREE "build/wrongrows table --by tree a.csv | tr -s ' '");
    assert_contains(ran.out, "buggy 33/33 corrupt\nmine, CPU model, attempt 0/33\n");
}

/* This follows a pass, and the file is older than that build: it must still be the one built. */
static void a_step_that_does_nothing_fails(void **state)
{
    (void)state;
    assert_attempt(try_edited("cache-onload-race", "fixed", "s/^    output.*/    (void)output;/"),
                   "The attempt FAILED", "it has wrong rows");
    assert_attempt(try_edited("cache-onload-race", "fixed", "/<<</d"), "The attempt FAILED",
                   "graph is empty");
}

static void a_step_that_avoids_the_graph_fails(void **state)
{
    (void)state;
    assert_attempt(
        try_edited("frozen-scalar", "repros", "s/graph_run(.*/decode(s, trial->stream);/"),
        "The attempt FAILED", "launched no graph");
    assert_attempt(
        try_edited("frozen-scalar", "repros", "s/graph_run(.*/& decode(s, trial->stream);/"),
        "The attempt FAILED", "outside the graph");
}

static void a_step_that_only_shifts_the_timing_fails(void **state)
{
    (void)state;
    assert_attempt(
        try_edited("cache-onload-race", "repros", "s/^    output/__nanosleep(900000); &/"),
        "The attempt FAILED", "it has wrong rows");
    assert_attempt(
        try_edited("cache-onload-race", "repros",
                   "s/^#include.*/&\\n#include <unistd.h>/; s/graph_run(/usleep(1000); &/"),
        "The attempt FAILED", "it has wrong rows");
}

static void a_step_that_the_model_cannot_compile_is_unproven(void **state)
{
    (void)state;
    assert_attempt(try_edited("cache-onload-race", "fixed", "s/^    output/asm(\"exit;\"); &/"),
                   "The attempt is unproven", "skipped on the CPU model");
}

static void a_kernel_that_reads_pageable_memory_fails(void **state)
{
    (void)state;
    assert_attempt(try_edited("frozen-scalar", "fixed", "/<<</s/s->device_length/\\&s->length/"),
                   "The attempt FAILED", "pageable host memory");
}

static void a_typo_is_shown_by_every_make_until_it_is_mended(void **state)
{
    (void)state;
    assert_status(shell(IN_TREE "cp fixed/frozen-scalar/step.cu good.cu && "
                                "echo mistyped >>fixed/frozen-scalar/step.cu"),
                  0);
    for (int time = 0; time < 2; time++) {
        const struct ran ran = shell(IN_TREE MAKE "run");
        assert_contains(ran.err, "mistyped");
        assert_contains(ran.out, "1 in error, 1 verified");
        assert_status(ran, 2);
    }
    assert_status(shell(IN_TREE MAKE), 2);
    assert_status(shell(IN_TREE MAKE "run ARGS=cache-onload-race"), 0);
    assert_contains(shell(IN_TREE "cp good.cu fixed/frozen-scalar/step.cu && " MAKE "run").out,
                    "2 verified");
    assert_string_equal(shell(IN_TREE MAKE).err, "");
}

/* Runs `make run` with the sed script applied to a file of frozen-scalar, and puts that back. */
static struct ran run_edited(const char *file, const char *script, const char *variables)
{
    return shell(IN_TREE "cp %s good && sed '%s' good >%s && " MAKE "run %s; status=$?; "
                         "cp good %s; exit $status",
                 file, script, file, variables, file);
}

static void any_failure_to_build_is_an_error_of_that_bug_alone(void **state)
{
    (void)state;
    static const char *const edits[][2] = {
        {"repros/frozen-scalar/main.c", "$a mistyped"},
        {"repros/frozen-scalar/step.h", "$a mistyped"},
        {"repros/frozen-scalar/step.cu", "s/graph_run(/void mistyped(); mistyped(); &/"},
    };
    for (size_t i = 0; i < sizeof edits / sizeof *edits; i++) {
        const struct ran ran = run_edited(edits[i][0], edits[i][1], "");
        assert_contains(ran.err, "mistyped");
        assert_contains(ran.out, "1 in error, 1 verified");
        assert_status(ran, 2);
    }
}

static void a_main_that_defines_check_is_told_what_to_write(void **state)
{
    (void)state;
    const struct ran ran = run_edited(
        "repros/frozen-scalar/main.c",
        "$a void check(struct state *s, struct trial *trial) { (void)s, (void)trial; }", "");
    assert_contains(ran.err, "must_equal() replaces expect_rows()");
    assert_contains(ran.out, "1 in error, 1 verified");
    assert_status(ran, 2);
}

static void cuda_that_the_model_lacks_is_a_skip(void **state)
{
    (void)state;
    static const char *const files[] = {"fixed/frozen-scalar/step.cu",
                                        "repros/frozen-scalar/main.c"};
    for (size_t i = 0; i < sizeof files / sizeof *files; i++) {
        const struct ran ran = run_edited(files[i], "1i #include <cublas_v2.h>", "");
        assert_contains(ran.out, "1 verified, 1 skipped");
        assert_contains(ran.out, files[i]);
        assert_status(ran, 0);
    }
}

static void a_bug_is_free_in_its_comments_names_and_libraries(void **state)
{
    (void)state;
    assert_status(shell(IN_TREE "echo 'int extra(void) { return 0; }' >extra.c && cc -c extra.c && "
                                "ar rc libextra.a extra.o"),
                  0);
    const struct ran ran =
        run_edited("repros/frozen-scalar/main.c",
                   "$a /* .platform_fault = true */ int allocate, split, join, same, die, wrap; "
                   "int extra(void); int calls(void) { return extra(); }",
                   "LDLIBS='-L. -lextra'");
    assert_contains(ran.out, "2 verified");
    assert_string_equal(shell(IN_TREE "cat build/src/ldlibs").out, "-L. -lextra\n");
    /* Whatever else the base layer defines must be as far out of users' way. */
    assert_string_equal(shell(IN_TREE
                              "nm -gj --defined-only build/obj/model/common/base/*.o | "
                              "grep -Ev '^(wrongrows_|csv_write_|result_|parse_number$|$)|:$'")
                            .out,
                        "");
}

static void tries_at_once_each_judge_their_own_step(void **state)
{
    (void)state;
    const struct ran ran = shell(
        IN_TREE "for n in 1 2; do for variant in repros fixed; do "
                "{ cat $variant/frozen-scalar/step.cu; echo \"// $n\"; } >$variant$n.cu; " MAKE
                "try BUG=frozen-scalar STEP=$variant$n.cu >$variant$n.out 2>&1 & done; done; wait; "
                "grep -oh '^The attempt [a-zA-Z]*' repros?.out fixed?.out");
    assert_string_equal(ran.out, "The attempt FAILED\nThe attempt FAILED\n"
                                 "The attempt passed\nThe attempt passed\n");
    assert_status(try_edited("frozen-scalar", "fixed", ""), 0);
    assert_status(shell(IN_TREE "grep /attempt/frozen-scalar.*--direct repros1.out | sh"), 1);
    assert_status(shell(IN_TREE "build/model/attempt/frozen-scalar"), 0);
    assert_status(shell(IN_TREE "build/wrongrows try frozen-scalar"), 0);

    assert_contains(try_edited("frozen-scalar", "fixed", "$a mistyped").err, "mistyped");
    assert_contains(shell(IN_TREE "build/wrongrows try frozen-scalar").err, "no attempt is built");
}

static void try_names_what_it_cannot_find(void **state)
{
    (void)state;
    struct ran ran = shell(IN_TREE MAKE "try BUG=nothing STEP=Makefile");
    assert_status(ran, 2);
    assert_contains(ran.err, "one of: cache-onload-race frozen-scalar");
    ran = shell(IN_TREE MAKE "try BUG=frozen-scalar STEP='$(touch ran) `touch ran`.cu'");
    assert_status(ran, 2);
    assert_contains(ran.err, "'$(touch ran) `touch ran`.cu' is not a file");
    assert_status(shell(IN_TREE "test -e ran"), 1);
}

static void a_removed_bug_is_gone_after_the_next_make(void **state)
{
    (void)state;
    const struct ran ran =
        shell(IN_TREE "rm -r repros/frozen-scalar fixed/frozen-scalar && " MAKE "run");
    assert_status(ran, 0);
    assert_contains(ran.out, "1 case, 1 verified");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_one_try_left_unbuilt_is_an_error),
        cmocka_unit_test(with_no_toolkit_make_run_uses_the_model_and_says_why),
        cmocka_unit_test(a_second_make_builds_nothing),
        cmocka_unit_test(a_changed_header_rebuilds_its_users_alone),
        cmocka_unit_test(changed_flags_rebuild),
        cmocka_unit_test(the_fix_passes_and_is_saved_under_its_label),
        cmocka_unit_test(a_step_that_does_nothing_fails),
        cmocka_unit_test(a_step_that_avoids_the_graph_fails),
        cmocka_unit_test(a_step_that_only_shifts_the_timing_fails),
        cmocka_unit_test(a_step_that_the_model_cannot_compile_is_unproven),
        cmocka_unit_test(a_kernel_that_reads_pageable_memory_fails),
        cmocka_unit_test(a_typo_is_shown_by_every_make_until_it_is_mended),
        cmocka_unit_test(any_failure_to_build_is_an_error_of_that_bug_alone),
        cmocka_unit_test(a_main_that_defines_check_is_told_what_to_write),
        cmocka_unit_test(cuda_that_the_model_lacks_is_a_skip),
        cmocka_unit_test(a_bug_is_free_in_its_comments_names_and_libraries),
        cmocka_unit_test(tries_at_once_each_judge_their_own_step),
        cmocka_unit_test(try_names_what_it_cannot_find),
        cmocka_unit_test(a_removed_bug_is_gone_after_the_next_make),
    };
    return cmocka_run_group_tests(tests, tree_create, scratch_remove);
}
