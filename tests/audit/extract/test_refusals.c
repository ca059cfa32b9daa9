/* What `bundle -- COMMAND` will not do, and that it then leaves nothing behind. */
#include "extracting.h"

#define BUNDLE "\"$WRONGROWS\" bundle "

static void assert_refused(struct ran ran, const char *reason)
{
    assert_status(ran, 2);
    assert_contains(ran.err, reason);
    assert_status(shell("test -e \"$SCRATCH/out\""), 1);
}

static void what_cannot_be_saved_is_refused_by_name(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"--graph 1", "add:B:A host", "node 2 of graph 1 is a host function"},
        {"", "host add:B:A invert:B:A 1-2", "which leads up to the finding, is a host function"},
        {"--graph 1", "ncclDevKernel_AllReduce:B:A", "a collective, ncclDevKernel_AllReduce"},
        {"--graph 1", "add:B:H", "node 1 of graph 1 (add) uses module state"},
        {"", "1=upload:H 2=add:B:H", "add uses module state: a __device__ variable"},
        {"--graph 1", "empty", "touches no memory"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const struct ran ran = bundle_mock(cases[i][0], cases[i][1]);
        assert_contains(ran.err, "wrongrows audit --record FILE");
        assert_refused(ran, cases[i][2]);
    }
}

/* The command only leaves these lines, as its part of a recording. */
static struct ran bundle_lines(const char *lines)
{
    require_mocks();
    scratch_write("lines", lines);
    return shell(MOCKED "rm -rf out; " BUNDLE "-o out/deep -- sh -c 'printf \"process gpu p\\n"
                        "device 1 GPU\\nstream 1 1 non-blocking\\nstream 2 1 non-blocking\\n\" | "
                        "cat - lines >\"$WRONGROWS_AUDIT/1.part\"'");
}

#define RACE(size)                                                                                 \
    "node 1 2 0 memset 10000 8 " size " 1 1\nnode 1 3 0 memset 10000 8 8 1 2\nedge 1 1 2 full\n"   \
    "launch 1 1 1 0 1 looked\n"

static void findings_that_cannot_be_extracted_are_refused(void **state)
{
    (void)state;
    assert_refused(bundle_lines("op 1 1 1 0 memset 1000 8 8 1 1\nop 2 2 1 0 memset 1000 8 8 1 2\n"),
                   "memset comes from a call that cannot be saved");
    assert_refused(
        bundle_lines("text 1 a conditional node\ngraph 1 3 0\nnode 1 1 0 opaque 1\n" RACE("8")),
        "is a conditional node");
    assert_refused(bundle_lines("graph 1 3 0\nnode 1 1 0 alloc 10000 8\n" RACE("8")),
                   "is a node that allocates or frees");
    assert_refused(bundle_lines("graph 1 3 0\nnode 1 1 0 empty\n" RACE("3221225472")),
                   "it would hold 3.0 GiB, and the limit is 2 GiB");
    assert_refused(bundle_lines("graph 1 3 0\nnode 1 1 0 empty\n" RACE("8")),
                   "did not get to the finding as it did the first time");
    assert_refused(bundle_lines("lost the GPU faulted\n"), "the GPU faulted");
}

static void no_other_finding_stands_in_for_the_first_error(void **state)
{
    (void)state;
    struct ran ran =
        bundle_lines("memory device 50000 64 0\ngraph 1 1 0\nnode 1 1 0 memset 50000 8 8 1 1\n"
                     "freed 50000 0\nlaunch 1 1 1 0 1 looked\n"
                     "op 2 1 1 0 memset 1000 8 8 1 1\nop 3 2 1 0 memset 1000 8 8 1 1\n");
    assert_contains(ran.err, "1 error, 1 possible");
    assert_lacks(ran.err, "--finding");
    assert_refused(ran, "finding 1 (dead): a bundle shows only a race");

    ran = bundle_mock("", "1=ncclDevKernel_AllReduce:B:A 2=add:C:B sync 3=triple:D:A 1=add:E:D");
    assert_contains(ran.err, "2 errors");
    assert_refused(ran, "finding 1 (unordered): one of its operations is a collective");
}

static void a_wrong_order_that_would_fault_is_never_written(void **state)
{
    (void)state;
    /* The stale index is 0x41414141. */
    assert_refused(bundle_mock("", "1=memset:A:A:0 2=gather:B:A"), "could fault the GPU");
    assert_refused(bundle_mock("", "memset:A:A:0 gather:B:A"), "could fault the GPU");
}

