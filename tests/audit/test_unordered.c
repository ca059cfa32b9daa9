/* Races between operations and within one, and the correct programs that look like them. */
#include "cmocka_prelude.h"
#include "recordings.h"

#define TWO_STREAMS "op 1 1 1 5 K1;op 2 2 1 6 K2;"
#define A_WRITES "touch 1 0 write 1000 64 1 0;"
#define B_READS "touch 2 0 read 1020 64 1 0;"
#define RACE "unordered: a writes, b reads; 32 bytes at 1020"
#define POINTER "0010000000000000"

static void a_race_names_both_kernels(void **state)
{
    (void)state;
    const struct analysis analysis =
        analysis_of("graph 1 2 0;node 1 1 5 K1;node 1 2 6 K2;launch 1 1 1 0 1 looked;"
                    "touch 1 1 read 1000 8 4 16;touch 1 1 early-read 1000 8 4 16;"
                    "touch 1 1 read 1100 4 1 0;touch 1 2 write 1004 4000 1 0;");
    assert_string_equal(findings_as_text(&analysis),
                        "error unordered: a reads, b writes; 32 bytes at 1004\n");
    const struct participant *participants = analysis.findings.items[0].participants;
    assert_string_equal(participants[0].location, "one.py:1");
    assert_string_equal(participants[1].location, "two.py:2");
    assert_true(participants[1].graph == 1 && participants[1].operation.op == 1 &&
                participants[1].operation.node == 2);
}

static void only_shared_bytes_that_one_changes_conflict(void **state)
{
    (void)state;
    assert_findings(TWO_STREAMS A_WRITES B_READS, "error " RACE "\n");
    assert_findings(TWO_STREAMS "touch 1 0 read 1000 64 1 0;" B_READS, "");
    assert_findings(TWO_STREAMS "touch 1 0 atomic 1000 4 1 0;touch 2 0 atomic 1000 4 1 0;", "");
    assert_findings(TWO_STREAMS "touch 1 0 write 1000 1 999 2;touch 2 0 write 1001 1 999 2;", "");
    assert_findings(TWO_STREAMS "touch 1 0 write 1000 0 1 0;touch 2 0 write 1000 8 0 8;", "");
    assert_findings(TWO_STREAMS "touch 1 0 atomic 1020 4 1 0;" B_READS,
                    "error unordered: a updates, b reads; 4 bytes at 1020\n");
}

static void repeats_are_counted_and_the_worst_level_stays(void **state)
{
    (void)state;
    assert_findings(
        TWO_STREAMS A_WRITES
        "touch 2 0 near-read 1000 4096 1 0;waited device 1;"
        "op 3 2 1 6 K2;op 4 1 1 5 K1;touch 3 0 read 1000 4 1 0;touch 3 0 read 1008 4 1 0;"
        "touch 4 0 write 1000 64 1 0;",
        "error unordered: b reads, a writes; 8 bytes at 1000; 2 times\n");
    assert_findings(TWO_STREAMS A_WRITES B_READS SETTING TWO_STREAMS A_WRITES B_READS,
                    "error " RACE "; 2 times\n");
    assert_findings(TWO_STREAMS A_WRITES B_READS "op 3 2 1 5 K2;touch 3 0 read 1020 64 1 0;",
                    "error " RACE "\nerror " RACE "\n");
}

static void a_warm_ups_finding_gives_way_to_a_graphs_that_is_as_bad(void **state)
{
    (void)state;
#define WARM_UP TWO_STREAMS A_WRITES B_READS "waited device 1;"
#define GRAPH "graph 1 2 0;node 1 1 5 K1;node 1 2 6 K2;launch 3 1 1 0 1 looked;"
    assert_findings(WARM_UP GRAPH "touch 3 1 write 2000 8 1 0;touch 3 2 read 2000 8 1 0;"
                                  "launch 4 1 1 0 1 looked;"
                                  "touch 4 1 write 2010 4 1 0;touch 4 2 read 2010 4 1 0;",
                    "error unordered: a writes, b reads; 8 bytes at 2000; 3 times\n");
    assert_findings(WARM_UP GRAPH "touch 3 1 write 2000 8 1 0;touch 3 2 near-read 2000 4096 1 0;",
                    "error " RACE "; 2 times\n");
}

