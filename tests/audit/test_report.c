/* The report on a terminal, as JSON and as a picture. */
#include "cmocka_prelude.h"

#include <locale.h>
#include <string.h>

#include "audit/report/report.h"
#include "recordings.h"
#include "shell.h"

#define START                                                                                      \
    "process gpu python\ndevice 1 A GPU\nstream 1 1 non-blocking\nmemory device 1000 4096 0\n"

/* A chain of `length` nodes forks into a reader and a writer, whose branches then join. */
static const struct recording *race_between(const char *reader, const char *location,
                                            uint32_t length)
{
    struct capture capture;
    FILE *out = capture_begin(&capture);
    const uint32_t read = length + 1, write = 2 * length + 2, join = write + 1;
    fprintf(out, START "text 1 %s\ntext 2 _Z5storePf\ntext 3 %s\ngraph 1 %u 0\n", reader, location,
            join);
    for (uint32_t node = 1; node <= join; node++)
        if (node == read || node == write)
            fprintf(out, "node 1 %u 3 kernel %d 1 1 1 1 1 1 full -\n", node, node == read ? 1 : 2);
        else
            fprintf(out, "node 1 %u 0 empty\n", node);
    for (uint32_t node = 2; node <= join; node++)
        fprintf(out, "edge 1 %u %u full\n", node == read + 1 ? length : node - 1, node);
    fprintf(out, "edge 1 %u %u full\nlaunch 1 1 1 0 1 looked\nlaunch 2 1 1 0 1 passed\n", read,
            join);
    fprintf(out, "touch 1 %u read 1000 64 1 64\nseen 1 %u whole plain\n", read, read);
    fprintf(out, "touch 1 %u write 1020 64 1 64\nseen 1 %u whole plain\n", write, write);
    return recording_of_lines(capture_end(&capture));
}

static struct report report_ignoring(const struct recording *recording, const char *rules)
{
    struct ignores ignores;
    assert_null(ignores_parse(rules, strlen(rules), &ignores));
    return report_of(recording, NULL, ignores);
}

static const char *printed(struct report report)
{
    struct capture capture;
    report_print(&report, capture_begin(&capture));
    return capture_end(&capture);
}

