/* --against, on programs that the model runs with and without their graphs. */
#include "cmocka_prelude.h"

#include <stdlib.h>

#include "audit/against/against.h"
#include "audit/recording/names.h"
#include "audit/recording/parts.h"
#include "audit/recording/reader.h"
#include "audit/report/report.h"
#include "random_loop.h"
#include "recordings.h"
#include "shell.h"

/* `command` is a path under the build folder, and its arguments. */
static const struct recording *recorded(const char *command)
{
    const struct ran ran =
        shell("rm -rf \"$SCRATCH/parts\"; mkdir \"$SCRATCH/parts\"; " AUDIT_VALUES
              "=1 " AUDIT_FOLDER "=\"$SCRATCH/parts\" \"$BUILD\"/%s",
              command);
    assert_in_range(ran.status, EXIT_CLEAN, EXIT_WRONG);
    struct capture capture;
    struct recording *recording = allocate(1, sizeof *recording);
    assert_null(recording_join(text_of("%s/parts", getenv("SCRATCH")), capture_begin(&capture)));
    const char *text = capture_end(&capture);
    assert_null(refusal_of(text, capture.size, recording));
    return recording;
}

/* A line for each finding and note. */
static const char *verdict(struct comparison comparison)
{
    struct strings lines = comparison.notes;
    for (size_t i = 0; i < comparison.findings.count; i++) {
        const struct frozen *frozen = &comparison.findings.items[i];
        APPEND(lines, frozen->finding.level == LEVEL_ERROR
                          ? text_of("error: %s", frozen->message)
                          : text_of("possible: %s [%s]", frozen->message, frozen->finding.doubt));
    }
    return comparison.refusal ? comparison.refusal : join(lines, "\n");
}

static struct comparison compared_loop(const char *scene, const char *words)
{
    const char *command = text_of("tests/loops %s %s", scene, words);
    return compare_with_eager(recorded(text_of("%s graph", command)), recorded(command));
}

static const char *loop(const char *scene, const char *words)
{
    return verdict(compared_loop(scene, words));
}

static const char unexplained[] = "the results differ, and no frozen value explains it";

/* A program, and its one error: the kind, and the first operation that it names. */
struct expected {
    const char *name;
    enum difference_kind kind;
    const char *operation;
};

static const struct expected loops[] = {
    {"decay", FROZEN_NUMBER, "scale"},       {"long-run", FROZEN_NUMBER, "shift"},
    {"unrolled", FROZEN_NUMBER, "shift"},    {"in-a-struct", FROZEN_MEMBER, "configured"},
    {"in-a-pair", FROZEN_NUMBER, "advance"}, {"slices", FROZEN_ADDRESS, "shift"},
    {"append", FROZEN_ADDRESS, "copy"},      {"rebind", FROZEN_ADDRESS, "shift"},
    {"kept", OVERWRITTEN_OUTPUT, "shift"},   {"always", EXTRA_OPERATION, "scale"},
    {"never", MISSING_OPERATION, "scale"},   {"growing-copy", FROZEN_NUMBER, "copy"},
    {"host-buffers", FROZEN_UPLOAD, "copy"}, {"swapped", FROZEN_ADDRESS, "shift"},
};

static const struct expected bugs[] = {
    {"frozen-scalar", FROZEN_NUMBER, "attend"},
    {"frozen-grid", FROZEN_GRID, "add_update"},
    {"frozen-branch", EXTRA_OPERATION, "keep_logits"},
    {"frozen-rng-offset", FROZEN_NUMBER, "draw_rows"},
    {"stale-address", FROZEN_ADDRESS, "project"},
    {"ping-pong-swap", FROZEN_ADDRESS, "sweep"},
    {"cached-plan", MISSING_OPERATION, "build_plan"},
    {"dead-host-source", FROZEN_UPLOAD, "copy"},
    {"workspace-not-reset", MISSING_OPERATION, "memset"},
    {"output-overwritten", OVERWRITTEN_OUTPUT, "differentiate"},
};

static void assert_only(struct comparison comparison, enum level level, struct expected expected)
{
    if (comparison.findings.count != 1)
        fail_msg("%s: not one finding, but: %s", expected.name, verdict(comparison));
    const struct frozen *frozen = &comparison.findings.items[0];
    if (frozen->finding.level != level || frozen->kind != expected.kind ||
        !same(short_name(frozen->finding.participants[0].name), expected.operation))
        fail_msg("%s: the wrong finding: %s", expected.name, verdict(comparison));
}

static void ordinary_loops_are_named_and_their_fixes_are_not(void **state)
{
    (void)state;
    for (size_t i = 0; i < LENGTH(loops); i++) {
        assert_only(compared_loop(loops[i].name, ""), LEVEL_ERROR, loops[i]);
        assert_string_equal(loop(loops[i].name, "fixed"), "");
        assert_string_equal(loop(loops[i].name, "fixed noisy"), unexplained);
    }
}

static const char *first_lesson(const char *scene)
{
    const struct recording *graphed = recorded(text_of("tests/loops %s graph", scene));
    const struct report report =
        report_of(graphed, recorded(text_of("tests/loops %s", scene)), (struct ignores){0});
    return report.findings.items[0].advice.lessons[0]->bug;
}

