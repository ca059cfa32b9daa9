/* --format json and --format junit. */
#include "kit.h"

#include "made_up.h"
#include "system/markup.h"

static const char *exported(const char *arguments, int status)
{
    const struct ran ran = in_kit(text_of("wrongrows %s", arguments));
    assert_int_equal(ran.status, status);
    return text_of("%s", ran.out);
}

static void any_bytes_stay_text(void **state)
{
    (void)state;
    const char *hostile = "<a b=\"&\">]]>\\\n\033\xff\xef\xbf\xbe\xed\xa0\x80\u00e9";
    assert_string_equal(json_quoted(hostile), "\"<a b=\\\"&\\\">]]>\\\\\\u000a\\u001b\\ufffd"
                                              "\xef\xbf\xbe\\ufffd\\ufffd\\ufffd\u00e9\"");
    struct capture capture;
    xml_write(capture_begin(&capture), hostile);
    assert_string_equal(capture_end(&capture),
                        "&#60;a b=&#34;&#38;&#34;&#62;]]&#62;\\&#10;&#xfffd;&#xfffd;&#xfffd;"
                        "&#xfffd;&#xfffd;&#xfffd;\u00e9");
}

static void a_run_has_each_verdict_and_fails_as_its_exit_code_does(void **state)
{
    (void)state;
    kit_bug("gpu", "alpha", "wrong=all");
    kit_bug("gpu", "beta", "wrong=");
    const char *out = exported("run --format json --label 'a\"b'", 0);
    assert_contains(out, "{\"format\": 1, \"command\": \"run\",\n \"gpus\": [\n  {\"name\": "
                         "\"a\\\"b device 0, Test GPU (SM90)\"");
    assert_contains(out, "\"verdict\": \"verified\", \"grade\": \"passed\"");
    assert_contains(out, "\"verdict\": \"inconclusive\", \"grade\": \"skipped\"");
    assert_contains(out, "\"first_wrong_trial\": null");
    assert_contains(out, "\"problems\": [],\n \"exit_code\": 0}\n");
    assert_lacks(out, "Summary");
    assert_contains(exported("run --format junit", 0),
                    "tests=\"2\" failures=\"0\" errors=\"0\" skipped=\"1\"");
    assert_contains(exported("run --format junit --strict", 1), "<failure message=\"inconclusive");
    assert_contains(exported("run --format junit --require-driver 2", 1),
                    "name=\"driver\"><failure message=\"the driver is 1.2.3");
    kit_program("gpu/fixed/alpha", "wrong=replays", "");
    kit_program("gpu/fixed/beta", "error=lost", "");
    out = exported("run --format junit", 2);
    assert_contains(out, "<failure message=\"FAILED in 30/33 trials\">");
    assert_contains(out, "<error message=\"error: lost\">");
}

static void a_run_of_nothing_is_no_pass(void **state)
{
    (void)state;
    kit_bug("model", "alpha", "skip=old");
    assert_contains(exported("run --backend model --format junit", 2),
                    "name=\"nothing-ran\"><error");
}

static void a_comparison_has_each_verdict_and_problem(void **state)
{
    (void)state;
    add_fleet();
    in_kit("sed -i '/,89,3,.*beta,one,fixed/s/30,0,0/30,4,4/; /,89,7,/d' n1");
    const char *out = exported("compare node n0 n1 absent --format json", 2);
    assert_contains(out,
                    "\"verdict\": \"FAILED\", \"was\": \"verified\", \"change\": \"fix-fails\"");
    assert_contains(out, "\"verdict\": \"verified\", \"was\": \"verified\", \"change\": \"none\"");
    assert_contains(out, "{\"kind\": \"gpu-lost\", \"where\": \"n1\", \"grade\": \"failure\"");
    assert_contains(out,
                    "{\"kind\": \"not-compared\", \"where\": \"absent\", \"grade\": \"error\"");
    assert_contains(out, "\"exit_code\": 2}");
    assert_contains(exported("compare node n1 --format junit", 1),
                    "<testcase classname=\"n1 device 3\" name=\"beta (one)\"><failure");
    assert_lacks(exported("compare node n0 --format junit", 0), "<failure");
    assert_refused("table node --format json", "--format");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        KIT_TEST(any_bytes_stay_text),
        KIT_TEST(a_run_has_each_verdict_and_fails_as_its_exit_code_does),
        KIT_TEST(a_run_of_nothing_is_no_pass),
        KIT_TEST(a_comparison_has_each_verdict_and_problem),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
