/* What make rebuilds. The tests share one copy of the tree, and run in order. */
#include "cmocka_prelude.h"

#include "shell.h"
#include "tree.h"

static void with_no_toolkit_make_run_uses_the_model_and_says_why(void **state)
{
    (void)state;
    assert_status(shell(IN_TREE "rm -r tests docs notebooks-as-text"), 0); /* make needs none */
    struct ran ran = shell(IN_TREE MAKE "run");
    assert_status(ran, 0);
    assert_contains(ran.out, "Using the CPU model: ");
    assert_contains(ran.out, "2 cases, 2 verified");
    assert_contains(ran.out, "wrongrows run --details");
    assert_string_equal(ran.err, "Building...\n");
    assert_status(shell(IN_TREE "build/wrongrows run --backend gpu"), 2);
    assert_status(shell(IN_TREE "build/wrongrows run --strict"), 2);
}

static void a_second_make_builds_nothing(void **state)
{
    (void)state;
    const struct ran ran = shell(IN_TREE MAKE "&& " MAKE "run");
    assert_status(ran, 0);
    assert_string_equal(ran.err, "");
}

static void a_changed_header_rebuilds_its_users_alone(void **state)
{
    (void)state;
    const struct ran ran = shell(
        IN_TREE "sed 's/BATCH = 4/BATCH = 3/' repros/frozen-scalar/step.h >h && "
                "mv h repros/frozen-scalar/step.h && " MAKE "&& " MAKE "run ARGS=frozen-scalar");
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
        cmocka_unit_test(with_no_toolkit_make_run_uses_the_model_and_says_why),
        cmocka_unit_test(a_second_make_builds_nothing),
        cmocka_unit_test(a_changed_header_rebuilds_its_users_alone),
        cmocka_unit_test(changed_flags_rebuild),
        cmocka_unit_test(a_typo_is_shown_by_every_make_until_it_is_mended),
        cmocka_unit_test(any_failure_to_build_is_an_error_of_that_bug_alone),
        cmocka_unit_test(a_main_that_defines_check_is_told_what_to_write),
        cmocka_unit_test(cuda_that_the_model_lacks_is_a_skip),
        cmocka_unit_test(a_bug_is_free_in_its_comments_names_and_libraries),
        cmocka_unit_test(a_removed_bug_is_gone_after_the_next_make),
    };
    return cmocka_run_group_tests(tests, tree_create, scratch_remove);
}
