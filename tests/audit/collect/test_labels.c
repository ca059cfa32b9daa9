/* NVTX ranges and pytest's tests, from the program's calls to the lines of its part. */
#include "cmocka_prelude.h"

#include "audit/collect/labels.h"
#include "audit/collect/recorder.h"
#include "base/text.h"
#include "shell.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static int start(void **state)
{
    return scratch_create(state) || setenv(AUDIT_FOLDER, getenv("SCRATCH"), 1) || /* NOLINT */
           unsetenv("PYTEST_CURRENT_TEST") || !audit_start("model");
}

/* The lines that come before an operation at that location. */
static const char *labels_at(uint32_t location)
{
    audit_line("here");
    audit_label_work(location);
    audit_flush();
    return text_of("%s", shell("tac \"$SCRATCH\"/*.part | sed '/^here$/,$d' | tac").out);
}

static void a_line_is_written_only_when_the_range_changes(void **state)
{
    (void)state;
    assert_string_equal(labels_at(1), "");
    assert_int_equal(audit_push_range(0, "step 7"), 0);
    assert_int_equal(audit_push_range(0, ""), 1);
    assert_int_equal(audit_push_range(0, "two\nlines"), 2);
    assert_string_equal(labels_at(1), "range step 7 > two?lines\n");
    assert_string_equal(labels_at(1), "");
    const char *captured = audit_kept_range();
    assert_int_equal(audit_pop_range(0), 2);
    assert_int_equal(audit_pop_range(0), 1);
    assert_string_equal(labels_at(1), "range step 7\n");
    assert_int_equal(audit_pop_range(0), 0);
    assert_int_equal(audit_pop_range(0), -1);
    assert_string_equal(labels_at(1), "range\n");
    assert_null(audit_kept_range());
    assert_string_equal(captured, "step 7 > two\nlines");
}

static void domains_need_not_nest(void **state)
{
    (void)state;
    audit_push_range(1, "a");
    assert_int_equal(audit_push_range(2, "b"), 0);
    audit_push_range(0, "c");
    assert_int_equal(audit_pop_range(3), -1);
    audit_pop_range(2);
    assert_string_equal(audit_kept_range(), "a > c");
    audit_pop_range(1);
    assert_string_equal(audit_kept_range(), "c");
    audit_pop_range(0);
}

static void long_and_deep_ranges_are_cut_between_characters(void **state)
{
    (void)state;
    const char *name = "";
    for (int i = 0; i < 400; i++)
        name = text_of("%s模", name);
    audit_push_range(0, "ab");
    for (int depth = 1; depth <= 100; depth++)
        assert_int_equal(audit_push_range(0, name), depth);
    assert_string_equal(audit_kept_range(), text_of("ab > %.990s", name));
    for (int depth = 100; depth >= 1; depth--)
        assert_int_equal(audit_pop_range(0), depth);
    assert_string_equal(audit_kept_range(), "ab");
    audit_pop_range(0);
}

static void *range_of_thread(void *unused)
{
    (void)unused;
    return (void *)audit_kept_range();
}

static void each_thread_has_its_own_ranges(void **state)
{
    pthread_t thread;
    void *range = state;
    audit_push_range(0, "main");
    assert_false(pthread_create(&thread, NULL, range_of_thread, NULL) ||
                 pthread_join(thread, &range));
    assert_null(range);
    audit_pop_range(0);
}

static void the_running_test_is_followed(void **state)
{
    (void)state;
    setenv("PYTEST_CURRENT_TEST", "t.py::test_a[1 2] (setup)", 1);
    assert_string_equal(labels_at(2), "test t.py::test_a[1 2] (setup)\n");
    setenv("PYTEST_CURRENT_TEST", "t.py::test_a[1 2] (call)", 1);
    assert_string_equal(labels_at(2), "test t.py::test_a[1 2]\n");
    assert_string_equal(labels_at(3), "");
    unsetenv("PYTEST_CURRENT_TEST");
    assert_string_equal(labels_at(1), "test\n");
}

/* The program prints the ranges that the library holds for it. */
static void nvtx_itself_hands_its_ranges_over(void **state)
{
    (void)state;
    const char *header = "\"$(dirname \"$(command -v \"$NVCC\")\")\"/../include/nvtx3";
    if (shell("test -e %s/nvToolsExt.h", header).status != 0)
        skip();
    scratch_write(
        "user.c",
        "#include <nvToolsExt.h>\n#include <stdio.h>\n"
        "const char *audit_kept_range(void);\n"
        "int main(void) {\n"
        "    nvtxEventAttributes_t event = {NVTX_VERSION, NVTX_EVENT_ATTRIB_STRUCT_SIZE};\n"
        "    nvtxDomainHandle_t engine = nvtxDomainCreateA(\"engine\");\n"
        "    nvtxMarkA(\"mark\"), nvtxRangeEnd(nvtxRangeStartA(\"not a thread's\"));\n"
        "    nvtxRangePushA(\"text\"), nvtxRangePushW(L\"wide\\u00e9\"), nvtxRangePushEx(&event);\n"
        "    event.messageType = NVTX_MESSAGE_TYPE_REGISTERED;\n"
        "    event.message.registered = nvtxDomainRegisterStringA(engine, \"registered\");\n"
        "    nvtxDomainRangePushEx(engine, &event);\n"
        "    event.messageType = NVTX_MESSAGE_TYPE_ASCII, event.message.ascii = \"event\";\n"
        "    printf(\"%d \", nvtxDomainRangePushEx(NULL, &event));\n"
        "    puts(audit_kept_range());\n"
        "    nvtxRangePop(), nvtxRangePop(), nvtxRangePop(), puts(audit_kept_range());\n"
        "    nvtxDomainRangePop(nvtxDomainCreateW(L\"engine\")), puts(audit_kept_range());\n"
        "}\n");
    const struct ran ran = shell(
        "cc -shared -fPIC -Itools tools/audit/collect/inject/nvtx.c tools/audit/containers/*.c "
        "tools/audit/collect/labels.c tools/audit/collect/containers.c tools/audit/collect/rank.c "
        "tools/audit/collect/recorder.c tools/audit/collect/steady.c -lpthread -o "
        "\"$SCRATCH/tool.so\" && cd \"$SCRATCH\" && "
        "cc -I%s user.c ./tool.so -ldl -o user && NVTX_INJECTION64_PATH=./tool.so ./user",
        header);
    assert_status(ran, 0);
    assert_string_equal(ran.out, "3 text > wide? > registered > event\ntext > registered\ntext\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_line_is_written_only_when_the_range_changes),
        cmocka_unit_test(domains_need_not_nest),
        cmocka_unit_test(long_and_deep_ranges_are_cut_between_characters),
        cmocka_unit_test(each_thread_has_its_own_ranges),
        cmocka_unit_test(the_running_test_is_followed),
        cmocka_unit_test(nvtx_itself_hands_its_ranges_over),
    };
    return cmocka_run_group_tests(tests, start, scratch_remove);
}
