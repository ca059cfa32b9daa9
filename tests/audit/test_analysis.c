/* The findings about captures, the host and freed memory, and what the summary is told. */
#include "cmocka_prelude.h"
#include "recordings.h"

/* During the capture, a turns 1000 into 2000 at once. The graph's b reads that, and writes 2800. */
#define CAPTURE(thread)                                                                            \
    "capture 1 7;op 1 3 " thread " 0 K1;touch 1 0 read 1000 64 1 0;touch 1 0 write 2000 64 1 0;"   \
    "captured 1;waited device 1;graph 1 1 1;node 1 1 0 K2;launch 2 3 7 0 1 looked;"
#define DEPENDS "touch 2 1 read 2000 32 1 0;touch 2 1 write 2800 32 1 0;"
#define NEW_INPUT "op 3 3 7 0 copy device 1000 0 pageable 7000 0 64 1;"
#define ESCAPED "escaped: a writes, b reads; 32 bytes at 2000"

static void escaped_work_is_an_error_if_it_would_have_to_run_again(void **state)
{
    (void)state;
    assert_findings(CAPTURE("7") DEPENDS NEW_INPUT "launch 4 3 7 0 1 passed;",
                    "error " ESCAPED "\n");
    assert_findings(CAPTURE("7") "touch 2 1 write 1000 16 1 0;",
                    "error escaped: a reads, b writes; 16 bytes at 1000\n");
    assert_findings("capture 1 7;op 1 3 7 0 copy device 1800 0 device 1000 0 64 1;op 2 3 7 0 K1;"
                    "touch 2 0 read 1800 64 1 0;touch 2 0 write 2000 64 1 0;captured 1;graph 1 1 1;"
                    "node 1 1 0 K2;" NEW_INPUT
                    "launch 4 3 7 0 1 looked;touch 4 1 read 2000 32 1 0;",
                    "error " ESCAPED "\npossible escaped: copy runs\n");
}

static void clearing_what_every_replay_adds_to_is_an_error(void **state)
{
    (void)state;
#define CLEARED                                                                                    \
    "capture 1 7;op 1 3 7 0 K1;touch 1 0 write 2000 32 1 0;captured 1;waited device 1;graph 1 1 "  \
    "1;node 1 1 0 K2;launch 2 3 7 0 1 looked;"
#define ADDS "touch 2 1 atomic 2000 32 1 0;"
#define AGAIN "launch 4 3 7 0 1 passed;"
    assert_findings(CLEARED ADDS, "error escaped: a writes, b updates; 32 bytes at 2000\n");
    assert_findings(CLEARED "touch 2 1 read 2000 32 1 0;touch 2 1 write 2000 32 1 0;",
                    "error " ESCAPED "\n");
    assert_findings(CLEARED DEPENDS, "possible " ESCAPED "\n");
    assert_findings(CLEARED ADDS "touch 2 1 write 2000 32 1 0;", "possible escaped: *\n");
    assert_findings(CLEARED ADDS "seen 2 1 whole fenced;", "possible escaped: *\n");
    assert_findings(CLEARED ADDS "op 3 3 7 0 memset 2000 0 32 1 0;" AGAIN, "possible escaped: *\n");
}

