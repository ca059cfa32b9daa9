/* Order as an engine has it: skipped launches, an allocator's polls, and programmatic stores. */
#include "cmocka_prelude.h"

#include "recordings.h"

#define GRAPH "graph 1 1 0;node 1 1 5 K1;"
#define TRACED(op, address)                                                                        \
    "launch " op " 1 1 0 1 looked;touch " op " 1 read " address " 64 1 64;seen " op                \
    " 1 whole plain;"
#define SKIPPED(op) "waited stream 1;launch " op " 1 1 0 1 passed;"
#define SIDE_WRITE(op) "op " op " 2 1 6 memset 1010 0 8 1 0;waited device 1;"

static void a_skipped_launch_is_judged_by_those_around_it(void **state)
{
    (void)state;
    assert_findings(GRAPH TRACED("1", "1000") SKIPPED("2") SIDE_WRITE("3") TRACED("4", "1000"),
                    "error unordered: a reads, memset writes; 8 bytes at 1010\n");
    assert_findings(GRAPH TRACED("1", "1000") TRACED("2", "1000") SKIPPED("3") SIDE_WRITE("4"),
                    "possible unordered: a reads, memset writes; 8 bytes at 1010\n");
}

static void a_node_whose_footprint_varies_is_not_judged(void **state)
{
    (void)state;
    assert_findings(GRAPH TRACED("1", "1000") TRACED("2", "1800") SKIPPED("3") SIDE_WRITE("4")
                        TRACED("5", "1000"),
                    "");
    assert_findings(GRAPH TRACED("1", "1000") SKIPPED("2") SIDE_WRITE("3"), "");
    assert_findings(GRAPH TRACED("1", "1000") TRACED("2", "1000") "node 1 1 5 K2;" SKIPPED("3")
                        SIDE_WRITE("4"),
                    "");
}

#define DIRECT(op, pointer) "op " op " 1 1 5 K1(" pointer ");"
#define READ_DIRECTLY(op, address)                                                                 \
    DIRECT(op, "0010000000ff0000")                                                                 \
    "touch " op " 0 read " address " 64 1 0;seen " op " 0 whole plain;"
#define SETTLED "waited device 1;"

static void a_skipped_direct_kernel_is_judged_by_those_with_its_pointers(void **state)
{
    (void)state;
    assert_findings(READ_DIRECTLY("1", "1000") READ_DIRECTLY("2", "1000")
                        SETTLED DIRECT("3", "0010000000ff0000") SIDE_WRITE("4"),
                    "possible unordered: a reads, memset writes; 8 bytes at 1010\n");
    assert_findings(READ_DIRECTLY("1", "1000") READ_DIRECTLY("2", "1000")
                        SETTLED DIRECT("3", "0020000000ff0000") SIDE_WRITE("4"),
                    "");
    assert_findings(READ_DIRECTLY("1", "1000") READ_DIRECTLY("2", "1800")
                        SETTLED DIRECT("3", "0010000000ff0000") SIDE_WRITE("4"),
                    "");
}

/*
 * A direct kernel is traced twice, skipped once and traced twice more. Each time it reads an input
 * at 2000 and writes at 1000.
 */
#define POINTER "0010000000000000"
#define WRITE_ALL(op, bytes) "op " op " 2 1 6 memset 1000 0 " bytes " 1 0;waited device 1;"
#define SKIPPED_CALL "op 3 1 1 5 kernel 1 1 1 1 1 1 1 full %s;"
#define TRACED_CALL                                                                                \
    "op %d 1 1 5 kernel 1 1 1 1 1 1 1 full %s;touch %d 0 read 2000 %d 1 0;"                        \
    "touch %d 0 write 1000 %d 1 0;seen %d 0 whole plain;" SETTLED
#define RACE "unordered: * writes, memset writes; *\n"

struct calls {
    const char *before, *skipped, *after; /* the arguments; with no `after`, the run ends */
    int input, output;                    /* in bytes */
};

static const char *traced_call(struct calls calls, int op, const char *arguments)
{
    return text_of(TRACED_CALL, op, arguments, op, calls.input, op, calls.output, op);
}