static size_t occurrences(const char *text, const char *part)
{
    size_t count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

static void a_race_on_the_terminal(void **state)
{
    (void)state;
    const struct report report =
        report_ignoring(race_between("_Z6attendPf", "/srv/a.py:21", 1), "");
    assert_contains(printed(report),
                    "wrongrows: error: unordered: nothing orders two kernels that share 32 bytes\n"
                    "  read by attend (graph 1, node 2)\n"
                    "    --> captured at /srv/a.py:21\n"
                    "  written by store (graph 1, node 4)\n"
                    "    --> captured at /srv/a.py:21\n");
    assert_contains(printed(report),
                    "\n\nwrongrows: 1 error. Traced 1 of 2 launches of 1 graph.\n");
    assert_int_equal(report_exit_code(&report), EXIT_WRONG);
}

static void an_ignored_finding_is_counted(void **state)
{
    (void)state;
    const struct report report =
        report_ignoring(race_between("attend", "a.py:1", 1), "unordered attend");
    assert_contains(printed(report), "wrongrows: no errors, 1 ignored. Traced");
    assert_lacks(printed(report), "attend");
    assert_contains(report_json(&report),
                    "\"findings\": [],\n  \"ignored\": [\n    {\"number\": 1,");
    assert_int_equal(report_exit_code(&report), EXIT_CLEAN);
}

static void what_was_not_traced_is_not_called_clean(void **state)
{
    (void)state;
#define KERNEL START "text 1 k\nop 1 1 1 0 kernel 1 1 1 1 1 1 1 full -\n"
    static const struct {
        const char *lines, *says;
        int code;
    } cases[] = {
        {"", "wrongrows: nothing was audited. No process used CUDA.\n", EXIT_ERROR},
        {"", "`wrongrows doctor`", EXIT_ERROR},
        {KERNEL, "nothing was audited. Traced 0 of 1 kernel. No graph was launched.\n", EXIT_ERROR},
        {KERNEL "seen 1 0 whole plain\n", "no errors. Traced", EXIT_CLEAN},
        {KERNEL "seen 1 0 part plain\n", "no errors in what was traced. Traced", EXIT_CLEAN},
        {KERNEL "seen 1 0 whole plain\nunseen a second GPU\n",
         "not traced: a second GPU\nwrongrows: no errors in what was traced.", EXIT_CLEAN},
        {KERNEL "seen 1 0 whole plain\nlost no room\n", "wrongrows: lost: no room\n", EXIT_ERROR}};
    for (size_t i = 0; i < LENGTH(cases); i++) {
        const struct report report = report_ignoring(recording_of_lines(cases[i].lines), "");
        assert_contains(printed(report), cases[i].says);
        assert_int_equal(report_exit_code(&report), cases[i].code);
    }
}

static void errors_come_first_and_the_screen_is_bounded(void **state)
{
    (void)state;
    const char *lines = START;
    for (int op = 1; op <= 40; op++)
        lines = text_of(
            "%stext %d k%d\nop %d 1 1 0 kernel %d 2 1 1 1 1 1 full -\ntouch %d 0 write 1000 4 1 4\n"
            "clash %d 0 %s 1000\nseen %d 0 whole plain\n",
            lines, op, op, op, op, op, op, op % 5 ? "write-write" : "read-write", op);
    const struct report report = report_ignoring(recording_of_lines(lines), "blocks k5");
    const char *text = printed(report);
    assert_int_equal(occurrences(text, "wrongrows: error: "), 7);
    assert_int_equal(occurrences(text, "wrongrows: possible: "), 3);
    assert_int_equal(occurrences(text, "  only possible: "), 3);
    assert_contains(text, "(finding 2)\n  written by k10 ");
    assert_contains(text, "29 more not shown");
    assert_contains(text, "7 errors, 32 possible, 1 ignored.");
    assert_int_equal(occurrences(report_json(&report), "\"number\""), 40);
}

/* Graphviz is the judge of the picture, where it is installed. */
static void names_stay_text(void **state)
{
    (void)state;
    const struct report report = report_ignoring(
        race_between("a\"]; b \\N &lt;\x1b[2J \xc3\xa9 \xff\xed\xa0\x80\\", "\"/tmp/\t.py:1", 1),
        "");
    assert_lacks(printed(report), "\x1b");
    assert_contains(
        report_json(&report),
        "\"name\": \"a\\\"]; b \\\\N &lt;\\u001b[2J \xc3\xa9 \\ufffd\\ufffd\\ufffd\\ufffd\\\\\"");
    assert_contains(report_json(&report), "\"place\": \"\\\"/tmp/\\u0009.py:1\"");
    if (shell("command -v dot").status != 0)
        skip();
    scratch_write("a.dot", report_dot(&report));
    const struct ran ran = shell("dot -Tsvg \"$SCRATCH/a.dot\"");
    assert_status(ran, 0);
    assert_string_equal(ran.err, "");
    assert_contains(ran.out, "a&quot;]; b \\N &amp;lt;?[2J \xc3\xa9 ????\\<");
    assert_contains(ran.out, "> .py:1<");
    assert_int_equal(occurrences(ran.out, "class=\"edge\""), 6);
}

static void a_large_graph_has_a_small_picture(void **state)
{
    (void)state;
    const struct report report = report_ignoring(race_between("attend", "a.py:1", 2500), "");
    const char *dot = report_dot(&report);
    /* The two, the fork, the join, and the node ahead of the writer, 2,500 nodes after the fork. */
    assert_int_equal(occurrences(dot, "\\nnode "), 5);
    assert_contains(dot, "p1_0 [label=\"empty\\nnode 2500\\n\"");
    assert_contains(dot, "p1_1 [label=\"attend\\nnode 2501: reads\\n\"");
    assert_contains(dot, "p1_3 [label=\"store\\nnode 5002: writes\\n\"");
    assert_contains(dot, "p1_4 [label=\"empty\\nnode 5003\\n\"");
    assert_contains(dot, "p1_0 -> p1_1 [style=solid");
    assert_contains(dot, "p1_0 -> p1_2 [style=dotted");
    assert_contains(dot, "p1_1 -> p1_3 [style=dashed");
    assert_contains(dot, "p1_conflict [label=\"32 bytes\"");
    assert_int_equal(occurrences(dot, " -> "), 6);

    const struct report clean = report_ignoring(report.recording, "*");
    assert_contains(report_dot(&clean), "Graph 1: 24 of 5003 nodes");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_race_on_the_terminal),
        cmocka_unit_test(an_ignored_finding_is_counted),
        cmocka_unit_test(what_was_not_traced_is_not_called_clean),
        cmocka_unit_test(errors_come_first_and_the_screen_is_bounded),
        cmocka_unit_test_setup_teardown(names_stay_text, scratch_create, scratch_remove),
        cmocka_unit_test(a_large_graph_has_a_small_picture),
    };
    setlocale(LC_CTYPE, "C.UTF-8");
    return cmocka_run_group_tests(tests, NULL, free_arena);
}
