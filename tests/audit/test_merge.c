/* One cause, one finding: which findings are merged, and whether the wait that is named cures them.
 */
#include "cmocka_prelude.h"

#include "audit/report/report.h"
#include "recordings.h"
#include "shell.h"

#include <string.h>

#define SITES "text 7 three.py:3\ntext 8 four.py:4\n"
#define KERNEL "kernel 1 1 1 1 1 1 1 full -\n"
#define USE(op, stream, site, access, address)                                                     \
    "op " op " " stream " 1 " site " " KERNEL "touch " op " 0 " access " " address " 8 1 8\n"      \
    "seen " op " 0 whole plain\n"
#define TWO_WRITES USE("1", "1", "5", "write", "1000") USE("2", "1", "6", "write", "1100")
#define TWO_READS USE("3", "2", "7", "read", "1000") USE("4", "2", "8", "read", "1100")

static struct report report_on(const char *lines, const char *rules)
{
    struct ignores ignores;
    assert_null(ignores_parse(rules, strlen(rules), &ignores));
    return report_of(recording_of_lines(text_of(SETTING SITES "%s", lines)), NULL, ignores);
}

static void one_wait_is_one_finding(void **state)
{
    (void)state;
    const struct report report = report_on(TWO_WRITES TWO_READS, "");
    const struct reported *first = &report.findings.items[0];
    assert_int_equal(report.errors, 1);
    assert_ptr_equal(report.findings.items[1].cause, first);
    assert_int_equal(first->waits.count, 1);
    assert_contains(report_json(&report), "{\"waiter\": \"stream\", \"before\": \"three.py:3\", "
                                          "\"waiting_stream\": 2, \"awaited_stream\": 1,");
    assert_contains(report_json(&report), "\"merged\": [\n       {\"number\": 2,");
}

static void a_write_behind_the_wait_needs_a_wait_of_its_own(void **state)
{
    (void)state;
    const char *lines = USE("1", "1", "5", "write", "1000") USE("2", "2", "7", "read", "1000")
        USE("3", "1", "6", "write", "1100") USE("4", "2", "8", "read", "1100");
    assert_int_equal(report_on(lines, "").errors, 2);
}

/* Stream 1 writes both again, without waiting for the reads. */
static void lines_that_race_both_ways_are_one_finding_with_two_waits(void **state)
{
    (void)state;
    const struct report report =
        report_on(USE("1", "1", "5", "write", "1000") USE("2", "1", "6", "write", "1100")
                      USE("3", "2", "7", "read", "1100") USE("4", "2", "8", "read", "1000")
                          USE("5", "1", "5", "write", "1000") USE("6", "1", "6", "write", "1100"),
                  "");
    assert_true(report.findings.count == 2 && report.errors == 1);
    const struct waits waits = waits_to_show(&report.findings.items[0]);
    assert_int_equal(waits.count, 2);
    assert_string_equal(waits.items[0].before, "three.py:3");
    assert_string_equal(waits.items[1].before, "one.py:1");
    assert_true(waits.items[1].stream == 1 && waits.items[1].awaited_stream == 2);
}

static void a_rule_ignores_only_the_findings_that_it_matches(void **state)
{
    (void)state;
    const struct report report = report_on(TWO_WRITES TWO_READS, "unordered one.py:1");
    assert_true(report.errors == 1 && report.ignored == 1);
    assert_true(is_shown(&report.findings.items[1]));
    assert_int_equal(report_on(TWO_WRITES TWO_READS, "* one.py:1\n* two.py:2").errors, 0);
}

/* Keeping one tensor for longer does nothing for the race on another. */
static void a_fix_that_is_no_wait_hides_no_other_race(void **state)
{
    (void)state;
    const struct report report =
        report_on("tensor 1000 8 0 5\ntensor 1100 8 0 6\n" TWO_WRITES
                  "released 1000 0\ntensor 1000 8 0 7\n" USE("3", "2", "7", "write", "1000")
                      USE("4", "2", "8", "read", "1100"),
                  "");
    assert_int_equal(report.errors, 2);
    assert_string_equal(report.findings.items[0].advice.lessons[0]->bug, "side-stream-pool-alias");
    assert_int_equal(waits_to_show(&report.findings.items[0]).count, 0);
}

