/* Which launches the collectors trace, and what they take to be pending. */
#include "cmocka_prelude.h"

#include "audit/collect/recorder.h"
#include "audit/collect/tracing.h"
#include "audit/collect/work.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

static uint32_t main_stream, side_stream, graph, event;
static uint64_t launches;

static void set_node(uint64_t pointer, uint32_t scalar)
{
    struct task task = {.kind = TASK_KERNEL};
    audit_add_argument(&task, &pointer, sizeof pointer);
    audit_add_argument(&task, &scalar, sizeof scalar);
    audit_node(graph, 1, &task);
    free((char *)task.arguments);
}

static int new_program(void **state)
{
    (void)state;
    audit_settings = (struct audit_settings){.launches = 3};
    audit_waited(WAITED_DEVICE, 1);
    main_stream = audit_stream(1, STREAM_NON_BLOCKING);
    side_stream = audit_stream(1, STREAM_NON_BLOCKING);
    graph++, event++, launches = 0;
    set_node(0x7f0000000000, 0);
    return 0;
}

/* A letter for each launch: T if it was traced, and a dot if it was skipped. */
static const char *replay(int count)
{
    char *letters = allocate((size_t)count + 1, 1);
    for (int i = 0; i < count; i++) {
        const bool traced = audit_trace_graph(graph, launches++, main_stream);
        audit_launch(main_stream, 1, 0, graph, traced);
        letters[i] = traced ? 'T' : '.';
    }
    return letters;
}

static uint32_t copy_in(uint32_t stream)
{
    return audit_op(stream, 1, &(struct task){.kind = TASK_COPY, .location = 1000 + graph}, true);
}

static void order(uint32_t earlier, uint32_t later)
{
    audit_record(event, earlier);
    audit_wait(event, later);
}

static void the_options_choose_the_first_launches(void **state)
{
    (void)state;
    audit_settings = (struct audit_settings){.launches = 4, .skip = 2};
    assert_string_equal(replay(9), "..TTTT...");
}

static void a_heavy_graph_is_traced_twice_unless_the_user_chose(void **state)
{
    assert_string_equal(replay(1), "T");
    audit_spend(audit_last_op(), UINT64_C(3) << 30);
    audit_spend(audit_last_op(), UINT64_C(1) << 30);
    assert_string_equal(replay(4), "T...");

    new_program(state);
    audit_settings.launches_given = true;
    assert_string_equal(replay(1), "T");
    audit_spend(audit_last_op(), UINT64_C(4) << 30);
    assert_string_equal(replay(4), "TT..");
}

static void a_launch_whose_blocks_were_not_compared_is_traced_once_more(void **state)
{
    (void)state;
    assert_string_equal(replay(3), "TTT");
    audit_trace_again(audit_last_op());
    assert_string_equal(replay(3), "T..");
}

/* The letters of replay(), for direct launches from one line. */
static const char *launch_kernel(uint64_t kernel, uint32_t name, int count)
{
    char *letters = allocate((size_t)count + 1, 1);
    const struct task task = {.kind = TASK_KERNEL, .name = name, .location = 2000 + graph};
    for (int i = 0; i < count; i++) {
        const bool traced = audit_trace_kernel(kernel, task.location, main_stream, false);
        audit_op(main_stream, 1, &task, traced);
        audit_waited(WAITED_STREAM, main_stream);
        letters[i] = traced ? 'T' : '.';
    }
    return letters;
}

static void a_kernel_that_is_compiled_for_every_step_stops_being_new(void **state)
{
    enum { ATTENTION = 1, OTHER = 2 };
    audit_spend(0, UINT64_C(1) << 30); /* the allowance at the start */
    for (uint64_t step = 1; step <= 300; step++)
        assert_string_equal(launch_kernel(step, ATTENTION, 4),
                            step <= 64 || step == 128 || step == 256 ? "TTT." : "....");

    assert_string_equal(launch_kernel(1000, OTHER, 5), ".TTT.");
    assert_null(strchr(launch_kernel(300, ATTENTION, 252), 'T'));
    assert_string_equal(launch_kernel(300, ATTENTION, 4), "TTT.");

    new_program(state);
    for (uint32_t name = 1; name <= 100; name++)
        assert_string_equal(launch_kernel(name, name, 4), "TTT.");

    new_program(state);
    audit_settings.launches_given = true;
    for (uint64_t step = 1; step <= 100; step++)
        assert_string_equal(launch_kernel(step, ATTENTION, 4), "TTT.");
}

/* It changes the rule for the rest of the process, so it runs last. */
static void starting_the_profiler_traces_afresh(void **state)
{
    (void)state;
    audit_settings.skip = 100;
    assert_string_equal(replay(2), "..");
    for (int start = 0; start < 2; start++) {
        audit_trace_afresh();
        assert_string_equal(replay(5), "TTT..");
    }
}

static void an_update_is_traced_unless_it_brings_back_old_tasks(void **state)
{
    (void)state;
    assert_string_equal(replay(5), "TTT..");
    set_node(0x7f0000001000, 0);
    assert_string_equal(replay(5), "TTT..");
    set_node(0x7f0000000000, 0);
    assert_string_equal(replay(2), "..");
}