static void setting_up_during_a_capture_is_only_possible(void **state)
{
    (void)state;
    assert_findings(CAPTURE("7") DEPENDS "launch 3 3 7 0 1 passed;", "possible " ESCAPED "\n");
    assert_findings(CAPTURE("7") DEPENDS NEW_INPUT, "possible " ESCAPED "\n");
    assert_findings(CAPTURE("7") DEPENDS "freed 1000 0;memory device 1000 64 0;" NEW_INPUT
                                         "launch 4 3 7 0 1 passed;",
                    "possible " ESCAPED "\n");
    assert_findings(CAPTURE("7") DEPENDS NEW_INPUT "op 4 3 7 0 K1;touch 4 0 write 2000 64 1 0;"
                                                   "launch 5 3 7 0 1 passed;",
                    "possible " ESCAPED "\n");
    assert_findings(CAPTURE("7") NEW_INPUT "launch 4 3 7 0 1 passed;",
                    "possible escaped: a runs\n");
    assert_findings(
        "capture 1 7;op 1 3 7 0 memset 1000 0 64 1 0;op 2 3 7 0 K1;touch 2 0 read 1000 64 1 0;"
        "captured 1;graph 1 1 1;node 1 1 0 memset 1000 0 64 1 0;launch 3 3 7 0 1 looked;",
        "possible escaped: memset runs\npossible escaped: a runs\n");
    assert_findings(CAPTURE("8") DEPENDS NEW_INPUT "launch 4 3 7 0 1 passed;", "");
    assert_findings("capture 1 7;op 1 3 7 0 K1;captured 1;", "");
}

#define UPLOAD "copy device 1000 0 pinned 9000 0 256 1;"
#define REFILLED "host: copy reads; 256 bytes at 9000"

static void the_host_changes_a_source_in_flight(void **state)
{
    (void)state;
    assert_findings("op 1 1 1 0 " UPLOAD "changed 1 0;waited stream 1;", "error " REFILLED "\n");
    assert_findings("op 1 1 1 0 " UPLOAD "waited stream 2;changed 1 0;", "error " REFILLED "\n");
    assert_findings("op 1 1 1 0 " UPLOAD "waited stream 1;changed 1 0;", "");
    assert_findings("op 1 1 1 0 " UPLOAD "unfollowed a semaphore;changed 1 0;",
                    "possible " REFILLED "\n");
    assert_findings("op 1 1 1 0 " UPLOAD "op 2 1 1 0 K1;touch 2 0 write 9800 4 1 0;changed 1 0;",
                    "possible " REFILLED "\n");
#define THEN_AN_EVENT                                                                              \
    "graph 1 3 0;node 1 1 0 " UPLOAD "node 1 2 0 record 1;node 1 3 0 K1;"                          \
    "edge 1 1 2 full;edge 1 2 3 full;launch 1 1 1 0 1 passed;"
    assert_findings(THEN_AN_EVENT "changed 1 1;", "error " REFILLED "\n");
    assert_findings(THEN_AN_EVENT "waited event 1;changed 1 1;", "");
}

static void other_work_may_have_changed_it(void **state)
{
    (void)state;
#define DOWNLOAD(to) "op 1 1 1 0 copy pinned " to " 0 device 2000 0 256 1;"
#define CHANGED "op 2 1 1 0 " UPLOAD "changed 2 0;"
    assert_findings(DOWNLOAD("9000") CHANGED, "");
    assert_findings(DOWNLOAD("9000") "op 2 1 1 0 " UPLOAD "waited op 1;changed 2 0;", "");
    assert_findings(DOWNLOAD("9000") "waited op 1;" CHANGED, "error " REFILLED "\n");
    assert_findings(DOWNLOAD("9100") CHANGED, "error " REFILLED "\n");
    assert_findings("op 1 1 1 0 host;" CHANGED, "");
    assert_false(analysis_of("op 1 1 1 0 host;" CHANGED).coverage.complete);
    assert_true(analysis_of("op 1 1 1 0 host;op 2 1 1 0 " UPLOAD).coverage.complete);
    assert_findings("op 1 1 1 0 host;op 2 1 1 0 " UPLOAD "host 2 0 write 5;changed 2 0;",
                    "error host: *\n");
    assert_findings("op 1 2 1 0 host;op 2 1 1 0 host;waited op 2;op 3 1 1 0 " UPLOAD "changed 3 0;",
                    "");
    assert_findings("op 1 1 1 0 " UPLOAD "changed 1 0;op 2 1 1 0 host;", "error " REFILLED "\n");
    assert_findings("op 1 1 1 0 K1;" CHANGED "touch 1 0 write 9000 256 1 0;seen 1 0 whole plain;",
                    "");
    assert_findings("op 1 1 1 0 K1(0098000000000000);" CHANGED, "");
    assert_findings("op 1 1 1 0 K1(?);" CHANGED, "possible " REFILLED "\n");
    assert_findings("op 1 1 1 0 K1(?);seen 1 0 whole plain;" CHANGED, "error " REFILLED "\n");
}