static const char *lines_of(struct calls calls)
{
    return text_of("%s%s" SKIPPED_CALL WRITE_ALL("4", "%d") "%s%s",
                   traced_call(calls, 1, calls.before), traced_call(calls, 2, calls.before),
                   calls.skipped, calls.output,
                   calls.after ? traced_call(calls, 5, calls.after) : "",
                   calls.after ? traced_call(calls, 6, calls.after) : "");
}

static void a_skipped_direct_kernel_is_certain_only_with_the_same_arguments(void **state)
{
    (void)state;
    const char *one = POINTER ",01000000", *two = POINTER ",02000000";
    assert_findings(lines_of((struct calls){one, one, one, 128, 4096}), "error " RACE);
    assert_findings(lines_of((struct calls){one, two, two, 128, 4096}), "error " RACE);
    assert_findings(lines_of((struct calls){one, two, one, 128, 4096}), "possible " RACE);
    assert_findings(lines_of((struct calls){one, one, two, 128, 4096}), "possible " RACE);
    assert_findings(lines_of((struct calls){one, one, NULL, 128, 4096}), "possible " RACE);
}

static void any_input_may_steer_a_skipped_direct_kernel(void **state)
{
    (void)state;
    const char *at = "@" POINTER;
    assert_findings(lines_of((struct calls){at, at, at, 128, 128}), "possible " RACE);
    assert_findings(lines_of((struct calls){at, at, at, 4, 4096}), "possible " RACE);
}

/* The node writes at 1000 in each traced launch. It also reads an input at 2000. */
#define USING(op, input, output)                                                                   \
    "launch " op " 1 1 0 1 looked;touch " op " 1 read 2000 " input " 1 0;touch " op                \
    " 1 write 1000 " output " 1 0;seen " op " 1 whole plain;"
#define AROUND_ONE_SKIPPED(input, output, between)                                                 \
    GRAPH USING("1", input, output) "op 2 1 1 0 " between ";" SKIPPED("3") SIDE_WRITE("4")         \
        USING("5", input, output)
#define NEW_INPUT "memset 2000 0 4 1 1"
#define OTHER_WORK "memset 2800 0 4 1 1"

static void data_that_changes_may_steer_a_skipped_launch(void **state)
{
    (void)state;
    assert_findings(AROUND_ONE_SKIPPED("64", "64", NEW_INPUT), "possible " RACE);
    assert_findings(AROUND_ONE_SKIPPED("64", "64", OTHER_WORK), "error " RACE);
    assert_findings("memory managed 2000 4096 0;" AROUND_ONE_SKIPPED("64", "64", OTHER_WORK),
                    "possible " RACE);
}

/* Graph 2 writes the input. Its only traced launch comes before all of graph 1's. */
#define AFTER_ANOTHER_GRAPH(between)                                                               \
    GRAPH "graph 2 1 0;node 2 1 6 K2;launch 1 1 1 0 2 looked;touch 1 1 write 2000 4 1 0;"          \
          "seen 1 1 whole plain;" USING("2", "4", "4096") between SKIPPED("4") SIDE_WRITE("5")     \
              USING("6", "4", "4096")

static void a_skipped_launch_of_another_graph_may_change_that_data(void **state)
{
    (void)state;
    assert_findings(AFTER_ANOTHER_GRAPH("launch 3 1 1 0 2 passed;"), "possible " RACE);
    assert_findings(AFTER_ANOTHER_GRAPH("op 3 1 1 0 " OTHER_WORK ";"), "error " RACE);
}

static void data_may_spare_some_rows_of_a_whole_tensor(void **state)
{
    (void)state;
    assert_findings(AROUND_ONE_SKIPPED("128", "4096", NEW_INPUT), "possible " RACE);
    assert_findings(AROUND_ONE_SKIPPED("128", "4096", OTHER_WORK), "error " RACE);
}

#define IN_PLACE(op)                                                                               \
    "launch " op " 1 1 0 1 looked;touch " op " 1 read 1000 4096 1 0;touch " op                     \
    " 1 write 1000 4096 1 0;seen " op " 1 whole plain;"

