/* A long run through the recorder, the reader and the analysis: what survives a `gap`. */
#include "cmocka_prelude.h"

#include "audit/collect/recorder.h"
#include "audit/collect/work.h"
#include "base/text.h"
#include "recordings.h"
#include "shell.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { STEPS = 100000, RACING_STEP = 60000, SLOTS = 7 };
#define INPUT UINT64_C(0x7f0000000000)
#define SLOT(number) (INPUT + 0x1000 * (1 + (uint64_t)(number)))

static uint64_t live_sizes[SLOTS]; /* of the tensors that the server holds at the end */
static const char *part;

static uint32_t fill(uint32_t stream, uint32_t location, uint32_t value)
{
    const struct task task = {
        .kind = TASK_MEMSET, .location = location, .to = {INPUT, 64, 1, 64}, .value = value};
    return audit_op(stream, 1, &task, true);
}

/* A request's tensor lives for a random number of steps. That of slot 0 lives longest. */
static void turn_over_tensors(uint64_t *seed, uint32_t step, uint32_t location)
{
    const uint32_t slot = step % 25000 == 100 ? 0 : 1 + random_below(seed, SLOTS - 1);
    if (live_sizes[slot])
        audit_routine_line("released %" PRIx64 " %u", SLOT(slot), location);
    live_sizes[slot] = slot && random_below(seed, 2) ? 0 : 1 + step % 4096;
    if (live_sizes[slot])
        audit_routine_line("tensor %" PRIx64 " %" PRIu64 " 0 %u", SLOT(slot), live_sizes[slot],
                           location);
}

/* Each step fills the input, replays, and waits for a new event. One step also races. */
static int serve(void **state)
{
    if (scratch_create(state) || setenv(AUDIT_FOLDER, getenv("SCRATCH"), 1) || /* NOLINT */
        !audit_start("model"))
        return 1;
    audit_line("device 1 CPU model");
    const uint32_t compute = audit_stream(1, STREAM_NON_BLOCKING);
    const uint32_t side = audit_stream(1, STREAM_NON_BLOCKING);
    const uint32_t loop = audit_text("serve.c:10"), rare = audit_text("serve.c:20");
    audit_line("memory device %" PRIx64 " 65536 0", INPUT);
    audit_line("graph 1 1 0");
    audit_node(1, 1, &(struct task){.kind = TASK_EMPTY});
    uint64_t seed = 1;
    for (uint32_t step = 1; step <= STEPS; step++) {
        audit_routine_line("range step %u", step / 30000);
        turn_over_tensors(&seed, step, loop);
        fill(compute, loop, 1);
        if (step == RACING_STEP) {
            fill(side, rare, 2);
            audit_waited(WAITED_STREAM, side);
        }
        const uint32_t launch = audit_launch(compute, 1, loop, 1, false);
        audit_record(step, compute);
        audit_waited(WAITED_EVENT, step);
        audit_waited(WAITED_OP, launch);
    }
    audit_something_new();
    audit_flush();
    part = text_of("%s", shell("cat \"$SCRATCH\"/*.part").out);
    return 0;
}

/* Whole, it would have over 15 MB. Each of two stretches keeps three windows at most. */
static void the_recording_stays_small_and_counts_every_launch(void **state)
{
    (void)state;
    assert_in_range(strlen(part), 4 << 20, (6 << 20) + 4096);
    const struct recording *recording = recording_of_lines(part);
    assert_int_equal(recording->processes.items[0]->dropped.gaps, 2);
    assert_int_equal(recording->notes.count, 1);
    assert_int_equal(analyse(recording).coverage.launches, STEPS);
}

static void a_race_in_one_late_step_is_the_only_finding(void **state)
{
    (void)state;
    const struct analysis analysis = analyse(recording_of_lines(part));
    assert_int_equal(analysis.findings.count, 1);
    assert_contains(findings_as_text(&analysis), "unordered");
    assert_null(analysis.findings.items[0].doubt);
}

