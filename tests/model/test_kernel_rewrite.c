/* The rewrite on random text. FUZZ_ROUNDS=N runs it for longer. */
#include "cmocka_prelude.h"

#undef skip /* the rewrite has its own */
#include "model/compiler/rewrite.h"

#include <stdlib.h>
#include <string.h>

/* clang-format off */
static const char *const plain[] = {
    "k", "int", "void", "T", "1", "1'0", "(", ")", "[", "]", "{", "}", "< ", ">", ">>>", ",", ";",
    "::", ":", "=", "*", "...", "->", "\n", "\"", "'", "\\", "R\"x(", ")x\"",
    "template <", "class", "struct", "namespace", "extern", "\"C\"", "static", "operator", "if",
    "asm", "new", "__attribute__((x))", "\n# 7 \"f.cu\"\n", "\n# 1 \"", "\n#pragma once\n", "\xff"};
static const char *const cuda[] = {
    "<<<", "<<<1, 1>>>(", "__global__", "__global__ void k(", ") {", "__device__", "__host__",
    "__shared__", "extern __shared__", "__constant__", "__launch_bounds__(", "model_host_code"};
/* clang-format on */

#define PICK(words) (words)[random() % (long)(sizeof(words) / sizeof *(words))]

static char *random_text(bool with_cuda)
{
    struct capture text;
    FILE *out = capture_begin(&text);

    for (long left = random() % 40; left > 0; left--) {
        const char *word = with_cuda && random() % 3 == 0 ? PICK(cuda) : PICK(plain);

        /* Three in a row would be a launch. */
        fprintf(out, !with_cuda && strchr(word, '<') ? "x %s " : "%s ", word);
    }
    return capture_end(&text);
}

static size_t count_lines(const char *text)
{
    size_t count = 0;

    for (; *text; text++)
        count += *text == '\n';
    return count;
}

/* NULL if it was refused. */
static char *rewritten(const char *text)
{
    struct capture output, errors;
    const bool possible = rewrite(text, capture_begin(&output), capture_begin(&errors));
    char *result = capture_end(&output);

    assert_int_equal(count_lines(capture_end(&errors)), !possible);
    return possible ? result : NULL;
}

static long rounds(void)
{
    const char *wanted = getenv("FUZZ_ROUNDS");

    return wanted ? strtol(wanted, NULL, 10) : 5000;
}

static void text_without_cuda_is_unchanged(void **state)
{
    (void)state;
    srandom(1);
    for (long left = rounds(); left > 0; left--) {
        char *text = random_text(false), *merged = merge_passes(text, text);
        char *result = rewritten(text);

        assert_string_equal(merged, text);
        assert_non_null(result);
        assert_string_equal(result, text);
        arena_free();
    }
}

static void any_text_keeps_its_lines(void **state)
{
    (void)state;
    srandom(2);
    for (long left = rounds(); left > 0; left--) {
        char *text = random_text(true), *other = text_of("%s", text);

        for (char *at = other; (at = strchr(at, '1')); at++)
            *at = '2';

        char *merged = merge_passes(text, other), *result = rewritten(merged);

        /* Only a raw string holds line breaks that an edit could copy or drop. */
        if (result && !strstr(text, "R\"") && count_lines(result) != count_lines(merged))
            fail_msg("%s\nbecame\n%s", merged, result);
        arena_free();
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(text_without_cuda_is_unchanged),
        cmocka_unit_test(any_text_keeps_its_lines),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