/* Stream 1 frees a block, and only then is its reader issued. The next block has the same bytes. */
static void a_free_that_is_issued_too_soon_is_one_finding(void **state)
{
    (void)state;
#define READ_AFTER_FREE                                                                            \
    "op 1 1 1 5 alloc 5000 64\nrecord 1 1\nwait 1 2\nop 2 1 1 6 free 5000 64\n" USE(               \
        "3", "2", "7", "read", "5000") "op 4 1 1 5 alloc 5000 64\n"
    const struct report report = report_on(READ_AFTER_FREE USE("5", "1", "8", "write", "5000"), "");
    assert_true(report.findings.count == 2 && report.errors == 1);
    assert_non_null(report.findings.items[0].finding.tensors[0]);
}

static void a_warm_up_and_its_graph_lack_the_same_line(void **state)
{
    (void)state;
    const struct report report = report_on(
        USE("1", "1", "5", "write", "1000") USE(
            "2", "2", "6", "read",
            "1000") "waited device 1\ngraph 1 2 0\nnode 1 1 5 kernel 2 1 1 1 1 1 1 full -\nnode 1 "
                    "2 6 " KERNEL
                    "launch 3 1 1 0 1 looked\ntouch 3 1 write 1000 8 1 8\nseen 3 1 whole plain\n"
                    "touch 3 2 read 1000 8 1 8\nseen 3 2 whole plain\n",
        "");
    assert_true(report.findings.count == 2 && report.errors == 1);
}

/* A host that waits for the reader would then have waited for the upload too. */
static void a_streams_wait_can_cure_the_hosts_race(void **state)
{
    (void)state;
#define UPLOAD                                                                                     \
    "op 1 1 1 5 copy device 1000 0 pinned 9000 0 8 1\n" USE("2", "2", "6", "read", "1000")
#define REFILL "host 1 0 write 7\nchanged 1 0\n"
    const struct report report = report_on(UPLOAD "waited stream 2\n" REFILL, "");
    assert_true(report.findings.count == 2 && report.errors == 1);
    assert_int_equal(report_on(UPLOAD REFILL "waited stream 2\n", "").errors, 2);
}

/*
 * ---- Random programs. Each is recorded again with the waits that a finding names, as its user
 * would add them, and the analysis must then be silent on all that the finding stood for.
 */

enum { STREAMS = 3, MOST_LINES = 9, FIRST_SITE = 7, PROGRAMS = 400 };

struct program {
    struct line {
        uint32_t stream, cell;
        uint32_t awaits; /* a stream, or 0 */
        bool writes;
    } lines[MOST_LINES];
    uint32_t count;
    bool captured;
};

static struct program random_program(uint64_t seed)
{
    struct program program = {.count = 4 + random_below(&seed, MOST_LINES - 3)};
    program.captured = random_below(&seed, 2);
    for (struct line *line = program.lines; line < program.lines + program.count; line++) {
        line->stream = 1 + random_below(&seed, STREAMS);
        line->cell = random_below(&seed, 3);
        line->writes = random_below(&seed, 2);
        if (!program.captured && random_below(&seed, 5) == 0)
            line->awaits = 1 + random_below(&seed, STREAMS);
    }
    return program;
}

static const char *site(uint32_t line)
{
    return text_of("step.py:%u", line + 1);
}

/* The streams that the line waits for, as bits. */
static unsigned awaited_by(const struct program *program, uint32_t line, struct waits added)
{
    unsigned streams = 1U << program->lines[line].awaits;
    for (const struct wait *wait = added.items; wait && wait < added.items + added.count; wait++)
        for (uint32_t other = 0; other < program->count; other++)
            if (same(wait->before, site(line)) && same(wait->awaited, site(other)))
                streams |= 1U << program->lines[other].stream;
    return streams;
}

static void record_touch(FILE *out, uint32_t op, uint32_t node, struct line line)
{
    fprintf(out, "touch %u %u %s 1%u00 8 1 8\nseen %u %u whole plain\n", op, node,
            line.writes ? "write" : "read", line.cell, op, node);
}

