/* The file of known findings, as people type and save it. */
#include "cmocka_prelude.h"

#include <string.h>

#include "audit/report/ignore.h"
#include "recordings.h"
#include "shell.h"

static const struct finding race = {
    .kind = FINDING_UNORDERED,
    .participants = {{.name = "_ZN2at5scaleIfLi4EEEvPT_", .location = "/srv/my app/serve.py:21"},
                     {.name = "copy", .location = ""}},
    .participant_count = 2};

static bool ignores_it(const char *text)
{
    struct ignores ignores;
    const char *problem = ignores_parse(text, strlen(text), &ignores);
    if (problem)
        fail_msg("%s: %s", text, problem);
    return is_ignored(ignores, &race);
}

static void rules_that_match(void **state)
{
    (void)state;
    static const char *const files[] = {"unordered",
                                        "*",
                                        "unordered copy",
                                        "unordered scale",
                                        "unordered scale<float, 4> copy",
                                        "unordered copy sc*<*4>",
                                        "* *at::scale*",
                                        "unordered _ZN2at5scaleIfLi4EEEvPT_",
                                        "unordered serve.py:21",
                                        "unordered \"/srv/my app/*\"",
                                        "unordered '/srv/my app/*', 'copy'",
                                        "`unordered`: \u201cscale\u201d \u2018copy\u2019",
                                        "unordered: scale, copy # known",
                                        "\xef\xbb\xbfUnordered\tSCALE\r\n",
                                        "# known\r\rblocks x\r  unordered scale\xc2\xa0\r"};
    for (size_t i = 0; i < LENGTH(files); i++)
        if (!ignores_it(files[i]))
            fail_msg("%s", files[i]);
}

static void rules_that_do_not(void **state)
{
    (void)state;
    static const char *const files[] = {"",
                                        "# unordered",
                                        "blocks scale",
                                        "unordered scal",
                                        "unordered scale memset",
                                        "unordered scale scale",
                                        "unordered serve.py:2",
                                        "unordered [s]cale"};
    for (size_t i = 0; i < LENGTH(files); i++)
        if (ignores_it(files[i]))
            fail_msg("%s", files[i]);
}

static const char *problem_with(const char *text)
{
    return ignores_parse(text, strlen(text), &(struct ignores){0});
}

static void mistakes_are_named(void **state)
{
    (void)state;
    assert_contains(
        problem_with("\r\nhost\r\nscale\r\n"),
        "line 3 starts with 'scale', which is not one of the kinds: unordered, blocks,");
    assert_contains(problem_with("host a b c"), "line 1 has more than two names");
    assert_contains(problem_with("host \"a"), "\" that is not closed");
    assert_contains(problem_with("host 'a\""), "' that is not closed");
    assert_contains(problem_with("host a<b # c"), "< that is not closed");
    assert_contains(problem_with("host \"\""), "an empty name");
    assert_contains(ignores_parse("h\0o\0s\0t\0", 8, &(struct ignores){0}), "save it as UTF-8");
    const char *many = "host\n";
    for (int i = 0; i < 10; i++)
        many = text_of("%s%s", many, many);
    assert_contains(problem_with(many), "line 1001 is past the limit");
}

/* No text without the finding's kind or a star may ignore it. */
static void random_files(void **state)
{
    (void)state;
    static const char *const pieces[] = {"unordered", "host",  "*",    " ",    " ",           "\n",
                                         "\r",        "\"",    "<",    ">",    "#",           ",",
                                         ":",         "scale", "\xc2", "\xa0", "\xef\xbb\xbf"};
    uint64_t seed = 1;
    int ignored = 0;
    for (int round = 0; round < 20000; round++) {
        const char *text = "";
        for (uint32_t i = random_below(&seed, 8); i > 0; i--)
            text = text_of("%s%s", text, pieces[random_below(&seed, LENGTH(pieces))]);
        if (!problem_with(text) && ignores_it(text)) {
            assert_true(strstr(text, "unordered") || strchr(text, '*'));
            ignored++;
        }
        arena_free();
    }
    assert_true(ignored > 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rules_that_match),
        cmocka_unit_test(rules_that_do_not),
        cmocka_unit_test(mistakes_are_named),
        cmocka_unit_test(random_files),
    };
    return cmocka_run_group_tests(tests, NULL, free_arena);
}
