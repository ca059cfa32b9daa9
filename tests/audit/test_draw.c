/* What a finding's timeline holds: its rows, their lanes, and the arrows between them. */
#include "cmocka_prelude.h"

#include <string.h>

#include "audit/report/timeline.h"
#include "recordings.h"
#include "shell.h"

#define WRITE_1 "touch 1 0 write 1000 64 1 64;seen 1 0 whole plain;"
#define GRAPH_THAT_READS "node 1 1 6 K2;"
#define LAUNCH_THAT_READS(op, stream)                                                              \
    "launch " op " " stream " 1 5 1 looked;touch " op " 1 read 1000 64 1 64;seen " op              \
    " 1 whole plain;"

/* A line for each row of the first finding: its lane, its texts, and the arrows that end there. */
static const char *timeline_text(const char *lines)
{
    static const char *const arrows[] = {
        [ARROW_DIRECT] = "<-", [ARROW_PROGRAMMATIC] = "<=", [ARROW_INDIRECT] = "<."};
    const struct analysis analysis = analysis_of(lines);
    assert_true(analysis.findings.count > 0);
    const struct timeline timeline = timeline_of_streams(&analysis.findings.items[0]);
    struct capture capture;
    FILE *out = capture_begin(&capture);
    for (size_t row = 0; row < timeline.moments.count; row++) {
        const struct moment *moment = &timeline.moments.items[row];
        fprintf(out, "%s%s%s:", moment->in_capture ? "| " : "", moment->is_named ? "*" : "",
                timeline.lanes.items[moment->lane]);
        for (size_t i = 0; i < moment->texts.count; i++)
            fprintf(out, "%s %s", i ? "," : "", moment->texts.items[i]);
        for (size_t i = 0; i < timeline.arrows.count; i++)
            if (timeline.arrows.items[i].to == row)
                fprintf(out, " %s%zu", arrows[timeline.arrows.items[i].kind],
                        timeline.arrows.items[i].from);
        fputc('\n', out);
    }
    return capture_end(&capture);
}

static void a_fork_that_comes_too_early(void **state)
{
    (void)state;
    assert_string_equal(timeline_text("record 1 1;op 1 1 1 5 K1;" WRITE_1 "wait 1 2;op 2 2 1 6 K2;"
                                      "touch 2 0 read 1000 64 1 64;seen 2 0 whole plain;"
                                      "waited device 1;"),
                        "stream 1: record event 1\n"
                        "*stream 1: a, writes\n"
                        "stream 2: wait for event 1 <-0\n"
                        "*stream 2: b, reads\n"
                        "the host: wait for the device <-3 <-1\n");
}

static void a_wait_that_the_program_does_not_rely_on_is_not_drawn(void **state)
{
    (void)state;
    assert_string_equal(timeline_text("op 1 1 1 5 K1;" WRITE_1 "told stream 1;op 2 2 1 6 K2;"
                                      "touch 2 0 read 1000 64 1 64;seen 2 0 whole plain;"),
                        "*stream 1: a, writes\n"
                        "*stream 2: b, reads\n");
}

static void order_through_a_third_stream_is_dotted(void **state)
{
    (void)state;
    assert_string_equal(timeline_text("op 1 1 1 5 K3;record 1 1;wait 1 4;record 2 4;wait 2 2;"
                                      "op 2 1 1 5 K1;touch 2 0 write 1000 64 1 64;"
                                      "seen 2 0 whole plain;op 3 2 1 6 K2;"
                                      "touch 3 0 read 1000 64 1 64;seen 3 0 whole plain;"),
                        "stream 1: c\n"
                        "stream 2: wait for stream 4\n"
                        "*stream 1: a, writes\n"
                        "*stream 2: b, reads <.0\n");
}

static void a_long_run_between_the_two_is_counted(void **state)
{
    (void)state;
    const char *lines = "graph 1 1 0;" GRAPH_THAT_READS "op 1 1 1 5 K1;" WRITE_1;
    for (int op = 2; op <= 101; op++)
        lines = text_of("%sop %d 1 1 5 K3;", lines, op);
    assert_string_equal(timeline_text(joined(lines, "", LAUNCH_THAT_READS("102", "2"))),
                        "*stream 1: a, writes\n"
                        "stream 1: c\n"
                        "stream 1: c\n"
                        "the host: 96 more calls\n"
                        "stream 1: c\n"
                        "stream 1: c\n"
                        "*stream 2: replay of graph 1, b, node 1: reads, captured at two.py:2\n");
}

static void the_host_reads_before_it_waits(void **state)
{
    (void)state;
    assert_string_equal(timeline_text("op 1 1 1 5 copy pinned 9000 256 device 1000 256 256 1;"
                                      "host 1 0 read 6;waited stream 1;"),
                        "*stream 1: copy, writes\n"
                        "*the host: read the copy's target\n"
                        "the host: wait for stream 1 <-0\n");
}

