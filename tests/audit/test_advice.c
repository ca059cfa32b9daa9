/* Which fix a finding is given. */
#include "cmocka_prelude.h"

#include "audit/report/report.h"
#include "recordings.h"
#include "shell.h"

#include <string.h>

#define KERNEL(name) "kernel " name " 2 1 1 1 1 1 full -\n"
#define TOUCH(operation, access, address) "touch " operation " " access " " address " 64 1 64\n"
#define SEEN(operation) "seen " operation " whole plain\n"

static struct reported only_finding(const char *lines)
{
    const char *after_header = strchr(sealed_lines(text_of(SETTING "%s", lines)), '\n');
    const char *text = text_of("wrongrows-recording 2%s", after_header);
    struct recording *recording = allocate(1, sizeof *recording);
    assert_null(refusal_of(text, strlen(text), recording));
    const struct report report = report_of(recording, NULL, (struct ignores){0});
    assert_int_equal(report.findings.count, 1);
    return report.findings.items[0];
}

static const struct lesson *first_lesson(const char *lines)
{
    return only_finding(lines).advice.lessons[0];
}

static void a_use_that_may_come_before_its_allocation_needs_a_wait(void **state)
{
    (void)state;
    const struct reported reported =
        only_finding("op 1 1 1 5 alloc 5000 64\nop 2 2 1 6 memset 5000 0 64 1 0\n");
    const struct waits waits = waits_to_show(&reported);
    assert_int_equal(waits.count, 1);
    assert_true(waits.items[0].stream == 2 && waits.items[0].awaited_stream == 1);
}

#define CLASH                                                                                      \
    "op 1 1 1 5 " KERNEL("1") TOUCH("1 0", "write", "1000") "clash 1 0 read-write 1000 plain\n"

static void blocks_that_share_an_atomic_may_lack_a_fence(void **state)
{
    (void)state;
    assert_contains(first_lesson(CLASH TOUCH("1 0", "atomic", "2000") SEEN("1 0"))->fix,
                    "__threadfence()");
    assert_string_equal(first_lesson(CLASH SEEN("1 0"))->bug, "in-place-gather");
}

#define FILLS_AND_READS(op, stream, name)                                                          \
    "op " op " " stream " 1 5 " KERNEL(name) TOUCH(op " 0", "write", "1000")                       \
        TOUCH(op " 0", "read", "1000") SEEN(op " 0")

static void one_kernel_that_fills_and_reads_on_two_streams_shares_a_workspace(void **state)
{
    (void)state;
    assert_string_equal(
        first_lesson(FILLS_AND_READS("1", "1", "1") FILLS_AND_READS("2", "2", "1"))->bug,
        "shared-scratch");
    assert_string_equal(
        first_lesson(FILLS_AND_READS("1", "1", "1") FILLS_AND_READS("2", "2", "2"))->bug,
        "early-fork");
}

/* An upload refills the buffer that the other branch reads. */
#define REFILL(capture)                                                                            \
    "capture 1 1\ncaptured 1\ngraph 1 2 " capture                                                  \
    "\nnode 1 1 5 " KERNEL("1") "node 1 2 6 copy device 1000 0 pinned 9000 0 64 1\nlaunch 1 1 1 "  \
                                "0 1 looked\n" TOUCH("1 1", "read", "1000") SEEN("1 1")

static void a_refill_lacks_a_wait_or_in_a_built_graph_a_dependency(void **state)
{
    (void)state;
    assert_contains(first_lesson(REFILL("1"))->fix, "the fork or the join");
    assert_contains(first_lesson(REFILL("0"))->fix, "dependency");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_use_that_may_come_before_its_allocation_needs_a_wait),
        cmocka_unit_test(blocks_that_share_an_atomic_may_lack_a_fence),
        cmocka_unit_test(one_kernel_that_fills_and_reads_on_two_streams_shares_a_workspace),
        cmocka_unit_test(a_refill_lacks_a_wait_or_in_a_built_graph_a_dependency),
    };
    return cmocka_run_group_tests(tests, NULL, free_arena);
}