static void each_row_may_hold_its_own_switch(void **state)
{
    (void)state;
    assert_findings(GRAPH IN_PLACE("1") SKIPPED("2") SIDE_WRITE("3") IN_PLACE("4"),
                    "possible unordered: *\n");
    assert_findings(GRAPH IN_PLACE("1") SKIPPED("2") WRITE_ALL("3", "4096") IN_PLACE("4"),
                    "error unordered: *\n");
}

#define ON_ALL_ROWS(graph, input, output, between)                                                 \
    graph USING("1", input, output) "op 2 1 1 0 " between ";" SKIPPED("3") WRITE_ALL("4", output)  \
        USING("5", input, output)

static void only_a_few_words_can_turn_off_a_whole_tensor(void **state)
{
    (void)state;
    assert_findings(ON_ALL_ROWS(GRAPH, "65", "4096", NEW_INPUT), "error " RACE);
    assert_findings("tensor 1000 64 0 0;" ON_ALL_ROWS(GRAPH, "64", "64", NEW_INPUT), "error " RACE);
    assert_findings(ON_ALL_ROWS(GRAPH, "64", "4096", NEW_INPUT), "possible " RACE);
    assert_findings(ON_ALL_ROWS(GRAPH, "4", "4096", OTHER_WORK), "error " RACE);
}

/* One line has both of the kernel's inputs, since they have the same size. */
#define READING_TWO(op)                                                                            \
    "launch " op " 1 1 0 1 looked;touch " op " 1 read 1000 128 2 4096;seen " op " 1 whole plain;"
#define TWO_INPUTS(write)                                                                          \
    "tensor 1000 128 0 0;tensor 2000 128 0 0;" GRAPH READING_TWO("1") "op 2 1 1 0 " NEW_INPUT      \
                                                                      ";" SKIPPED("3")             \
                                                                          write READING_TWO("5")

static void two_tensors_in_one_line_are_judged_apart(void **state)
{
    (void)state;
    assert_findings(TWO_INPUTS(SIDE_WRITE("4")), "possible unordered: *\n");
    assert_findings(TWO_INPUTS(WRITE_ALL("4", "128")), "error unordered: *\n");
}

#define GIVEN(pointer) "graph 1 1 0;node 1 1 5 K1(" pointer ");"

static void a_table_of_pointers_may_choose_another_tensor(void **state)
{
    (void)state;
    assert_findings(ON_ALL_ROWS(GIVEN("0020000000ff0000"), "128", "4096", NEW_INPUT),
                    "possible " RACE);
    assert_findings(ON_ALL_ROWS(GIVEN(POINTER), "128", "4096", NEW_INPUT), "error " RACE);
}

/* Stream 1 reads two tensors. Only the first is held back until an event behind that read. */
#define TWO_TENSORS                                                                                \
    "tensor 1000 64 0 0;tensor 1200 64 0 0;op 1 1 1 5 K1;touch 1 0 read 1000 64 2 512;"            \
    "seen 1 0 whole plain;"
#define RELEASED "released 1000 0;record 1 1;released 1200 0;polled 1;reusable 1000;"

static void a_poll_orders_the_reuse_of_its_own_tensor_alone(void **state)
{
    (void)state;
    assert_findings(TWO_TENSORS RELEASED "tensor 1000 64 0 0;op 2 2 1 6 memset 1000 0 64 1 0;", "");
    assert_findings(TWO_TENSORS RELEASED "tensor 1200 64 0 0;op 2 2 1 6 memset 1200 0 64 1 0;",
                    "error unordered: a reads, memset writes; 64 bytes at 1200\n");
}

static void a_poll_of_another_stream_orders_nothing(void **state)
{
    (void)state;
    assert_findings(TWO_TENSORS "released 1000 0;record 1 4;polled 1;reusable 1000;"
                                "tensor 1000 64 0 0;op 2 2 1 6 memset 1000 0 64 1 0;",
                    "error unordered: a reads, memset writes; 64 bytes at 1000\n");
}

static void a_poll_orders_the_reuse_of_pinned_memory(void **state)
{
    (void)state;
#define UPLOAD "op 1 1 1 5 copy device 1000 0 pinned 9000 0 64 1;record 1 1;"
#define REUSE "changed 1 0;op 2 2 1 6 copy pinned 9000 0 device 2000 0 64 1;"
    assert_findings(UPLOAD "polled 1;" REUSE, "");
    assert_findings(UPLOAD REUSE "polled 1;",
                    "error unordered: copy reads, copy writes; 64 bytes at 9000\nerror host: *\n");
}