#define GRAPH "graph 1 1 0;node 1 1 0 K1(0010000000000000);"
#define TRACED(op)                                                                                 \
    "launch " op " 1 1 0 1 looked;touch " op " 1 read 1000 64 1 0;seen " op                        \
    " 1 whole plain;waited device 1;"
#define DEAD "dead: a reads, free frees"

static void a_launch_touches_freed_memory(void **state)
{
    (void)state;
    assert_findings(GRAPH "freed 1000 6;" TRACED("1"), "error " DEAD "; 64 bytes at 1000\n");
    assert_string_equal(
        analysis_of(GRAPH "freed 1000 6;" TRACED("1")).findings.items[0].participants[1].location,
        "two.py:2");
    assert_findings(GRAPH "op 1 1 1 0 free 1000 0;" TRACED("2"),
                    "error " DEAD "; 64 bytes at 1000\n");
    assert_findings(GRAPH TRACED("1") "freed 1000 0;", "");
    assert_findings(GRAPH "freed 1000 0;memory device 1000 64 0;" TRACED("1"), "");
    assert_findings(GRAPH "freed 1000 0;memory device 1000 48 0;" TRACED("1"),
                    "error " DEAD "; 16 bytes at 1030\n");
    assert_findings(
        "graph 1 3 0;node 1 1 0 alloc 5000 64;node 1 2 0 memset 5000 0 64 1 0;node 1 3 0 free 5000 "
        "0;"
        "edge 1 1 2 full;edge 1 2 3 full;launch 1 1 1 0 1 looked;launch 2 2 1 0 1 passed;",
        "");
}

static void a_skipped_launch_may_too(void **state)
{
    (void)state;
#define SKIPPED(op) "launch " op " 1 1 0 1 passed;waited device 1;"
    assert_findings(GRAPH TRACED("1") SKIPPED("2") "freed 1000 0;" SKIPPED("3") SKIPPED("4"),
                    "error " DEAD "; 64 bytes at 1000; 2 times\n");
    assert_findings(GRAPH "freed 1000 0;" SKIPPED("1"), "possible dead: a may touch, free frees\n");
    assert_findings(GRAPH TRACED("1") "freed 1000 0;node 1 1 0 K1(0020000000000000);" SKIPPED("2"),
                    "");
    assert_findings(GRAPH "launch 1 1 1 0 1 looked;seen 1 1 whole plain;freed 1000 0;" SKIPPED("2"),
                    "");
    assert_findings(
        "graph 1 1 0;node 1 1 0 " UPLOAD SKIPPED(
            "1") "freed 9000 0;memory pinned 9000 256 0;" SKIPPED("2") "freed 9000 0;" SKIPPED("3"),
        "error dead: copy reads, free frees; 256 bytes at 9000\n");
    assert_findings(
        "freed 9000 0;graph 1 1 0;node 1 1 0 copy device 1000 0 pageable 9000 0 8 1;" SKIPPED("1"),
        "");
}

static void so_may_a_skipped_direct_kernel(void **state)
{
    (void)state;
#define BLOCK "memory device ff0000001000 64 0;"
#define CALL(op) "op " op " 1 1 5 K1(@0010000000ff0000);"
#define READS(op, address)                                                                         \
    CALL(op) "touch " op " 0 read " address " 64 1 0;seen " op " 0 whole plain;"
#define FREED "waited device 1;freed ff0000001000 6;"
    assert_findings(BLOCK READS("1", "ff0000001000") READS("2", "ff0000001000") FREED CALL("3"),
                    "possible " DEAD "\n");
    assert_findings(BLOCK READS("1", "1000") READS("2", "1000") FREED CALL("3"), "");
    assert_findings(
        BLOCK READS("1", "ff0000001000") READS("2", "ff0000001000") FREED BLOCK CALL("3"), "");
}

