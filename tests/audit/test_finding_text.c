/* What one finding shows, on a terminal and as SARIF: the source, the tensor and the labels. */
#include "cmocka_prelude.h"

#include "audit/report/excerpt.h"
#include "audit/report/report.h"
#include "recordings.h"
#include "shell.h"

#include <locale.h>
#include <stdlib.h>
#include <string.h>

static const char *in_scratch(const char *name)
{
    return text_of("%s/%s", getenv("SCRATCH"), name);
}

static const char *quoted(const char *location)
{
    return join(excerpt_at(in_scratch(location)).lines, "\n");
}

static void a_statement_is_quoted_without_its_indentation(void **state)
{
    (void)state;
    scratch_write("a.py",
                  "def f():\n    y = g(x,\n          z)\n    return h(1,\n2,\n3,\n4)\n\nend");
    assert_string_equal(quoted("a.py:1"), "def f():");
    assert_string_equal(quoted("a.py:2"), "y = g(x,\n      z)");
    assert_string_equal(quoted("a.py:4"), "return h(1,\n2,\n3,");
    assert_string_equal(quoted("a.py:9"), "end");
    scratch_write("B.CU", "\xef\xbb\xbf"
                          "first(\r\n\t1);\r\n");
    assert_string_equal(quoted("B.CU:1"), "first(\n 1);");
}

static void quoted_source_stays_text(void **state)
{
    (void)state;
    /* An escape, a carriage return, a C1 control, three marks of direction and a broken byte. */
    scratch_write("a.py", text_of("a\x1b]0;x\a\rb\xc2\x9b %s%s\x8f \xff \xc3\xa9\n",
                                  "\xe2\x80\xae\xe2\x80\xac", "\xe2\x80"));
    assert_string_equal(quoted("a.py:1"), "a?]0;x? b? ??? ? \xc3\xa9");
    scratch_write("long.py", text_of("%0119d\xc3\xa9%0100000d\n", 0, 0));
    assert_string_equal(quoted("long.py:1"), text_of("%0119d...", 0));
}

/* A recording may come from anyone. A pipe would never end, and a key is nobody's source. */
static void only_a_source_file_is_read(void **state)
{
    (void)state;
    assert_status(shell("cd \"$SCRATCH\" && mkfifo pipe.py && ln -s /dev/zero zero.py && "
                        "mkdir folder.py && echo secret >key && echo x >one.py"),
                  0);
    static const char *const locations[] = {
        "pipe.py:1", "zero.py:1", "folder.py:1", "key:1",   "missing.py:1",
        "one.py:0",  "one.py:2",  "one.py:3",    "one.py:", "one.py:99999999999999999999"};
    for (size_t i = 0; i < LENGTH(locations); i++)
        assert_int_equal(excerpt_at(in_scratch(locations[i])).lines.count, 0);
    assert_string_equal(quoted("one.py:1"), "x");
}

/* A graph reads a table that the program has replaced. */
static const char *dead_table(const char *kernel, const char *file)
{
    scratch_write("serve.py", "table = make()\ny = table[x]\ncapture()\ntable = make(2)\n"
                              "def gather():\n");
    const char *lines = text_of("process gpu python\ndevice 1 A GPU\nstream 1 1 non-blocking\n"
                                "memory device 1000 4096 0\ntext 1 %s\n",
                                kernel);
    for (int line = 1; line <= 5; line++)
        lines = text_of("%stext %d %s:%d\n", lines, line + 1, file, line);
    return text_of("%sfrom 3 %s:3\ndefined 1 6\ntensor 1000 2048 0 2\n"
                   "range layer 3 > rope\ngraph 1 1 0\nnode 1 1 3 kernel 1 1 1 1 1 1 1 full -\n"
                   "released 1000 5\nrange step 7\ntest t.py::test_a\nlaunch 1 1 1 0 1 looked\n"
                   "touch 1 1 read 1000 64 1 64\nseen 1 1 whole plain\n",
                   lines, file);
}

static struct ran audit(const char *lines, const char *script)
{
    scratch_write("rec", sealed_lines(lines));
    return shell("cd \"$SCRATCH\" && %s", script);
}

#define AUDIT "\"$WRONGROWS\" audit --from rec"

static void a_finding_shows_all_that_is_known(void **state)
{
    (void)state;
    const char *lines = dead_table("gather", "serve.py");
    assert_string_equal(
        audit(lines, AUDIT " --json json").err,
        "wrongrows: error: dead: a replay reads a tensor that was released\n"
        "  read by gather (graph 1, node 1)\n"
        "    --> captured at serve.py:2\n"
        "     |  y = table[x]\n"
        "        called from serve.py:3\n"
        "        in NVTX range layer 3 > rope\n"
        "        replayed in NVTX range step 7\n"
        "    --> defined at serve.py:5\n"
        "     |  def gather():\n"
        "  the tensor (2 KiB)\n"
        "    --> made at serve.py:1\n"
        "     |  table = make()\n"
        "    --> released at serve.py:4\n"
        "     |  table = make(2)\n"
        "  test: t.py::test_a\n"
        "  help: keep the tensor as long as the graph, or capture again after replacing it\n"
        "  see: wrongrows show workspace-regrown --fix\n\n"
        "wrongrows: 1 error. Traced 1 of 1 launch of 1 graph.\n");
    assert_contains(shell("cat \"$SCRATCH/json\"").out,
                    "\"range\": \"layer 3 > rope\", \"launch_range\": \"step 7\", \"test\": "
                    "\"t.py::test_a\", \"defined_at\": \"serve.py:5\"");
    assert_contains(audit(lines, "touch -t 200101010000 rec && " AUDIT).err,
                    "y = table[x]\n        (the file has changed");
}