static void record_two_steps(FILE *out, const struct program *program, struct waits added)
{
    for (uint32_t op = 1; op <= 2 * program->count; op++) {
        const uint32_t index = (op - 1) % program->count;
        const struct line line = program->lines[index];
        for (uint32_t stream = 1; stream <= STREAMS; stream++)
            if (awaited_by(program, index, added) >> stream & 1)
                fprintf(out, "record 1 %u\nwait 1 %u\n", stream, line.stream);
        fprintf(out, "op %u %u 1 %u " KERNEL, op, line.stream, FIRST_SITE + index);
        record_touch(out, op, 0, line);
    }
}

static void record_graph(FILE *out, const struct program *program, struct waits added)
{
    uint32_t last[STREAMS + 1] = {0};
    fprintf(out, "graph 1 %u 0\n", program->count);
    for (uint32_t i = 0; i < program->count; i++)
        fprintf(out, "node 1 %u %u " KERNEL, i + 1, FIRST_SITE + i);
    for (uint32_t i = 0; i < program->count; i++) {
        const unsigned streams = awaited_by(program, i, added) | 1U << program->lines[i].stream;
        for (uint32_t stream = 1; stream <= STREAMS; stream++)
            if (streams >> stream & 1 && last[stream])
                fprintf(out, "edge 1 %u %u full\n", last[stream], i + 1);
        last[program->lines[i].stream] = i + 1;
    }
    fputs("launch 1 1 1 0 1 looked\n", out);
    for (uint32_t i = 0; i < program->count; i++)
        record_touch(out, 1, i + 1, program->lines[i]);
}

static const struct recording *recorded(const struct program *program, struct waits added)
{
    struct capture capture;
    FILE *out = capture_begin(&capture);
    fputs(SETTING, out);
    for (uint32_t i = 0; i < program->count; i++)
        fprintf(out, "text %u %s\n", FIRST_SITE + i, site(i));
    (program->captured ? record_graph : record_two_steps)(out, program, added);
    return recording_of_lines(capture_end(&capture));
}

static bool is_cured(const struct program *program, const struct report *report,
                     const struct reported *reported)
{
    const struct reported *causes[] = {
        reported->cause ? reported->cause : reported,
        reported->also_needs ? &report->findings.items[reported->also_needs - 1] : NULL};
    struct waits added = {0};
    for (size_t i = 0; i < LENGTH(causes) && causes[i]; i++)
        for (size_t j = 0; j < causes[i]->waits.count; j++)
            APPEND(added, causes[i]->waits.items[j]);
    const struct analysis after = analyse(recorded(program, added));
    for (size_t i = 0; i < after.findings.count; i++)
        if (after.findings.items[i].key == reported->finding.key)
            return false;
    return true;
}

static void the_wait_cures_all_that_is_merged(void **state)
{
    (void)state;
    size_t merged[2] = {0}, with_two_waits = 0;
    for (uint64_t seed = 1; seed <= PROGRAMS; seed++) {
        const struct program program = random_program(seed);
        const struct report report =
            report_of(recorded(&program, (struct waits){0}), NULL, (struct ignores){0});
        for (size_t i = 0; i < report.findings.count; i++) {
            const struct reported *reported = &report.findings.items[i];
            if (!is_cured(&program, &report, reported))
                fail_msg("seed %d: finding %zu is still there", (int)seed, reported->number);
            merged[program.captured] += reported->cause != NULL;
            with_two_waits += reported->also_needs != 0;
        }
        arena_free();
    }
    assert_true(merged[0] > 100 && merged[1] > 100 && with_two_waits > 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_wait_is_one_finding),
        cmocka_unit_test(a_write_behind_the_wait_needs_a_wait_of_its_own),
        cmocka_unit_test(lines_that_race_both_ways_are_one_finding_with_two_waits),
        cmocka_unit_test(a_rule_ignores_only_the_findings_that_it_matches),
        cmocka_unit_test(a_fix_that_is_no_wait_hides_no_other_race),
        cmocka_unit_test(a_free_that_is_issued_too_soon_is_one_finding),
        cmocka_unit_test(a_warm_up_and_its_graph_lack_the_same_line),
        cmocka_unit_test(a_streams_wait_can_cure_the_hosts_race),
        cmocka_unit_test(the_wait_cures_all_that_is_merged),
    };
    return cmocka_run_group_tests(tests, NULL, free_arena);
}
