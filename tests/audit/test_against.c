/* --against, on programs that the model runs with and without their graphs. */
#include "cmocka_prelude.h"

#include <stdlib.h>

#include "audit/against/against.h"
#include "audit/recording/reader.h"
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

static const char *loop(const char *scene, const char *words)
{
    const char *command = text_of("tests/loops %s %s", scene, words);
    return verdict(hold_against(recorded(text_of("%s graph", command)), recorded(command)));
}

static const char unexplained[] = "the results differ, and no frozen value explains it";

static const struct {
    const char *name, *says;
} loops[] =
    {
        {"decay", "scale's third argument was 0.5 in the direct run and stayed 1 in the replays"},
        {"long-run", "shift's third argument was 1 in the direct run and stayed -1"},
        {"unrolled", "shift's third argument was 4 in the direct run and stayed 0"},
        {"in-a-struct", "the word at byte 24 of configured's first argument was 1"},
        {"in-a-pair", "the word at byte 0 of advance's third argument was 7 in the direct run and "
                      "stayed 8"},
        {"slices", "shift's second argument led to what an upload wrote in the direct run, and to "
                   "another part"},
        {"append", "a copy's addresses followed the step"},
        {"rebind",
         "shift's second argument led to what an upload wrote in the direct run, and to older"},
        {"kept", "shift's output lasted until it was read in the direct run, and a later replay"},
        {"always", "scale runs in every replay"},
        {"never", "scale ran ahead of a read-back in the direct run, and not in the replays"},
        {"growing-copy", "a copy's size was 8 in the direct run and stayed 4"},
        {"host-buffers", "a graph's upload took other data"},
        {"swapped", "shift's second argument led to what add wrote"},
},
  bugs[] = {
      {"frozen-scalar", "attend's third argument was"},
      {"frozen-grid", "add_update's grid was"},
      {"frozen-branch",
       "the direct run chose add_noise in some steps, and the replays always run keep_logits"},
      {"frozen-rng-offset", "draw_rows's second argument was 4 in the direct run and stayed 3"},
      {"stale-address", "project's second argument led to what an upload wrote"},
      {"ping-pong-swap", "sweep's second argument led to what sweep wrote"},
      {"cached-plan", "build_plan ran ahead of take_last"},
      {"dead-host-source", "a graph's upload took other data"},
      {"workspace-not-reset", "a memset ran ahead of accumulate"},
      {"output-overwritten", "differentiate's output lasted"},
};

static void ordinary_loops_are_named_and_their_fixes_are_not(void **state)
{
    (void)state;
    for (size_t i = 0; i < LENGTH(loops); i++) {
        assert_contains(loop(loops[i].name, ""), text_of("error: %s", loops[i].says));
        assert_string_equal(loop(loops[i].name, "fixed"), "");
        assert_string_equal(loop(loops[i].name, "fixed noisy"), unexplained);
    }
}

static const char *lesson(const char *variant, const char *bug)
{
    const char *program = text_of("model/%s/%s", variant, bug);
    return verdict(hold_against(recorded(text_of("%s --direct 3 --replays 7", program)),
                                recorded(text_of("%s --direct 10 --replays 0", program))));
}

static void the_catalogue_is_named_and_its_fixes_are_not(void **state)
{
    (void)state;
    for (size_t i = 0; i < LENGTH(bugs); i++) {
        assert_contains(lesson("repros", bugs[i].name), text_of("error: %s", bugs[i].says));
        assert_string_equal(lesson("fixed", bugs[i].name), "");
    }
    assert_contains(lesson("repros", "padding-in-reduction"),
                    "possible: find_scales's third argument was 24");
    assert_string_equal(lesson("fixed", "padding-in-reduction"), "");
}

static void correct_programs_have_no_error_however_results_differ(void **state)
{
    (void)state;
    static const char *const scenes[] = {"padded",   "tagged",  "tagged-early",
                                         "littered", "hoisted", "warmed-state"};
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
    assert_contains(loop("tagged", "noisy-at-once"), "[that read-back also differs in steps");
    assert_contains(loop("tagged-early", "noisy-at-once"), "[the results never agreed");
    assert_contains(loop("decay", "unseeded"), "[the two runs also upload different data]");
    assert_string_equal(loop("warmed-state", ""), unexplained);
}