static void a_guess_conflicts_only_with_a_write(void **state)
{
    (void)state;
#define GEMM "op 1 1 1 0 K1(07000000,ffffffffffffffff" POINTER ");seen 1 0 part plain;"
    assert_findings(GEMM "op 2 2 1 0 K2;touch 2 0 write 1000 64 1 0;",
                    "possible unordered: a may touch, b writes\n");
    assert_findings(GEMM "op 2 2 1 0 K2;touch 2 0 read 1000 64 1 0;", "");
    assert_findings(GEMM "op 2 2 1 0 K2(" POINTER ");seen 2 0 part plain;", "");
    assert_findings("freed 1000 0;" GEMM "op 2 1 1 0 memset 1000 0 64 1 0;", "");
    assert_findings(
        "op 1 1 1 0 K1(" POINTER ");seen 1 0 whole plain;op 2 2 1 0 memset 1000 0 64 1 0;", "");
    assert_findings("op 1 1 1 0 K1(00000000" POINTER
                    ");seen 1 0 part plain;op 2 2 1 0 memset 1000 0 64 1 0;",
                    "");
    assert_findings(TWO_STREAMS "touch 1 0 near-write 1000 4096 1 0;" B_READS,
                    "possible unordered: a writes, b reads\n");
}

static void kernels_may_signal_each_other(void **state)
{
    (void)state;
#define A_FENCED TWO_STREAMS A_WRITES B_READS "seen 1 0 whole fenced;"
    assert_findings(A_FENCED "seen 2 0 whole fenced;", "possible " RACE "\n");
    assert_findings(A_FENCED "touch 1 0 atomic 2000 4 1 0;touch 2 0 atomic 2000 4 1 0;",
                    "possible " RACE "\n");
    assert_findings(A_FENCED "touch 1 0 atomic 2000 4 1 0;touch 2 0 atomic 2004 4 1 0;",
                    "error " RACE "\n");
    assert_findings(A_FENCED, "error " RACE "\n");
}

static void a_signal_may_order_the_work_around_it(void **state)
{
    (void)state;
#define SIGNAL "touch 2 0 atomic 2000 4 1 0;seen 2 0 whole fenced;touch 3 0 atomic 2000 4 1 0;"
#define DATA A_WRITES "touch 4 0 read 1020 64 1 0;"
    assert_findings("op 1 1 1 0 K1;op 2 1 1 0 K3;op 3 2 1 0 K4;op 4 2 1 0 K2;" SIGNAL DATA,
                    "possible " RACE "\n");
    assert_findings("op 1 1 1 0 K1;op 2 2 1 0 K3;op 3 1 1 0 K4;op 4 2 1 0 K2;" SIGNAL DATA,
                    "possible " RACE "\n");
    assert_findings("op 1 1 1 0 K1;op 2 3 1 0 K3;op 3 2 1 0 K4;op 4 2 1 0 K2;" SIGNAL DATA,
                    "error " RACE "\n");
}

static void the_host_may_have_waited_in_an_unrecorded_way(void **state)
{
    (void)state;
#define READER(op) "op " op " 2 1 0 K2;touch " op " 0 read 1020 64 1 0;"
#define WRITER "op 1 1 1 0 K1;" A_WRITES
    assert_findings(WRITER "unfollowed a wait on a value;" READER("2"), "possible " RACE "\n");
    assert_findings(WRITER READER("2") "unfollowed a wait on a value;", "error " RACE "\n");
    assert_findings(WRITER "op 2 1 1 0 K3;touch 2 0 write 9000 4 1 0;" READER("3"),
                    "possible " RACE "\n");
    assert_findings(WRITER "op 2 1 1 0 copy pinned 9000 0 device 2000 0 4 1;" READER("3"),
                    "possible " RACE "\n");
    assert_findings(WRITER "op 2 1 1 0 copy pinned 9000 0 device 2000 0 4096 1;" READER("3"),
                    "error " RACE "\n");
    assert_findings(WRITER "op 2 3 1 0 K3;touch 2 0 write 9000 4 1 0;" READER("3"),
                    "error " RACE "\n");
    assert_findings(WRITER READER("2") "op 3 1 1 0 K3;touch 3 0 write 9000 4 1 0;",
                    "error " RACE "\n");
    assert_findings("graph 1 1 0;node 1 1 0 K3;launch 1 1 1 0 1 looked;touch 1 1 write 9000 4 1 0;"
                    "seen 1 1 whole plain;op 2 1 1 0 K1;touch 2 0 write 1000 64 1 0;"
                    "launch 3 1 1 0 1 passed;" READER("4"),
                    "possible " RACE "\n");
}

