/* PyTorch's race on its generator is one note, and nothing that only looks like it is. */
#include "cmocka_prelude.h"

#include "audit/report/report.h"
#include "recordings.h"

#include <string.h>

#define TEXTS "text 7 _ZN2at6native11FillFunctorIlEE\ntext 8 train.py:3\n"
#define FILL(op, stream, location, address)                                                        \
    "op " op " " stream " 1 " location " kernel 7 1 1 1 128 1 1 full -\ntouch " op                 \
    " 0 write " address " 8 1 8\nseen " op " 0 whole plain\n"

/* The seed is at 1000 and the offset at 1200. The capture is at text 5, and the replay at text 6.
 */
#define CAPTURED "capture 1 1\ncaptured 1\ngraph 1 1 1\nnode 1 1 5 kernel 1 1 1 1 1 1 1 full -\n"
#define LAUNCHED(op)                                                                               \
    "launch " op " 2 1 6 1 looked\ntouch " op " 1 read 1000 8 2 512\nseen " op " 1 whole plain\n"
#define FILLS(seed, offset, stream, text)                                                          \
    FILL(seed, stream, text, "1000") FILL(offset, stream, text, "1200")
#define CAPTURE(seed, offset) FILLS(seed, offset, "1", "5") CAPTURED
#define REPLAY(seed, offset, op) FILLS(seed, offset, "2", "6") LAUNCHED(op)
#define GENERATOR CAPTURE("1", "2") REPLAY("3", "4", "5")
#define TORCH "library torch 2.11.0+cu130\n"

static struct report report_on(const char *lines)
{
    return report_of(recording_of_lines(text_of(SETTING TEXTS "%s", lines)), NULL,
                     (struct ignores){0});
}

static void the_generators_race_is_one_note(void **state)
{
    (void)state;
    const struct report report = report_on(TORCH GENERATOR);
    assert_int_equal(report_exit_code(&report), 0);
    assert_int_equal(report.errors + report.possible + report.ignored, 0);
    assert_int_equal(report.findings.count, 2);

    struct capture capture;
    report_print(&report, capture_begin(&capture));
    const char *printed = capture_end(&capture), *note = strstr(printed, "pytorch-generator");
    assert_non_null(note);
    assert_null(strstr(note + 1, "pytorch-generator"));
    assert_non_null(strstr(note, "torch.cuda.synchronize()"));
    assert_null(strstr(printed, "unordered"));

    const char *json = report_json(&report);
    assert_non_null(strstr(json, "\"findings\": [],\n  \"ignored\": []"));
    assert_non_null(strstr(strstr(json, "\"known_issues\""), "FillFunctorIl"));
}

static void it_is_tied_to_a_version(void **state)
{
    (void)state;
    assert_int_equal(report_on(GENERATOR).errors, 1);
    assert_int_equal(report_on("library torch 2.110.0\n" GENERATOR).errors, 1);
    assert_int_equal(report_on("library other 2.11.0\n" GENERATOR).errors, 1);
}

static void a_users_own_fills_stay_an_error(void **state)
{
    (void)state;
    /* Just before the capture, and read by the graph; but from a line of its own. */
    struct report report = report_on(TORCH FILL("1", "1", "8", "1400") CAPTURE("2", "3")
                                         REPLAY("4", "5", "6") "touch 6 1 read 1400 8 1 8\n");
    assert_int_equal(report.errors, 1);
    assert_int_equal(report.findings.items[0].finding.address, 0x1400);
    assert_int_equal(report.known_issues.count, 1);

    /* From the very lines of the capture and the replay, but beside neither. */
    report = report_on(TORCH GENERATOR FILL("6", "1", "5", "1400") FILL("7", "2", "6", "1400"));
    assert_int_equal(report.errors, 1);
    assert_int_equal(report.findings.items[0].finding.address, 0x1400);
    assert_int_equal(report_exit_code(&report), 1);

    /* On the generator's own bytes. */
    report = report_on(TORCH CAPTURE("1", "2") FILL("3", "2", "8", "1000"));
    assert_int_equal(report.errors, 1);
    assert_int_equal(report.known_issues.count, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_generators_race_is_one_note),
        cmocka_unit_test(it_is_tied_to_a_version),
        cmocka_unit_test(a_users_own_fills_stay_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, free_arena);
}