static void a_scalar_that_always_changes_hides_no_new_address(void **state)
{
    (void)state;
    int traced = 0;
    for (uint32_t step = 0; step < 1000; step++) {
        set_node(0x7f0000000000, step);
        traced += *replay(1) == 'T';
    }
    assert_int_equal(traced, 64 + 3); /* and the 128th, 256th and 512th */
    set_node(0x7f0000001000, 1000);
    assert_string_equal(replay(4), "TTT.");
}

static void a_launch_that_meets_new_work_is_traced(void **state)
{
    (void)state;
    replay(10);
    order(main_stream, side_stream);
    copy_in(side_stream);
    assert_string_equal(replay(5), "TTT..");
}

static void ordered_work_is_no_meeting(void **state)
{
    (void)state;
    replay(10);
    order(main_stream, side_stream);
    copy_in(side_stream);
    order(side_stream, main_stream);
    assert_string_equal(replay(2), "..");
    audit_waited(WAITED_STREAM, main_stream);
    copy_in(side_stream);
    audit_waited(WAITED_STREAM, side_stream);
    assert_string_equal(replay(2), "..");
}

static void launches_are_traced_after_a_skipped_one_met_new_work(void **state)
{
    (void)state;
    replay(10);
    copy_in(side_stream);
    order(side_stream, main_stream);
    assert_string_equal(replay(10), "TTTTTTTT..");
}

static void direct_kernels_are_traced_until_the_allowance_is_spent(void **state)
{
    (void)state;
    int traced = 0;
    for (int i = 0; i < 3000; i++)
        traced += audit_trace_kernel(1, 1, main_stream, false);
    assert_int_equal(traced, 2000);
    assert_true(audit_trace_kernel(1, 1, main_stream, true));
    for (int i = 0; i < 5; i++)
        assert_int_equal(audit_trace_kernel(1, 2, main_stream, false), i < 3);
    copy_in(side_stream);
    assert_true(audit_trace_kernel(1, 2, main_stream, false));
    audit_waited(WAITED_DEVICE, 1);
    assert_false(audit_trace_kernel(1, 1, main_stream, false));
    replay(1);
    assert_true(audit_trace_kernel(1, 1, main_stream, false));
}

static void a_copy_is_complete_once_the_host_waits_for_anything_after_it(void **state)
{
    (void)state;
    const uint32_t first = copy_in(side_stream);
    order(side_stream, main_stream);
    const uint32_t second = copy_in(side_stream);
    assert_false(audit_may_be_complete(side_stream, first));
    audit_waited(WAITED_STREAM, main_stream);
    assert_true(audit_may_be_complete(side_stream, first));
    assert_false(audit_may_be_complete(side_stream, second));
}

static void the_legacy_stream_covers_blocking_streams_alone(void **state)
{
    (void)state;
    const uint32_t legacy = audit_stream(1, STREAM_LEGACY),
                   blocking = audit_stream(1, STREAM_BLOCKING);
    const uint32_t covered = copy_in(blocking), apart = copy_in(side_stream);
    audit_waited(WAITED_STREAM, legacy);
    assert_true(audit_may_be_complete(blocking, covered));
    assert_false(audit_may_be_complete(side_stream, apart));
}

static void the_latest_of_many_streams_stay_pending(void **state)
{
    (void)state;
    for (int i = 0; i < 1000; i++) {
        const uint32_t stream = audit_stream(1, STREAM_NON_BLOCKING), op = copy_in(stream);
        assert_false(audit_may_be_complete(stream, op));
        assert_true(i == 0 || !audit_may_be_complete(stream - 1, op - 1));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(the_options_choose_the_first_launches, new_program),
        cmocka_unit_test_setup(an_update_is_traced_unless_it_brings_back_old_tasks, new_program),
        cmocka_unit_test_setup(a_scalar_that_always_changes_hides_no_new_address, new_program),
        cmocka_unit_test_setup(a_launch_that_meets_new_work_is_traced, new_program),
        cmocka_unit_test_setup(ordered_work_is_no_meeting, new_program),
        cmocka_unit_test_setup(launches_are_traced_after_a_skipped_one_met_new_work, new_program),
        cmocka_unit_test_setup(direct_kernels_are_traced_until_the_allowance_is_spent, new_program),
        cmocka_unit_test_setup(a_copy_is_complete_once_the_host_waits_for_anything_after_it,
                               new_program),
        cmocka_unit_test_setup(the_legacy_stream_covers_blocking_streams_alone, new_program),
        cmocka_unit_test_setup(the_latest_of_many_streams_stay_pending, new_program),
        cmocka_unit_test_setup(a_heavy_graph_is_traced_twice_unless_the_user_chose, new_program),
        cmocka_unit_test_setup(a_launch_whose_blocks_were_not_compared_is_traced_once_more,
                               new_program),
        cmocka_unit_test_setup(a_kernel_that_is_compiled_for_every_step_stops_being_new,
                               new_program),
        cmocka_unit_test_setup(starting_the_profiler_traces_afresh, new_program),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