#define PRODUCER(access) "op 1 1 1 5 K1;touch 1 0 " access " 1000 16 1 16;seen 1 0 whole plain;"
#define DEPENDENT(access, early)                                                                   \
    "op 2 1 1 6 P2;touch 2 0 " access " 1008 16 1 16;" early "seen 2 0 whole plain;"
#define EARLY "touch 2 0 early-write 1008 16 1 16;"

static void a_store_before_the_wait_races_with_the_producer(void **state)
{
    (void)state;
    assert_findings(PRODUCER("read") DEPENDENT("write", EARLY),
                    "error early-store: b writes, a reads; 8 bytes at 1008\n");
    assert_findings(PRODUCER("write") DEPENDENT("atomic", EARLY),
                    "error early-store: b writes, a writes; 8 bytes at 1008\n");
    assert_findings(PRODUCER("atomic") DEPENDENT("write", EARLY),
                    "error early-store: b writes, a updates; 8 bytes at 1008\n");
}

static void a_store_after_the_wait_or_two_atomics_do_not(void **state)
{
    (void)state;
    assert_findings(PRODUCER("read") DEPENDENT("write", ""), "");
    assert_findings("op 1 1 1 0 memset 1000 0 64 1 0;op 2 1 1 5 K1;touch 2 0 atomic 1000 8 1 "
                    "8;seen 2 0 whole plain;"
                    "op 3 1 1 6 P2;touch 3 0 atomic 1000 8 1 8;touch 3 0 early-write 1000 8 1 "
                    "8;seen 3 0 whole plain;",
                    "");
    assert_findings(PRODUCER("read") "waited stream 1;" DEPENDENT("write", EARLY), "");
}

static void a_finding_names_the_callers_of_its_lines(void **state)
{
    (void)state;
    const struct analysis analysis =
        analysis_of("text 7 three.py:3;called 6 5;called 7 6;op 1 1 1 7 memset 1000 0 8 1 0;op 2 2 "
                    "1 5 memset 1000 0 8 1 1;");
    assert_int_equal(analysis.findings.count, 1);
    const struct participant *participants = analysis.findings.items->participants;
    assert_string_equal(join(participants[0].callers, " "), "two.py:2 one.py:1");
    assert_int_equal(participants[1].callers.count, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_skipped_launch_is_judged_by_those_around_it),
        cmocka_unit_test(a_skipped_direct_kernel_is_judged_by_those_with_its_pointers),
        cmocka_unit_test(a_skipped_direct_kernel_is_certain_only_with_the_same_arguments),
        cmocka_unit_test(any_input_may_steer_a_skipped_direct_kernel),
        cmocka_unit_test(a_skipped_launch_of_another_graph_may_change_that_data),
        cmocka_unit_test(a_node_whose_footprint_varies_is_not_judged),
        cmocka_unit_test(data_that_changes_may_steer_a_skipped_launch),
        cmocka_unit_test(data_may_spare_some_rows_of_a_whole_tensor),
        cmocka_unit_test(each_row_may_hold_its_own_switch),
        cmocka_unit_test(only_a_few_words_can_turn_off_a_whole_tensor),
        cmocka_unit_test(two_tensors_in_one_line_are_judged_apart),
        cmocka_unit_test(a_table_of_pointers_may_choose_another_tensor),
        cmocka_unit_test(a_poll_orders_the_reuse_of_its_own_tensor_alone),
        cmocka_unit_test(a_poll_of_another_stream_orders_nothing),
        cmocka_unit_test(a_poll_orders_the_reuse_of_pinned_memory),
        cmocka_unit_test(a_store_before_the_wait_races_with_the_producer),
        cmocka_unit_test(a_store_after_the_wait_or_two_atomics_do_not),
        cmocka_unit_test(a_finding_names_the_callers_of_its_lines),
    };
    return cmocka_run_group_tests(tests, NULL, free_arena);
}