static void a_frozen_offset_needs_another_fix_than_a_new_tensor(void **state)
{
    (void)state;
    assert_string_equal(first_lesson("slices"), "frozen-scalar");
    assert_string_equal(first_lesson("append"), "frozen-scalar");
    assert_string_equal(first_lesson("rebind"), "stale-address");
}

static struct comparison lesson(const char *variant, const char *bug)
{
    const char *program = text_of("model/%s/%s", variant, bug);
    return compare_with_eager(recorded(text_of("%s --direct 3 --replays 7", program)),
                              recorded(text_of("%s --direct 10 --replays 0", program)));
}

static void the_catalogue_is_named_and_its_fixes_are_not(void **state)
{
    (void)state;
    for (size_t i = 0; i < LENGTH(bugs); i++) {
        assert_only(lesson("repros", bugs[i].name), LEVEL_ERROR, bugs[i]);
        assert_string_equal(verdict(lesson("fixed", bugs[i].name)), "");
    }
    assert_only(lesson("repros", "padding-in-reduction"), LEVEL_POSSIBLE,
                (struct expected){"padding-in-reduction", PADDED_SIZE, "find_scales"});
    assert_only(lesson("repros", "padded-scatter"), LEVEL_POSSIBLE,
                (struct expected){"padded-scatter", PADDING_STORE, "store_bf16"});
    assert_string_equal(verdict(lesson("fixed", "padding-in-reduction")), "");
}

static void correct_programs_have_no_error_however_results_differ(void **state)
{
    (void)state;
    static const char *const scenes[] = {"padded",        "tagged",  "tagged-early",
                                         "unused-member", "hoisted", "warmed-state"};
    static const char *const conditions[] = {"", "noisy", "noisy-at-once", "unseeded"};
    for (size_t i = 0; i < LENGTH(scenes); i++)
        for (size_t j = 0; j < LENGTH(conditions); j++)
            assert_lacks(loop(scenes[i], conditions[j]), "error");
}

static void each_doubt_is_given(void **state)
{
    (void)state;
    assert_contains(loop("padded", ""), "[the replays use larger sizes");
    assert_contains(loop("tagged", ""), "[what the host read back agreed");
    assert_contains(loop("tagged", "noisy"), "[earlier results agreed in spite of it");
    assert_contains(loop("tagged-early", "noisy-at-once"), "[the results never agreed");
    assert_contains(loop("decay", "unseeded"), "[the two runs also upload different data]");
    assert_string_equal(loop("warmed-state", ""), unexplained);

    /* The first step is operations 4 to 6, and nothing is frozen in it yet. */
    const struct recording *graphed = recorded("tests/loops decay graph");
    ((struct observed *)observed_of(graphed->processes.items[0], (struct operation){6, 0}))->hash++;
    const struct comparison comparison = compare_with_eager(graphed, recorded("tests/loops decay"));
    assert_int_equal(comparison.read_backs_differing, 8);
    assert_contains(verdict(comparison), "[that read-back also differs in steps");
}

static void the_wrong_recording_is_refused(void **state)
{
    (void)state;
    const struct recording *graphed = recorded("tests/loops decay graph"),
                           *eager = recorded("tests/loops decay");
    assert_contains(verdict(compare_with_eager(eager, graphed)), "this run has no graph");
    assert_contains(verdict(compare_with_eager(graphed, graphed)), "record it with graphs off");
    assert_contains(verdict(compare_with_eager(graphed, recorded("tests/loops tagged"))),
                    "is it of the same program?");
    assert_contains(verdict(compare_with_eager(graphed, recording_of_lines(""))),
                    "is it of the same program?");
    assert_contains(
        verdict(compare_with_eager(graphed, recording_of_lines("process gpu p\nlost no room\n"))),
        "lost data: no room");
}

static void a_gap_in_the_eager_run_is_named(void **state)
{
    (void)state;
    const struct comparison comparison = compare_with_eager(
        recorded("tests/loops decay graph"), recording_of_lines("process gpu p\nunseen a copy\n"));
    assert_contains(join(comparison.notes, "\n"), "not traced in the eager run: a copy");
}

/*
 * Recorded from PyTorch 2.11 on an H200, with the paths cut from the source locations. Each is
 * eight steps of a small network on a new input, with a read-back in each. temperature   multiplies
 * the logits by a Python float, and its fix by a tensor rebind        points the input's variable
 * at each batch; in BF16, so cuBLAS is partly traced And on an H100, frozen-scalar's twin: length
 * compares with a Python int, which lies in a struct, and sums with a fenced kernel
 */
static const struct recording *from_pytorch(const char *name)
{
    struct recording *recording = allocate(1, sizeof *recording);
    assert_null(recording_read(text_of("tests/audit/loops/%s.rec", name), recording));
    return recording;
}

