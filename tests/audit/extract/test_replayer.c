/* Bundles of the mock program, built and run against the mock driver. No GPU is involved. */
#include "extracting.h"

#include <stdio.h>

#define REPLAY(before, after) shell(MOCKED "cd out && " before " ./replay " after " | tr -s ' '")
#define STATUS(before, after) shell(MOCKED "cd out && " before " ./replay " after)

static const char *file_text(const char *name)
{
    return shell("cat \"$SCRATCH/out/%s\"", name).out;
}

/* Whether memory.bin has four words in a row that each repeat this byte. */
static int holds_run_of(const char *hexadecimal)
{
    return shell("od -An -v -tx1 \"$SCRATCH/out/memory.bin\" | tr -d '\\n' | grep -Eq '( %s){16}'",
                 hexadecimal)
               .status == 0;
}

static void a_race_is_wrong_in_every_replay_and_clean_with_the_edge(void **state)
{
    (void)state;
    const struct ran ran = bundle_mock("", ALIAS);
    assert_status(ran, 0);
    assert_contains(ran.out, "It reproduced");
    assert_string_equal(shell("cd \"$SCRATCH/out\" && ls -A | grep -v svg | xargs").out,
                        "kernels-1.cubin kernels-2.cubin memory.bin replay.c report.md\n");
    assert_lacks(file_text("replay.c"), "triple");

    /* Node 2 gives 0xc6c6c6c7 in order, and ~0x42424242 + 1 after node 3: all 1,024 bytes differ.
     */
    build_replay("");
    assert_contains(REPLAY("", "").out, "node 3, then node 2 0/3 30/30 30720 4: 0x");
    assert_contains(REPLAY("", "7").out, " 0/3 7/7 7168 ");
    assert_status(STATUS("", ""), 1);
    build_replay("-DFIXED");
    assert_contains(REPLAY("", "").out, "node 2, then node 3 0/3 0/30 0 none");
    assert_status(STATUS("", ""), 0);
}

static void it_holds_the_memory_just_before_the_nodes_and_no_more(void **state)
{
    (void)state;
    assert_status(bundle_mock("--graph 1 --skip 1", ALIAS), 0);
    assert_true(holds_run_of("bd")); /* what node 3 left in launch 1 */
    assert_true(holds_run_of("bc")); /* and in launch 2 */
    assert_status(bundle_mock("", ALIAS), 0);
    assert_true(holds_run_of("c6")); /* which node 1 made of 0x42 */
    assert_false(holds_run_of("bd"));
    assert_status(shell("grep -rl secret \"$SCRATCH/out\""), 1);
    assert_status(shell("grep -rl -e alice -e \"$SCRATCH\" -e \"$BUILD\" \"$SCRATCH/out\""), 1);
    assert_contains(file_text("report.md"),
                    "| reads | add | graph 1, node 2 | captured at serve.py:7 |");
    assert_contains(file_text("report.md"), "memory.bin is your data");
}

static void a_kernel_seen_in_part_brings_its_whole_allocations(void **state)
{
    (void)state;
    const char *graph = "triple:B:A add:C:B:part invert:B:A 1-2 1-3";
    const struct ran ran = bundle_mock("", graph);
    assert_status(ran, 2);
    assert_contains(ran.err, "the audit found no error");
    assert_contains(bundle_mock("--finding 1", graph).out, "It reproduced");
    assert_string_equal(shell("grep -ao 'secret .' \"$SCRATCH/out/memory.bin\" | xargs").out,
                        "secret B secret C\n");
    assert_contains(file_text("report.md"), "traced 1 kernel only partly");
}

static void a_race_that_changes_nothing_is_said_not_to_reproduce(void **state)
{
    (void)state;
    assert_status(bundle_mock("", "triple:B:A triple:B:A"), 0);
    assert_contains(file_text("report.md"), "It did NOT reproduce");
}

static void an_early_load_keeps_its_programmatic_edge(void **state)
{
    (void)state;
    assert_contains(bundle_mock("", "triple:B:A add:C:B 1~2").out, "It reproduced");
    assert_contains(file_text("replay.c"), "*/\n    {1, 2, false},\n#else");
    assert_contains(file_text("replay.c"), "*/\n    {1, 2, true},\n#endif");
}

static void one_node_is_held_against_itself_and_never_called_right(void **state)
{
    (void)state;
    assert_contains(bundle_mock("", "triple:B:A jitter:C:B:clash 1-2").out, "with 1 operation");
    assert_lacks(file_text("report.md"), "It reproduced");
    build_replay("");
    assert_status(STATUS("", ""), 1);
    assert_status(bundle_mock("", "triple:B:A add:C:B:clash 1-2"), 0);
    assert_contains(file_text("report.md"), "did NOT show different results");
    assert_contains(file_text("report.md"), "no result is known to be right\n    (exited with 77");
}