#define READ_BACK(op) "op " op " 1 1 0 copy pinned 9000 0 device 2000 0 4 1;"

static void a_read_back_that_the_host_left_alone_is_no_flag(void **state)
{
    (void)state;
    assert_findings(WRITER READ_BACK("2") READER("3") "untouched 2 0;", "error " RACE "\n");
    assert_findings(WRITER READ_BACK("2") "untouched 2 0;" READER("3"), "possible " RACE "\n");
#define REPLACED WRITER READ_BACK("2") READ_BACK("3") "untouched 2 0;" READER("4")
    assert_findings(REPLACED "untouched 3 0;", "error " RACE "\n");
    assert_findings(REPLACED, "possible " RACE "\n");
}

static void a_read_back_with_an_event_of_its_own_is_no_flag(void **state)
{
    (void)state;
    assert_findings(WRITER READ_BACK("2") "record 1 1;" READER("3") "waited event 1;",
                    "error " RACE "\n");
    assert_findings(WRITER READ_BACK("2") "record 1 1;" READER("3") "waited stream 1;",
                    "possible " RACE "\n");
    assert_findings(WRITER READ_BACK("2") "op 3 1 1 0 K3;record 1 1;" READER("4") "waited event 1;",
                    "possible " RACE "\n");
#define READS_BACK(edges)                                                                          \
    "graph 1 2 0;node 1 1 0 copy pinned 9000 0 device 2000 0 4 1;node 1 2 0 K3;" edges WRITER      \
    "launch 2 1 1 0 1 passed;record 1 1;" READER("3") "waited event 1;"
    assert_findings(READS_BACK("edge 1 2 1 full;"), "error " RACE "\n");
    assert_findings(READS_BACK("edge 1 1 2 full;"), "possible " RACE "\n");
}

static void a_flag_whose_writer_is_skipped_makes_no_error(void **state)
{
    (void)state;
    assert_findings(
        WRITER "op 2 1 1 0 K3(?);touch 2 0 write 9000 4 1 0;" READER(
            "3") "waited device 1;"
                 "op 4 1 1 0 K1;touch 4 0 write 1000 64 1 0;op 5 1 1 0 K3(?);" READER("6"),
        "possible " RACE "; 2 times\n");
}

static void each_occurrence_is_judged_by_itself(void **state)
{
    (void)state;
    assert_findings(
        WRITER READ_BACK("2")
            READER("3") "waited device 1;op 4 1 1 0 K1;touch 4 0 write 1000 64 1 0;" READER("5"),
        "error " RACE "; 2 times\n");
}

static void a_signal_may_lead_from_a_copy_to_the_host(void **state)
{
    (void)state;
#define COPY_AND_SIGNAL                                                                            \
    "op 1 1 1 5 copy pinned 9000 0 device 1000 0 128 1;op 2 1 1 0 K3;op 3 2 1 0 K4;" SIGNAL        \
    "seen 3 0 whole fenced;"
    assert_findings(COPY_AND_SIGNAL "waited stream 2;host 1 0 read 6;", "possible host: *\n");
    assert_findings(COPY_AND_SIGNAL "host 1 0 read 6;waited stream 2;", "error host: *\n");
}

static void a_signal_whose_sender_is_skipped_makes_no_error(void **state)
{
    (void)state;
#define SIGNALLED                                                                                  \
    "op 1 1 1 0 K1;op 2 1 1 0 K3;op 3 2 1 0 K4;op 4 2 1 0 K2;" SIGNAL DATA "waited device 1;"
    assert_findings(
        SIGNALLED
        "op 5 1 1 0 K1;touch 5 0 write 1000 64 1 0;op 6 1 1 0 K3;op 7 2 1 0 K4;" READER("8"),
        "possible " RACE "; 2 times\n");
    assert_findings(
        SIGNALLED
        "op 5 1 1 0 K3;waited device 1;op 6 1 1 0 K1;touch 6 0 write 1000 64 1 0;" READER("7"),
        "error " RACE "; 2 times\n");
}