static void pytorch_loops(void **state)
{
    (void)state;
    static const struct expected expected[] = {
        {"temperature", FROZEN_NUMBER, "vectorized_elementwise_kernel<Mul>"},
        {"rebind", FROZEN_ADDRESS, "nvjet_sm90_tst_64x8_64x16_4x2_h_bz_bias_TNT"},
        {"length", FROZEN_NUMBER, "vectorized_elementwise_kernel<compare_scalar>"}};
    static const char *const values[] = {"1.25 in the eager run, and replays still use 1",
                                         "older data",
                                         "5 in the eager run, and replays still use 4"};
    for (size_t i = 0; i < LENGTH(expected); i++) {
        const struct comparison comparison = compare_with_eager(
            from_pytorch(expected[i].name), from_pytorch(text_of("%s-direct", expected[i].name)));
        assert_only(comparison, LEVEL_ERROR, expected[i]);
        assert_contains(verdict(comparison), values[i]);
    }
}

/* One of its structs has a counter in its padding, which must not be reported when results differ.
 */
static void unused_bytes_in_pytorch_are_never_reported(void **state)
{
    (void)state;
    const struct recording *graphed = from_pytorch("temperature-fixed"),
                           *eager = from_pytorch("temperature-fixed-direct");
    const struct process *process = graphed->processes.items[0];
    uint64_t changed = 0;
    assert_string_equal(verdict(compare_with_eager(graphed, eager)), "");
    for (uint32_t op = (uint32_t)process->submissions.count - 1; op > 0; op--) {
        const struct task *task = process->submissions.items[op]->task;
        if (!task || task->kind != TASK_COPY || task->to_space == SPACE_DEVICE)
            continue;
        ((struct observed *)observed_of(process, (struct operation){op, 0}))->hash++;
        const struct comparison comparison = compare_with_eager(graphed, eager);
        assert_int_equal(comparison.read_backs_differing, ++changed);
        assert_string_equal(verdict(comparison), unexplained);
    }
    assert_int_equal(changed, 8);
}

enum { SEEDS = 25 };

static struct comparison compared(struct random_loop loop)
{
    return compare_with_eager(recording_of_lines(random_loop_lines(loop, true)),
                              recording_of_lines(random_loop_lines(loop, false)));
}

static void one_frozen_value_in_a_random_loop_is_the_only_finding(void **state)
{
    static const enum difference_kind kinds[] = {
        [LOOP_SCALAR] = FROZEN_NUMBER,      [LOOP_MEMBER] = FROZEN_NUMBER,
        [LOOP_GRID] = FROZEN_GRID,          [LOOP_INPUT] = FROZEN_ADDRESS,
        [LOOP_SKIPPED] = MISSING_OPERATION, [LOOP_SLOT] = PADDING_STORE};
    for (uint64_t seed = 1; seed <= SEEDS; seed++)
        for (enum loop_value value = 0; value < LOOP_VALUES; value++) {
            const struct random_loop loop = random_loop(seed, value);
            assert_only(compared(loop), LEVEL_ERROR,
                        (struct expected){text_of("seed %d, value %d", (int)seed, value),
                                          kinds[value], text_of("kernel%u", loop.target)});
            free_arena(state);
        }
}

static void its_correct_twin_is_silent_and_has_no_error_if_rounding_differs(void **state)
{
    for (uint64_t seed = 1; seed <= SEEDS; seed++)
        for (enum loop_value value = 0; value < LOOP_VALUES; value++) {
            struct random_loop loop = random_loop(seed, value);
            loop.fixed = true;
            const struct comparison exact = compared(loop);
            assert_int_equal(exact.read_backs, loop.steps);
            assert_string_equal(verdict(exact), "");

            loop.padded = true;
            loop.rounds_from = 1 + (uint32_t)(seed % loop.steps);
            const struct comparison rounded = compared(loop);
            assert_int_equal(rounded.read_backs_differing, loop.steps + 1 - loop.rounds_from);
            assert_in_range(rounded.findings.count, 0, 1);
            assert_lacks(verdict(rounded), "error");
            free_arena(state);
        }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(ordinary_loops_are_named_and_their_fixes_are_not, free_arena),
        cmocka_unit_test_teardown(a_frozen_offset_needs_another_fix_than_a_new_tensor, free_arena),
        cmocka_unit_test_teardown(the_catalogue_is_named_and_its_fixes_are_not, free_arena),
        cmocka_unit_test_teardown(correct_programs_have_no_error_however_results_differ,
                                  free_arena),
        cmocka_unit_test_teardown(each_doubt_is_given, free_arena),
        cmocka_unit_test_teardown(the_wrong_recording_is_refused, free_arena),
        cmocka_unit_test_teardown(a_gap_in_the_eager_run_is_named, free_arena),
        cmocka_unit_test(one_frozen_value_in_a_random_loop_is_the_only_finding),
        cmocka_unit_test(its_correct_twin_is_silent_and_has_no_error_if_rounding_differs),
        cmocka_unit_test_teardown(pytorch_loops, free_arena),
        cmocka_unit_test_teardown(unused_bytes_in_pytorch_are_never_reported, free_arena),
    };
    return cmocka_run_group_tests(tests, scratch_create, scratch_remove);
}