static void a_whole_launch_matches_unless_the_driver_changes_it(void **state)
{
    (void)state;
    const struct ran ran =
        bundle_mock("--graph 1",
                    "triple:B:A empty copy:C:B memset:D follow:E:G jitter:A:A 1-2 2-3 2-4 3-5 5-6");
    assert_status(ran, 0);
    assert_contains(ran.err, "node 5 of graph 1 (follow) follows pointers");
    assert_contains(ran.out, "It matched");
    assert_lacks(ran.out, "It reproduced");
    assert_contains(file_text("replay.c"),
                    "{1, 3, false},\n    {1, 4, false},\n    {3, 5, false},\n    {5, 6, false},");
    build_replay("");
    assert_status(STATUS("", ""), 0);
    /* All of B and E, and two rows of 256 bytes in each of C and D. */
    assert_contains(REPLAY("", "").out, "0/3 0/30 0 none\nThe right result changes 3072 bytes. "
                                        "Noise, which is not judged: 1024 bytes.");
    assert_contains(REPLAY("MOCK_DROP=triple", "").out, "graph 1 0/3 30/30 46080 4: ");
    assert_status(STATUS("MOCK_DROP=triple", ""), 1);
}

static void nothing_but_noise_is_no_result(void **state)
{
    (void)state;
    assert_status(bundle_mock("--graph 1", "jitter:B:A"), 0);
    assert_contains(file_text("report.md"), "skipped: all that the nodes change is noise");
    assert_contains(file_text("report.md"), "It did NOT match");
}

/* Asserts what a replay gets wrong in the program's bundle, and that the wait cures it. */
static void assert_race(const char *program, long bytes, const char *wrong, const char *right)
{
    char expected[256];
    const struct ran ran = bundle_mock("", program);
    assert_status(ran, 0);
    assert_contains(ran.out, "It reproduced");
    assert_lacks(file_text("report.md"), "may not be the program's");
    build_replay("");
    const char *table = REPLAY("", "1").out;
    snprintf(expected, sizeof expected, "two streams, with no wait 0/3 1/1 %ld 4: ", bytes);
    assert_contains(table, expected);
    snprintf(expected, sizeof expected, "word is 0x%s, and should be 0x%s.", wrong, right);
    assert_contains(table, expected);
    build_replay("-DFIXED");
    assert_contains(REPLAY("", "").out, "two streams, with the wait 0/3 0/30 0 none");
}

/* Each allocation starts full of its letter: A of 0x41, B of 0x42, and so on. */
static void direct_operations_race_in_two_streams(void **state)
{
    (void)state;
    assert_race("1=triple:B:A 2=add:C:B", 1024, "42424243", "c3c3c3c4");
    assert_status(shell("grep -rl -e alice -e secret \"$SCRATCH/out\""), 1);
    assert_contains(file_text("report.md"), "| reads | add | stream 2 | called at serve.py:7 |");
    assert_contains(file_text("report.md"), "before serve.py:7, stream 2 must wait for stream 1.");
    assert_race("1=add:C:B 2=triple:B:A", 1024, "c3c3c3c4", "42424243");
    assert_race("1=copy:B:A 2=memset:B", 512, "41414141", "00000007");
}

static void the_second_operation_keeps_the_inputs_that_it_had(void **state)
{
    (void)state;
    assert_race("1=add:C:B 2=invert:A:D 2=triple:B:A", 1024, "33333332", "42424243");
}

static void copies_of_pageable_memory_race_too(void **state)
{
    (void)state;
    assert_race("1=upload:B:A:9 2=add:C:B", 1024, "42424243", "0000000a");
    assert_race("1=triple:B:A 2=download:A:B", 1024, "42424242", "c3c3c3c3");
}

static void a_node_races_with_work_outside_its_launch(void **state)
{
    (void)state;
    assert_race("invert:B:D add:C:B 1-2 1=launch 2=triple:E:C", 1024, "c9c9c9c9", "33333334");
    assert_race("invert:A:D triple:B:A 1-2 2=add:C:B 1=launch", 1024, "33333332", "42424243");
    assert_race("add:B:B 1=launch 2=upload:C sync 1=launch 2=triple:C:B", 256, "c6c6c6c9",
                "c6c6c6cc");
}

static void a_constant_is_restored_and_can_be_raced_for(void **state)
{
    (void)state;
    assert_race("1=upload:H:A:2 1=scale:B:A 2=upload:H:A:3", 1024, "c3c3c3c3", "82828282");
    assert_race("1=upload:H:A:2 sync 1=scale:B:A 2=add:C:B", 1024, "42424243", "82828283");
    assert_contains(bundle_mock("--graph 1", "scale:B:A 1=upload:H:A:2 1=launch").out,
                    "It matched");
}