static void a_race_that_the_next_run_lacks_is_refused(void **state)
{
    (void)state;
    require_mocks();
    assert_refused(shell(MOCKED "rm -rf out; MOCK_DRIFT=1 " BUNDLE "-o out -- " PROGRAM
                                "1=triple:B:A 2=add:C:B"),
                   "raced in the first run, but not in the next");
}

static void a_finding_or_graph_that_is_not_there_is_an_error(void **state)
{
    (void)state;
    assert_refused(bundle_mock("", "add:B:A"), "the audit found nothing");
    assert_refused(bundle_mock("--finding 2", ALIAS), "there is no finding 2");
    assert_refused(bundle_mock("--graph 2", ALIAS),
                   "made 1 graph, and did not get to launch 1 of graph 2");
    assert_refused(bundle_mock("--graph 1 --skip 2", ALIAS), "did not get to launch 3");
    assert_refused(shell(MOCKED BUNDLE "-o out -- true"), "nothing was audited");
}

static void bad_usage_is_refused_before_the_command_runs(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {BUNDLE "-o out --graph 1 --finding 1", "and not both"},
        {BUNDLE "-o out --set a=1", "go with a bug"},
        {BUNDLE "-o out --backend model", "the CPU model has no machine code"},
        {BUNDLE "-o out --device 1", "CUDA_VISIBLE_DEVICES"},
        {BUNDLE "-o out frozen-scalar", "usage"},
        {BUNDLE, "-o DIR"},
        {BUNDLE "-o /dev/null/out", "/dev/null/out"},
        {"PATH=/nowhere " BUNDLE "-o out", "It needs a C compiler"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const struct ran ran = shell(MOCKED "%s -- /bin/echo ran", cases[i][0]);
        assert_string_equal(ran.out, "");
        assert_refused(ran, cases[i][1]);
    }
    assert_refused(shell(MOCKED BUNDLE "frozen-scalar -o out --graph 1"), "go with -- COMMAND");
}

static void an_earlier_bundle_is_replaced_whole_or_not_at_all(void **state)
{
    (void)state;
    assert_status(bundle_mock("--graph 1", ALIAS), 0);
    assert_status(shell(MOCKED "echo mine >out/notes && cp -R out before"), 0);
    struct ran ran = shell(MOCKED BUNDLE "-o out -- " PROGRAM ALIAS);
    assert_status(ran, 2);
    assert_contains(ran.err, "add --force");
    assert_status(shell(MOCKED BUNDLE "-o out --force --graph 1 -- " PROGRAM "host"), 2);
    assert_status(shell(MOCKED "diff -r before out"), 0);
    assert_status(shell(MOCKED BUNDLE "-o out --force --graph 1 -- " PROGRAM "add:B:A"), 0);
    assert_string_equal(shell(MOCKED "ls -A out | xargs && rm -r out").out,
                        "kernels-1.cubin memory.bin notes replay.c report.md\n");
}

/* As a server does, the command ends only when it is told to. It tells `bundle` by that signal. */
static struct ran bundle_server(const char *signal)
{
    require_mocks();
    return shell(MOCKED "rm -rf out; env --default-signal " BUNDLE
                        "-o out -- sh -c '\"$@\"; kill -%s $PPID; "
                        "exec sleep 20' sh " PROGRAM ALIAS,
                 signal);
}

static void ctrl_c_ends_each_run_of_a_server_but_termination_ends_all(void **state)
{
    (void)state;
    assert_contains(bundle_server("INT").out, "It reproduced");
    const struct ran ran = bundle_server("TERM");
    assert_string_equal(ran.out, "the program ran\n");
    assert_status(ran, 128 + 15);
    assert_status(shell("test -e \"$SCRATCH/out\""), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_cannot_be_saved_is_refused_by_name),
        cmocka_unit_test(findings_that_cannot_be_extracted_are_refused),
        cmocka_unit_test(no_other_finding_stands_in_for_the_first_error),
        cmocka_unit_test(a_wrong_order_that_would_fault_is_never_written),
        cmocka_unit_test(a_race_that_the_next_run_lacks_is_refused),
        cmocka_unit_test(a_finding_or_graph_that_is_not_there_is_an_error),
        cmocka_unit_test(bad_usage_is_refused_before_the_command_runs),
        cmocka_unit_test(an_earlier_bundle_is_replaced_whole_or_not_at_all),
        cmocka_unit_test(ctrl_c_ends_each_run_of_a_server_but_termination_ends_all),
    };
    return cmocka_run_group_tests(tests, scratch_create, scratch_remove);
}
