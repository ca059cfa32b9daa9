/* What `make try` says of real steps. The tests share one copy of the tree, and run in order. */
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

static void make_exercise_hands_out_a_step_and_overwrites_nothing(void **state)
{
    (void)state;
    struct ran ran = shell(IN_TREE MAKE "exercise BUG=frozen-scalar");
    assert_status(ran, 0);
    assert_string_equal(ran.out, "Wrote my_frozen-scalar.cu.\n");
    ran = shell(IN_TREE MAKE "try BUG=frozen-scalar STEP=my_frozen-scalar.cu");
    assert_attempt(ran, "The attempt FAILED", "it has wrong rows");
    assert_status(
        shell(IN_TREE "echo my work >my_frozen-scalar.cu && " MAKE "exercise BUG=frozen-scalar"),
        2);
    assert_string_equal(shell(IN_TREE "cat my_frozen-scalar.cu").out, "my work\n");
    assert_contains(shell(IN_TREE MAKE "exercise BUG=nothing").err, "BUG= takes one of");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_one_try_left_unbuilt_is_an_error),
        cmocka_unit_test(the_fix_passes_and_is_saved_under_its_label),
        cmocka_unit_test(a_step_that_does_nothing_fails),
        cmocka_unit_test(a_step_that_avoids_the_graph_fails),
        cmocka_unit_test(a_step_that_only_shifts_the_timing_fails),
        cmocka_unit_test(a_step_that_the_model_cannot_compile_is_unproven),
        cmocka_unit_test(a_kernel_that_reads_pageable_memory_fails),
        cmocka_unit_test(tries_at_once_each_judge_their_own_step),
        cmocka_unit_test(try_names_what_it_cannot_find),
        cmocka_unit_test(make_exercise_hands_out_a_step_and_overwrites_nothing),
    };
    return cmocka_run_group_tests(tests, tree_create, scratch_remove);
}