static void a_stale_index_reads_what_the_program_had_there(void **state)
{
    (void)state;
    /* Word 256 is where "secret A" begins, and the program's own gather never reads it. */
    assert_contains(bundle_mock("", "1=memset:A:A:256 sync 1=memset:A:A:0 2=gather:B:A").out,
                    "word is 0x72636574, and should be 0x00000001");
    assert_string_equal(shell("grep -ao 'secret .' \"$SCRATCH/out/memory.bin\" | xargs").out,
                        "secret A\n");
}

static void a_harmless_first_race_gives_way_to_a_later_one(void **state)
{
    (void)state;
    const struct ran ran =
        bundle_mock("", "1=triple:B:A sync 1=triple:B:A 2=add:C:B sync 1=triple:B:D 2=add:C:B");
    assert_contains(ran.err, "gave no wrong byte");
    assert_contains(ran.out, "word is 0xc3c3c3c4, and should be 0xcccccccd");
}

static void work_that_is_left_out_between_the_two_is_admitted(void **state)
{
    (void)state;
    assert_status(bundle_mock("", "1=triple:B:A 2=invert:B:D 2=add:C:B"), 0);
    assert_contains(file_text("report.md"), "the second operation reads 1024 bytes");
}

static void direct_kernels_race_within_and_by_an_early_load(void **state)
{
    (void)state;
    assert_contains(bundle_mock("", "1=triple:B:A 1=add:C:B:early").out, "node 2 starts early");
    assert_contains(file_text("report.md"), "It reproduced");
    assert_contains(bundle_mock("", "1=jitter:C:B:clash").out, "gave different results");
}

static void a_kernels_name_stays_text(void **state)
{
    (void)state;
    assert_contains(bundle_mock("", "'a\"?\?/*/\\|%s:B:A' invert:B:A").out, "It reproduced");
    build_replay("");
    assert_status(STATUS("", ""), 1);
}

static void a_replayer_that_cannot_run_says_so_and_counts_nothing(void **state)
{
    (void)state;
    static const struct {
        const char *before, *argument, *message;
        int status;
    } cases[] = {
        {"MOCK_NO_GPU=1", "", "skipped: no usable GPU", 77},
        {"MOCK_SM=80", "", "for the architecture SM90, and this GPU is SM80", 77},
        {"MOCK_TAKEN=99", "", "would not give the saved addresses", 77},
        {"truncate -s -1 memory.bin;", "", "memory.bin is cut short", 2},
        {": >memory.bin;", "", "memory.bin is cut short", 2},
        {"echo >>memory.bin;", "", "memory.bin has changed", 2},
        {"printf x | dd of=memory.bin bs=1 seek=999 conv=notrunc;", "", "memory.bin has changed",
         2},
        {"truncate -s 2 kernels-2.cubin;", "", "kernels-2.cubin is cut short", 2},
        {"rm kernels-1.cubin;", "", "cannot open kernels-1.cubin", 2},
        {"", "many", "the number of replays", 2},
    };
    assert_status(bundle_mock("", ALIAS), 0);
    build_replay("-DFIXED");
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const struct ran ran = shell(MOCKED "rm -rf copy; cp -R out copy; cd copy; %s ./replay %s",
                                     cases[i].before, cases[i].argument);
        assert_status(ran, cases[i].status);
        assert_contains(ran.out, cases[i].message);
        assert_lacks(ran.out, "0/30");
    }
    assert_contains(REPLAY("MOCK_TAKEN=3", "5").out, " 0/3 0/5 ");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_race_is_wrong_in_every_replay_and_clean_with_the_edge),
        cmocka_unit_test(it_holds_the_memory_just_before_the_nodes_and_no_more),
        cmocka_unit_test(a_kernel_seen_in_part_brings_its_whole_allocations),
        cmocka_unit_test(a_race_that_changes_nothing_is_said_not_to_reproduce),
        cmocka_unit_test(an_early_load_keeps_its_programmatic_edge),
        cmocka_unit_test(one_node_is_held_against_itself_and_never_called_right),
        cmocka_unit_test(a_whole_launch_matches_unless_the_driver_changes_it),
        cmocka_unit_test(nothing_but_noise_is_no_result),
        cmocka_unit_test(direct_operations_race_in_two_streams),
        cmocka_unit_test(the_second_operation_keeps_the_inputs_that_it_had),
        cmocka_unit_test(copies_of_pageable_memory_race_too),
        cmocka_unit_test(a_node_races_with_work_outside_its_launch),
        cmocka_unit_test(a_constant_is_restored_and_can_be_raced_for),
        cmocka_unit_test(a_stale_index_reads_what_the_program_had_there),
        cmocka_unit_test(a_harmless_first_race_gives_way_to_a_later_one),
        cmocka_unit_test(work_that_is_left_out_between_the_two_is_admitted),
        cmocka_unit_test(direct_kernels_race_within_and_by_an_early_load),
        cmocka_unit_test(a_kernels_name_stays_text),
        cmocka_unit_test(a_replayer_that_cannot_run_says_so_and_counts_nothing),
    };
    return cmocka_run_group_tests(tests, scratch_create, scratch_remove);
}