static void the_summary_counts_what_was_traced(void **state)
{
    (void)state;
    const struct analysis analysis = analysis_of(
        "graph 1 2 0;node 1 1 0 K1;node 1 2 0 opaque 4;graph 2 1 0;node 2 1 0 K2;graph 3 0 0;"
        "launch 1 1 1 0 1 looked;seen 1 1 part plain;launch 2 1 1 0 1 looked;seen 2 1 part plain;"
        "launch 3 1 1 0 1 passed;launch 4 1 1 0 2 looked;op 5 1 1 0 K3;op 6 1 1 0 K3;seen 6 0 part "
        "plain;"
        "op 7 1 1 0 " UPLOAD "unseen a second GPU;unseen a second GPU;");
    const struct coverage *coverage = &analysis.coverage;
    const uint64_t counts[] = {coverage->graphs,
                               coverage->graphs_traced,
                               coverage->launches,
                               coverage->launches_traced,
                               coverage->direct_kernels,
                               coverage->direct_kernels_traced,
                               coverage->direct_transfers,
                               coverage->kernels_partly_traced,
                               coverage->opaque,
                               analysis.notes.count,
                               analysis.notes.items[0].count};
    assert_memory_equal(counts, ((const uint64_t[]){2, 1, 4, 2, 2, 1, 1, 2, 1, 1, 2}),
                        sizeof counts);
    assert_false(coverage->nothing_audited || coverage->lost || coverage->complete);
}

static void any_gap_makes_it_incomplete(void **state)
{
    (void)state;
    static const char *const gaps[] = {"op 2 1 1 0 K1;",
                                       "op 2 1 1 0 K1;seen 2 0 part plain;",
                                       "op 2 1 1 0 opaque 1;",
                                       "launch 2 1 1 0 1 passed;",
                                       "launch 2 1 1 0 1 looked;",
                                       "unseen x;",
                                       "unfollowed x;",
                                       "lost x;"};
    assert_true(analysis_of(GRAPH TRACED("1")).coverage.complete);
    for (size_t i = 0; i < LENGTH(gaps); i++) {
        const struct coverage coverage =
            analysis_of(text_of(GRAPH TRACED("1") "%s", gaps[i])).coverage;
        assert_false(coverage.complete || coverage.nothing_audited);
        assert_int_equal(coverage.lost, i == LENGTH(gaps) - 1);
    }
    assert_true(analyse(recording_of_lines("")).coverage.nothing_audited);
    assert_true(analysis_of("op 1 1 1 0 K1;op 2 1 1 0 " UPLOAD).coverage.nothing_audited);
    assert_true(analysis_of("op 1 1 1 0 " UPLOAD).coverage.complete);
    assert_false(analysis_of("").coverage.complete);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(escaped_work_is_an_error_if_it_would_have_to_run_again),
        cmocka_unit_test(clearing_what_every_replay_adds_to_is_an_error),
        cmocka_unit_test(setting_up_during_a_capture_is_only_possible),
        cmocka_unit_test(the_host_changes_a_source_in_flight),
        cmocka_unit_test(other_work_may_have_changed_it),
        cmocka_unit_test(a_launch_touches_freed_memory),
        cmocka_unit_test(a_skipped_launch_may_too),
        cmocka_unit_test(so_may_a_skipped_direct_kernel),
        cmocka_unit_test(the_summary_counts_what_was_traced),
        cmocka_unit_test(any_gap_makes_it_incomplete),
    };
    return cmocka_run_group_tests(tests, NULL, free_arena);
}