static void the_wrong_recording_is_refused(void **state)
{
    (void)state;
    const struct recording *replayed = recorded("tests/loops decay graph"),
                           *direct = recorded("tests/loops decay");
    assert_contains(verdict(hold_against(direct, replayed)), "this run has no graph");
    assert_contains(verdict(hold_against(replayed, replayed)), "record it with graphs off");
    assert_contains(verdict(hold_against(replayed, recorded("tests/loops tagged"))),
                    "is it of the same program?");
    assert_contains(verdict(hold_against(replayed, recording_of_lines(""))),
                    "is it of the same program?");
    assert_contains(
        verdict(hold_against(replayed, recording_of_lines("process gpu p\nlost no room\n"))),
        "lost data: no room");
}

static void a_gap_in_the_direct_run_is_named(void **state)
{
    (void)state;
    const struct comparison comparison = hold_against(
        recorded("tests/loops decay graph"), recording_of_lines("process gpu p\nunseen a copy\n"));
    assert_contains(join(comparison.notes, "\n"), "not seen in the direct run: a copy");
}

/*
 * Recorded from PyTorch 2.11 on an H200, with the paths cut from the places. Each is eight steps of
 * a small network on a new input, with a read-back in each.
 *   temperature   multiplies the logits by a Python float, and its fix by a tensor
 *   rebind        points the input's variable at each batch; in BF16, so cuBLAS is seen in part
 * And on an H100, frozen-scalar's twin:
 *   length        compares with a Python int, which lies in a struct, and sums with a fenced kernel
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
    assert_string_equal(
        verdict(hold_against(from_pytorch("temperature"), from_pytorch("temperature-direct"))),
        "error: the word at byte 4 of vectorized_elementwise_kernel<Mul>'s second argument was "
        "1.25 in the direct run and stayed 1 in the replays");
    assert_contains(verdict(hold_against(from_pytorch("rebind"), from_pytorch("rebind-direct"))),
                    "error: nvjet_sm90_tst_64x8_64x16_4x2_h_bz_bias_TNT's first argument led to "
                    "what an upload");
    assert_contains(
        verdict(hold_against(from_pytorch("length"), from_pytorch("length-direct"))),
        "possible: the word at byte 8 of vectorized_elementwise_kernel<compare_scalar>'s "
        "second argument was 5 in the direct run and stayed 4");
}

/* One of its structs has a counter in its padding, which must not be blamed when results part. */
static void litter_in_pytorch_is_never_blamed(void **state)
{
    (void)state;
    const struct recording *replayed = from_pytorch("temperature-fixed"),
                           *direct = from_pytorch("temperature-fixed-direct");
    const struct process *process = replayed->processes.items[0];
    uint64_t parted = 0;
    assert_string_equal(verdict(hold_against(replayed, direct)), "");
    for (uint32_t op = (uint32_t)process->submissions.count - 1; op > 0; op--) {
        const struct task *task = process->submissions.items[op]->task;
        if (!task || task->kind != TASK_COPY || task->to_space == SPACE_DEVICE)
            continue;
        ((struct observed *)observed_of(process, (struct operation){op, 0}))->hash++;
        const struct comparison comparison = hold_against(replayed, direct);
        assert_int_equal(comparison.read_backs_differing, ++parted);
        assert_string_equal(verdict(comparison), unexplained);
    }
    assert_int_equal(parted, 8);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(ordinary_loops_are_named_and_their_fixes_are_not, free_arena),
        cmocka_unit_test_teardown(the_catalogue_is_named_and_its_fixes_are_not, free_arena),
        cmocka_unit_test_teardown(correct_programs_have_no_error_however_results_differ,
                                  free_arena),
        cmocka_unit_test_teardown(each_doubt_is_given, free_arena),
        cmocka_unit_test_teardown(the_wrong_recording_is_refused, free_arena),
        cmocka_unit_test_teardown(a_gap_in_the_direct_run_is_named, free_arena),
        cmocka_unit_test_teardown(pytorch_loops, free_arena),
        cmocka_unit_test_teardown(litter_in_pytorch_is_never_blamed, free_arena),
    };
    return cmocka_run_group_tests(tests, scratch_create, scratch_remove);
}