static void the_tensors_are_as_if_nothing_had_been_dropped(void **state)
{
    (void)state;
    const struct process *process = recording_of_lines(part)->processes.items[0];
    uint64_t sizes[SLOTS] = {0};
    for (size_t i = 0; i < process->tensor_facts.count; i++) {
        const struct tensor_fact fact = process->tensor_facts.items[i];
        uint64_t *size = &sizes[(fact.address - SLOT(0)) / 0x1000];
        assert_int_equal(*size == 0, fact.kind == FACT_TENSOR);
        *size = fact.size;
    }
    assert_memory_equal(sizes, live_sizes, sizeof sizes);
}

/* What the recorder has written since serve(), or since the last call of this. */
static const char *further_lines(void)
{
    static size_t seen;
    audit_flush();
    const char *all = shell("cat \"$SCRATCH\"/*.part").out;
    const char *further = text_of("%s", all + (seen ? seen : strlen(part)));
    seen = strlen(all);
    return further;
}

/* Every step drops a temporary, and then issues many fills of it. So the gap ends between two. */
static void a_temporary_that_was_just_dropped_is_not_dead_after_a_gap(void **state)
{
    (void)state;
    const struct task task = {.kind = TASK_MEMSET, .to = {SLOT(SLOTS), 64, 1, 64}};
    for (uint32_t step = 0; step < 1000; step++) {
        audit_routine_line("tensor %" PRIx64 " 64 0 1", SLOT(SLOTS));
        audit_routine_line("released %" PRIx64 " 1", SLOT(SLOTS));
        for (int i = 0; i < 101; i++)
            audit_op(1, 1, &task, true);
        if (step == 400) /* in the dropped part, another is made for good */
            audit_routine_line("tensor %" PRIx64 " 64 0 1", SLOT(SLOTS + 1));
    }
    audit_something_new();
    const char *lines = further_lines();
    assert_contains(lines, "\ngap ");
    assert_lacks(findings_as_text((struct analysis[]){
                     analyse(recording_of_lines(text_of("%s%s", part, lines)))}),
                 "dead");
}

static void a_program_that_only_waits_does_not_fill_its_memory(void **state)
{
    (void)state;
    for (uint32_t step = 0; step < 40000; step++)
        fill(1, 1, 1);
    further_lines();
    for (uint32_t step = 0; step < 400000; step++) /* 16 bytes each */
        audit_waited(WAITED_STREAM, 1);
    assert_true(strlen(further_lines()) > 4 << 20);
}

#define START                                                                                      \
    "process model a\ndevice 1 d\nstream 1 1 non-blocking\nstream 2 1 non-blocking\n"              \
    "op 1 1 1 0 memset 1000 64 64 1 1\nrecord 1 1\n"

static void lines_after_a_gap_find_their_operations_and_events(void **state)
{
    (void)state;
    const struct process *process =
        recording_of_lines(START "gap 50 0 0\ndata 50 0 ab\nhost 7 0 read 0\n"
                                 "op 51 2 1 0 copy device 1000 8 pinned 2000 8 8 1\n"
                                 "gap 90 0 0\ndata 51 0 cd\nrecord 700 2\nwait 700 1\nwait 1 2\n")
            ->processes.items[0];
    assert_int_equal(process->submissions.count, 5);
    assert_int_equal(observed_of(process, (struct operation){3, 0})->hash, 0xcd);
    assert_int_equal(process->host_accesses.count, 0);
    assert_int_equal(process->event_count, 2);

    static const char *const wrong[] = {"gap 1 0 0\n", "gap 5 3 2\n", "gap 5 0 0\ndata 6 0 ab\n",
                                        "gap 5 0 0\nop 3 1 1 0 empty\n"};
    for (size_t i = 0; i < LENGTH(wrong); i++) {
        const char *sealed = sealed_lines(text_of(START "%s", wrong[i]));
        assert_non_null(refusal_of(sealed, strlen(sealed), &(struct recording){0}));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_recording_stays_small_and_counts_every_launch),
        cmocka_unit_test(a_race_in_one_late_step_is_the_only_finding),
        cmocka_unit_test(the_tensors_are_as_if_nothing_had_been_dropped),
        cmocka_unit_test(a_temporary_that_was_just_dropped_is_not_dead_after_a_gap),
        cmocka_unit_test(a_program_that_only_waits_does_not_fill_its_memory),
        cmocka_unit_test(lines_after_a_gap_find_their_operations_and_events),
    };
    return cmocka_run_group_tests(tests, serve, scratch_remove);
}