static void unfollowed_order_counts_only_where_it_could_order_them(void **state)
{
    (void)state;
    assert_findings(WRITER "foreign-wait;" READER("2"), "possible " RACE "\n");
    assert_findings("foreign-wait;" WRITER READER("2") "foreign-wait;", "error " RACE "\n");
#define BRANCHES(third, edges)                                                                     \
    "unfollowed x;graph 1 3 0;node 1 1 0 K1;node 1 2 0 K2;node 1 3 0 " third ";" edges             \
    "launch 1 1 1 0 1 looked;touch 1 1 write 1000 64 1 0;touch 1 2 read 1020 64 1 0;"
    assert_findings(BRANCHES("empty", "edge 1 3 2 full;"), "error unordered: *\n");
    assert_findings(BRANCHES("opaque 3", "edge 1 2 3 full;"), "error unordered: *\n");
    assert_findings(BRANCHES("opaque 3", "edge 1 3 2 full;"), "possible unordered: *\n");
}

static void fences_need_a_shared_word_to_signal_with(void **state)
{
    (void)state;
#define BOTH_FENCED                                                                                \
    TWO_STREAMS A_WRITES B_READS                                                                   \
        "seen 1 0 whole fenced volatiles;seen 2 0 whole fenced volatiles;"                         \
        "touch 1 0 write 2000 4 1 0;touch 1 0 volatile 2000 4 1 0;"
    assert_findings(BOTH_FENCED, "error " RACE "\n");
    assert_findings(BOTH_FENCED "touch 2 0 read 2000 4 1 0;touch 2 0 volatile 2000 4 1 0;",
                    "possible unordered: a writes, b reads; *\n");
}

static void a_swap_may_start_from_a_plain_read(void **state)
{
    (void)state;
#define READS_A_SUM TWO_STREAMS "touch 1 0 atomic 1000 4 1 0;touch 2 0 read 1000 4 1 0;"
#define SUM_RACE "error unordered: a updates, b reads; 4 bytes at 1000\n"
    assert_findings(READS_A_SUM "touch 2 0 atomic 1000 4 1 0;seen 2 0 whole plain swaps;", "");
    assert_findings("op 1 1 1 0 K1;op 2 2 1 0 K1;touch 1 0 atomic 1000 4 1 0;seen 1 0 whole plain "
                    "swaps;touch 2 0 read 1000 4 1 0;",
                    "");
    assert_findings(READS_A_SUM "touch 2 0 atomic 1000 4 1 0;seen 2 0 whole plain;", SUM_RACE);
    assert_findings(READS_A_SUM "touch 2 0 atomic 1004 4 1 0;seen 2 0 whole plain swaps;",
                    SUM_RACE);
}

static void a_clash_is_judged_by_what_met_there(void **state)
{
    (void)state;
#define KERNEL(traits) "op 1 1 1 0 K1;touch 1 0 atomic 2000 4 1 0;seen 1 0 whole " traits ";"
#define PLAIN_CLASH "clash 1 0 read-write 1000 plain;"
    static const char error[] = "error blocks: a writes\n",
                      possible[] = "possible blocks: a writes\n";
    assert_findings(KERNEL("fenced volatiles") PLAIN_CLASH, error);
    assert_findings(KERNEL("fenced volatiles") PLAIN_CLASH "clash 1 0 read-write 2000 volatile;",
                    possible);
    assert_findings(KERNEL("plain") PLAIN_CLASH "clash 1 0 read-write 2000 atomic;", error);
    assert_findings(KERNEL("plain") "clash 1 0 read-write 2000 atomic;", possible);
    assert_findings(KERNEL("plain swaps") "clash 1 0 read-write 2000 atomic;", "");
    assert_findings(KERNEL("plain") "clash 1 0 write-write 2000 atomic;", error);
    assert_findings(KERNEL("plain swaps") "clash 1 0 write-write 2000 atomic;", possible);
    assert_findings(KERNEL("plain") "clash 1 0 read-write 1000 flag;", possible);
}