static void a_long_name_is_cut(void **state)
{
    (void)state;
    const struct ran ran = audit(dead_table(text_of("k%03000d", 0), "serve.py"), AUDIT);
    assert_status(ran, 1);
    assert_contains(ran.err, "000... (graph 1, node 1)\n");
}

static void only_a_terminal_gets_colour(void **state)
{
    (void)state;
    if (shell("script -qec true /dev/null").status != 0)
        skip();
    const char *lines = dead_table("gather", "serve.py");
#define ON_A_TERMINAL "TERM=xterm script -qec '" AUDIT "' /dev/null"
    assert_contains(audit(lines, "NO_COLOR= " ON_A_TERMINAL).out, "\033[1;31merror: dead:\033[0m");
    const struct ran plain = audit(lines, "NO_COLOR=1 " ON_A_TERMINAL);
    assert_contains(plain.out, "error: dead:");
    assert_lacks(plain.out, "\033");
}

static const char *sarif_of(const char *lines, const char *options)
{
    return text_of("%s", audit(lines, text_of(AUDIT " --sarif out %s; cat out", options)).out);
}

static void sarif_has_the_line_and_its_relatives(void **state)
{
    (void)state;
    const char *lines = dead_table("a[b](c){0}", "my dir/\xc3\xa9#.py");
    const char *sarif = sarif_of(lines, "");
#define AT_LINE(line)                                                                              \
    "\"physicalLocation\": {\"artifactLocation\": {\"uri\": \"my%20dir/%C3%A9%23.py\", "           \
    "\"uriBaseId\": \"%SRCROOT%\"}, \"region\": {\"startLine\": " line "}}"
    assert_contains(sarif, "{\"ruleId\": \"dead\", \"ruleIndex\": 6, \"level\": \"error\"");
    assert_contains(sarif, "\"locations\": [{" AT_LINE("2") "}]");
    assert_contains(sarif,
                    AT_LINE("4") ", \"message\": {\"text\": \"where the tensor was released");
    assert_contains(sarif, "{\"location\": {" AT_LINE("3") "}}");
    assert_contains(sarif, "read by a\\\\[b\\\\](c){{0}}");
    assert_contains(sarif, "\"executionSuccessful\": true");
    scratch_write("known", "dead\n");
    assert_contains(sarif_of(lines, "--ignore known"), "\"results\": []");
    if (shell("command -v python3").status == 0) {
        scratch_write("out", sarif);
        assert_status(shell("python3 -m json.tool \"$SCRATCH/out\""), 0);
    }
}

static void sarif_prefers_the_projects_own_line(void **state)
{
    (void)state;
#define OVERLAPPING_COPY(location)                                                                 \
    SETTING "text 7 /lib/a.py:5\nfrom 7 venv/site-packages/b.py:6\n"                               \
            "op 1 1 1 " location " copy device 1000 0 device 1004 0 8 1\n"
#define MAIN_URI "\"locations\": [{\"physicalLocation\": {\"artifactLocation\": {\"uri\": "
    assert_contains(sarif_of(OVERLAPPING_COPY("7") "from 7 mine.py:7\n", ""), MAIN_URI "\"mine.py");
    assert_contains(sarif_of(OVERLAPPING_COPY("7"), ""), MAIN_URI "\"file:///lib/a.py\"}");
    assert_contains(sarif_of(OVERLAPPING_COPY("0"), ""), MAIN_URI "\"test\"");
}

static void sarif_does_not_call_a_failed_audit_clean(void **state)
{
    (void)state;
    assert_contains(sarif_of("", ""), "\"executionSuccessful\": false");
    const char *sarif = sarif_of(SETTING "op 1 1 1 5 memset 1000 0 8 1 0\nlost no room\n", "");
    assert_contains(sarif, "\"executionSuccessful\": false");
    assert_contains(sarif, "{\"level\": \"error\", \"message\": {\"text\": \"lost: no room\"}}");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_statement_is_quoted_without_its_indentation),
        cmocka_unit_test(quoted_source_stays_text),
        cmocka_unit_test(only_a_source_file_is_read),
        cmocka_unit_test(a_finding_shows_all_that_is_known),
        cmocka_unit_test(a_long_name_is_cut),
        cmocka_unit_test(only_a_terminal_gets_colour),
        cmocka_unit_test(sarif_has_the_line_and_its_relatives),
        cmocka_unit_test(sarif_prefers_the_projects_own_line),
        cmocka_unit_test(sarif_does_not_call_a_failed_audit_clean),
    };
    setlocale(LC_CTYPE, "C.UTF-8");
    return cmocka_run_group_tests(tests, scratch_create, scratch_remove);
}