static void escaped_work_is_inside_its_capture(void **state)
{
    (void)state;
    assert_string_equal(timeline_text("capture 1 1;op 1 3 1 5 K1;" WRITE_1 "captured 1;"
                                      "graph 1 1 1;" GRAPH_THAT_READS
                                      "waited device 1;" LAUNCH_THAT_READS("2", "1")),
                        "| the host: begin a capture\n"
                        "| *the legacy stream: a, writes\n"
                        "| the host: end the capture of graph 1\n"
                        "the host: wait for the device <-1\n"
                        "*stream 1: replay of graph 1, b, node 1: reads, captured at two.py:2\n");
}

static void a_release_lies_between_the_capture_and_the_replay(void **state)
{
    (void)state;
    assert_string_equal(timeline_text("tensor 1000 512 0 5;capture 1 1;captured 1;"
                                      "graph 1 1 1;" GRAPH_THAT_READS
                                      "released 1000 6;" LAUNCH_THAT_READS("1", "1")),
                        "| the host: begin a capture\n"
                        "| the host: end the capture of graph 1\n"
                        "*the host: release the tensor\n"
                        "*stream 1: replay of graph 1, b, node 1: reads, captured at two.py:2\n");
}

/* Graphviz is the judge, where it is installed. */
static void quoted_source_stays_text_and_is_dropped_once_it_changes(void **state)
{
    (void)state;
    scratch_write("a\"&.py", "f(\"\\N\", &amp;) </text>\x1b \\\n");
    const struct recording *recording = recording_of_lines(
        text_of(SETTING "text 7 %s/a\"&.py:1\n"
                        "op 1 1 1 7 memset 1000 64 64 1 0\nop 2 2 1 7 memset 1000 64 64 1 1\n",
                shell("printf %%s \"$SCRATCH\"").out));
    struct report report = report_of(recording, NULL, (struct ignores){0});
    scratch_write("a.dot", report_dot(&report));
    report.recorded = 1;
    assert_lacks(report_dot(&report), "</text>");
    if (shell("command -v dot").status != 0)
        skip();
    const struct ran ran = shell("dot -Tsvg \"$SCRATCH/a.dot\"");
    assert_status(ran, 0);
    assert_string_equal(ran.err, "");
    assert_contains(ran.out, ">a&quot;&amp;.py:1<");
    assert_contains(ran.out, "f(&quot;\\N&quot;, &amp;amp;) &lt;/text&gt;? \\<");
}

/* The twin's line 42 reads `keys`, line 46 drops it, and line 47 gets its bytes. */
static void a_release_during_the_capture_lies_between_the_two_nodes(void **state)
{
    (void)state;
    const struct ran ran =
        shell("\"$BUILD/wrongrows\" audit --from docs/pictures/race-pytorch.rec"
              "  --draw \"$SCRATCH/twin.dot\" 2>/dev/null;"
              "sed -n 's/.*_source.*\"pytorch.py:\\([0-9]*\\).*/\\1/p' \"$SCRATCH/twin.dot\"");
    assert_string_equal(ran.out, "39\n42\n42\n46\n47\n49\n");
}

/* Recordings of a PyTorch engine on a GPU, with findings of most kinds. */
static void real_findings_are_drawn_with_no_warning(void **state)
{
    (void)state;
    if (shell("command -v dot").status != 0)
        skip();
    const struct ran ran =
        shell("for name in fetch join late pool rebound regrown counts; do"
              "  gzip -dc tests/audit/engine/$name.rec.gz >\"$SCRATCH/rec\";"
              "  \"$BUILD/wrongrows\" audit --from \"$SCRATCH/rec\" --draw \"$SCRATCH/$name.dot\""
              "    2>/dev/null;"
              "  dot -Tsvg \"$SCRATCH/$name.dot\" | grep -q '>1. error' || echo $name; done");
    assert_string_equal(ran.out, "");
    assert_string_equal(ran.err, "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_fork_that_comes_too_early),
        cmocka_unit_test(a_wait_that_the_program_does_not_rely_on_is_not_drawn),
        cmocka_unit_test(order_through_a_third_stream_is_dotted),
        cmocka_unit_test(a_long_run_between_the_two_is_counted),
        cmocka_unit_test(the_host_reads_before_it_waits),
        cmocka_unit_test(escaped_work_is_inside_its_capture),
        cmocka_unit_test(a_release_lies_between_the_capture_and_the_replay),
        cmocka_unit_test(quoted_source_stays_text_and_is_dropped_once_it_changes),
        cmocka_unit_test(a_release_during_the_capture_lies_between_the_two_nodes),
        cmocka_unit_test(real_findings_are_drawn_with_no_warning),
    };
    return cmocka_run_group_tests(tests, scratch_create, scratch_remove);
}