static void transfers_that_agree_are_only_possible(void **state)
{
    (void)state;
#define CLEAR "op 1 1 1 0 memset 1000 0 64 1 0;"
#define UPLOAD "op 1 1 1 0 copy device 1000 0 pinned 9000 0 64 1;"
#define COPIES "unordered: copy writes, copy writes; "
    assert_findings(CLEAR "op 2 2 1 0 memset 1000 0 8 1 0;",
                    "possible unordered: memset writes, memset writes; 8 bytes at 1000\n");
    assert_findings(CLEAR "op 2 2 1 0 memset 1000 0 8 1 1;",
                    "error unordered: memset writes, memset *\n");
    assert_findings(UPLOAD "op 2 2 1 0 copy device 1010 0 pinned 9010 0 64 1;",
                    "possible " COPIES "48 *\n");
    assert_findings(UPLOAD "op 2 2 1 0 copy device 1010 0 pinned 9000 0 64 1;",
                    "error " COPIES "48 *\n");
    assert_findings(UPLOAD
                    "op 2 2 1 0 copy device 1000 0 pinned 9100 0 64 1;data 1 0 ab;data 2 0 ab;",
                    "possible " COPIES "64 *\n");
    assert_findings(UPLOAD
                    "op 2 2 1 0 copy device 1000 0 pinned 9000 0 64 1;data 1 0 ab;data 2 0 cd;",
                    "error " COPIES "64 *\n");
}

static void transfers_count_in_a_skipped_launch(void **state)
{
    (void)state;
#define DOWNLOADS "copy pageable 7000 0 device 1000 0 64 1;"
    assert_findings("op 1 1 1 0 " DOWNLOADS "op 2 2 1 0 " DOWNLOADS, "");
    assert_findings("graph 1 2 0;node 1 1 5 " DOWNLOADS
                    "node 1 2 6 memset 1000 0 8 1 0;launch 1 1 1 0 1 passed;",
                    "error unordered: copy reads, memset writes; 8 bytes at 1000\n");
    assert_findings("graph 1 1 0;node 1 1 0 " DOWNLOADS "launch 1 1 1 0 1 passed;waited stream 1;"
                    "launch 2 1 1 0 1 passed;op 3 2 1 0 memset 1000 0 8 1 0;"
                    "node 1 1 0 copy pageable 7000 0 device 2000 0 64 1;launch 4 1 1 0 1 passed;",
                    "error unordered: copy reads, memset writes; 8 bytes at 1000\n");
}

static void memory_in_stream_order_is_reused_safely(void **state)
{
    (void)state;
#define USED "op 1 1 1 0 alloc 5000 256;op 2 1 1 0 memset 5000 0 256 1 0;"
    assert_findings(
        USED "op 3 1 1 0 free 5000 0;op 4 2 1 0 alloc 5080 256;op 5 2 1 0 memset 5080 0 8 1 1;",
        "");
    assert_findings(
        USED "op 3 1 1 0 free 5000 0;memory device 5000 64 0;op 4 2 1 0 memset 5000 0 8 1 1;", "");
    assert_findings(USED "op 3 1 1 0 free 5000 0;graph 1 2 0;node 1 1 0 alloc 5000 8;"
                         "node 1 2 0 memset 5000 0 8 1 1;edge 1 1 2 full;launch 4 2 1 0 1 passed;",
                    "");
    assert_findings(USED "op 3 2 1 0 free 5000 0;",
                    "error unordered: memset writes, free frees; 256 bytes at 5000\n");
}

static void blocks_clash(void **state)
{
    (void)state;
#define CLASH "op 1 1 1 0 K1;clash 1 0 write-write 1000;clash 1 0 read-write 1040;"
    assert_findings(CLASH, "error blocks: a writes\n");
    assert_int_equal(analysis_of(CLASH).findings.items[0].address, 0x1040);
    assert_findings(CLASH "seen 1 0 whole fenced;", "possible blocks: a writes\n");
    assert_findings(CLASH "touch 1 0 atomic 2000 4 1 0;", "possible blocks: a writes\n");
    assert_findings("op 1 1 1 0 K1;clash 1 0 write-write 1000;", "possible blocks: a writes\n");
    assert_findings("op 1 1 1 0 copy device 1010 0 device 1000 0 64 1;",
                    "error blocks: copy writes; 48 bytes at 1010\n");
    assert_findings("op 1 1 1 0 copy device 1010 32 device 1000 32 16 8;", "");
    assert_findings("op 1 1 1 0 copy device 1000 0 device 1000 0 64 1;",
                    "possible blocks: copy writes; 64 bytes at 1000\n");
}

#define EARLY "early-load: b reads, a writes; 32 bytes at 1020"

static void a_direct_kernel_loads_early(void **state)
{
    (void)state;
#define LOADS "touch 2 0 early-read 1020 64 1 0;"
    assert_findings(WRITER "op 2 1 1 0 P2;" LOADS, "error " EARLY "\n");
    assert_findings(WRITER "op 2 1 1 0 P2;" B_READS, "");
    assert_findings(WRITER "op 2 1 1 0 K2;" LOADS, "");
    assert_findings(WRITER "waited stream 1;op 2 1 1 0 P2;" LOADS, "");
    assert_findings(WRITER "record 1 1;wait 1 1;op 2 1 1 0 P2;" LOADS, "");
    assert_findings("op 1 1 1 0 memset 1000 0 64 1 0;op 2 1 1 0 P2;" LOADS, "");
    assert_findings("op 1 3 1 0 K1;" A_WRITES "op 2 3 1 0 P2;" LOADS, "error " EARLY "\n");
    assert_findings("op 1 3 1 0 K1;" A_WRITES
                    "op 2 4 1 0 K3;op 3 3 1 0 P2;touch 3 0 early-read 1020 64 1 0;",
                    "");
}

static void a_node_loads_early(void **state)
{
    (void)state;
#define CHAIN(first, second, more)                                                                 \
    "graph 1 3 0;node 1 1 0 K1;node 1 2 0 K3;node 1 3 0 K2;edge 1 1 2 " first                      \
    ";edge 1 2 3 " second ";" more                                                                 \
    "launch 1 1 1 0 1 looked;touch 1 1 write 1000 64 1 0;touch 1 3 early-read 1020 64 1 0;"
    assert_findings(CHAIN("programmatic", "programmatic", ""), "possible " EARLY "\n");
    assert_findings(CHAIN("programmatic", "programmatic", "edge 1 1 3 programmatic;"),
                    "error " EARLY "\n");
    assert_findings(CHAIN("full", "programmatic", ""), "");
    assert_findings(CHAIN("programmatic", "full", ""), "");
    assert_findings(CHAIN("full", "programmatic", "edge 1 1 3 programmatic;"), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_race_names_both_kernels),
        cmocka_unit_test(only_shared_bytes_that_one_changes_conflict),
        cmocka_unit_test(repeats_are_counted_and_the_worst_level_stays),
        cmocka_unit_test(a_warm_ups_finding_gives_way_to_a_graphs_that_is_as_bad),
        cmocka_unit_test(a_guess_conflicts_only_with_a_write),
        cmocka_unit_test(kernels_may_signal_each_other),
        cmocka_unit_test(a_signal_may_order_the_work_around_it),
        cmocka_unit_test(the_host_may_have_waited_in_an_unrecorded_way),
        cmocka_unit_test(a_read_back_that_the_host_left_alone_is_no_flag),
        cmocka_unit_test(a_read_back_with_an_event_of_its_own_is_no_flag),
        cmocka_unit_test(a_flag_whose_writer_is_skipped_makes_no_error),
        cmocka_unit_test(each_occurrence_is_judged_by_itself),
        cmocka_unit_test(a_signal_may_lead_from_a_copy_to_the_host),
        cmocka_unit_test(a_signal_whose_sender_is_skipped_makes_no_error),
        cmocka_unit_test(unfollowed_order_counts_only_where_it_could_order_them),
        cmocka_unit_test(fences_need_a_shared_word_to_signal_with),
        cmocka_unit_test(a_swap_may_start_from_a_plain_read),
        cmocka_unit_test(a_clash_is_judged_by_what_met_there),
        cmocka_unit_test(transfers_that_agree_are_only_possible),
        cmocka_unit_test(transfers_count_in_a_skipped_launch),
        cmocka_unit_test(memory_in_stream_order_is_reused_safely),
        cmocka_unit_test(blocks_clash),
        cmocka_unit_test(a_direct_kernel_loads_early),
        cmocka_unit_test(a_node_loads_early),
    };
    return cmocka_run_group_tests(tests, NULL, free_arena);
}
