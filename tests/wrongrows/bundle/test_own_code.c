/* Code unlike the kit's own must be bundled as it is, or refused with advice. */
#include "bundling.h"

#define BUGGY "kit/src/repros/frozen-scalar/step.cu"
#define FIXED "kit/src/fixed/frozen-scalar/step.cu"
#define MAIN "kit/src/repros/frozen-scalar/main.c"

static void append(const char *file, const char *text)
{
    scratch_write("more", text);
    assert_status(shell("cd \"$SCRATCH\" && cat more >>%s", file), 0);
}

static void append_to_steps(const char *text)
{
    append(BUGGY, text);
    append(FIXED, text);
}

/* All of this in one bundle, since each costs two compilations. */
static void whatever_is_valid_apart_and_as_cpp_is_kept(void **state)
{
    (void)state;
    copy_kit("frozen-scalar");
    scratch_write(
        "kit/src/repros/frozen-scalar/mine.cuh",
        "\xef\xbb\xbf#pragma once\r\n#include \"step.h\"\r\nenum { PAGES = 3 }; // no line end");
    static const char code[] =
        "#include <vector>\n"
        "#define TWICE(x) \\\n    (2 * (x)) // a comment with { and \"\n"
        "template <class T, int N = 2> struct box {\n    T items[N];\n};\n"
        "const char *odd = \"}; /* watch_input(\", mark = '{';\n"
        "const char *raw = R\"x(\n)\" {\n)x\";\n"
        "int bark(int bug)\n{\n    return TWICE(1'000) + PAGES + mark + bug;\n}\n"
        "#define size 3 // the helpers have variables of this name\n";
    append_to_steps("  #  include \"mine.cuh\"\n#include \"floats.h\"\n");
    append_to_steps(code);
    append(BUGGY, "/*\n * one\n */\n#define N \\\n 1\n#if N == 1\nenum { M = 1 };\n#endif\n");
    append(FIXED, "/*\n * two\n */\n#define N \\\n 2\n#if N == 2\nenum { M = 2 };\n#endif\n");
    append(MAIN, "#include \"mine.cuh\"\nvoid look(struct rows r) { watch_input(r); }\n");
    /* A header with no guard, one with a name of the kit's, and one that only the fix has. */
    assert_status(shell("sed -i '/pragma once/d' \"$SCRATCH/kit/src/repros/frozen-scalar/step.h\""),
                  0);
    scratch_write("kit/src/repros/frozen-scalar/pool.h", "enum { MY_POOL };");
    scratch_write("kit/src/fixed/frozen-scalar/table.inc", "enum { MY_TABLE = MY_POOL };\n");
    append(FIXED, "#include \"pool.h\"\n#include \"table.inc\"\nint table = MY_TABLE;\n");
    scratch_write("kit/src/repros/frozen-scalar/notes.txt", "private");
    assert_status(bundle(NO_NVCC, "frozen-scalar -o out"), 0);
    assert_repro_fails_and_fix_passes();
    assert_contains(scratch_text("out/repro-sources/fixed/frozen-scalar/step.cu"), code);
    assert_status(shell("grep -r private \"$SCRATCH/out/repro-sources/repros\""), 1);
}

static void a_bug_with_no_fix_has_one_variant(void **state)
{
    (void)state;
    copy_kit("frozen-scalar");
    assert_status(shell("cd \"$SCRATCH\" && rm kit/model/fixed/* " FIXED), 0);
    assert_status(bundle(NO_NVCC, "frozen-scalar -o out"), 0);
    assert_contains(report_text(), "No fix is known yet.");
    assert_contains(report_text(), "(exited with 1)");
    assert_lacks(report_text(), "FIXED");
}

static void what_only_nvcc_takes_is_kept(void **state)
{
    (void)state;
    if (!have_nvcc())
        skip();
    copy_kit("frozen-scalar");
    append(
        BUGGY,
        "__global__ void lane(int *x)\n{\n    asm(\"mov.u32 %0, %%laneid;\" : \"=r\"(*x));\n}\n");
    assert_status(bundle(REAL_NVCC, "frozen-scalar -o out"), 0);
    assert_contains(report_text(), "compiled with nvcc");
}

static void assert_refused(const char *nvcc, const char *file, const char *text, const char *cause)
{
    copy_kit("frozen-scalar");
    append(MAIN, "int twice;\n");
    append(file, text);
    const struct ran ran = bundle(nvcc, "frozen-scalar -o out");
    assert_status(ran, 2);
    assert_contains(ran.err, cause);
    assert_contains(ran.err, "nothing was written");
    assert_status(shell("cd \"$SCRATCH\" && [ ! -e out ] && rm -r kit"), 0);
}

static void what_does_not_compile_is_refused(void **state)
{
    (void)state;
    assert_refused(NO_NVCC, FIXED, "static int twice;\n", "-DFIXED");
    assert_refused(NO_NVCC, MAIN, "int *only_c(void) { return malloc(4); }\n", "void");
    assert_refused(NO_NVCC, BUGGY, "#include \"../elsewhere.h\"\n", "elsewhere.h");
    assert_refused(NO_NVCC, "kit/src/repros/frozen-scalar/standalone.cu", "typo\n", "typo");
    if (have_nvcc())
        assert_refused(REAL_NVCC, BUGGY, "static int twice;\n", "twice");
}

static void a_descriptor_out_of_order_is_refused_with_advice(void **state)
{
    (void)state;
    if (shell("${CXX:-c++} --version | grep -q clang").status == 0)
        skip(); /* it takes any order */
    copy_kit("frozen-scalar");
    assert_status(shell("sed -i 's/^    .name = /    .needs_gpu = false,\\n&/' \"$SCRATCH\"/" MAIN),
                  0);
    const struct ran ran = bundle(NO_NVCC, "frozen-scalar -o out");
    assert_status(ran, 2);
    assert_contains(ran.err, "order of the members in common/bug.h");
}

static void a_refusal_leaves_an_earlier_bundle_as_it_was(void **state)
{
    (void)state;
    assert_status(shell("mkdir \"$SCRATCH/out\""), 0);
    scratch_write("out/repro.cu", "earlier");
    assert_status(bundle("false", "frozen-scalar --force -o out"), 2);
    assert_string_equal(shell("cd \"$SCRATCH/out\" && ls && cat *").out, "repro.cu\nearlier");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(whatever_is_valid_apart_and_as_cpp_is_kept),
        SCRATCH_TEST(a_bug_with_no_fix_has_one_variant),
        SCRATCH_TEST(what_only_nvcc_takes_is_kept),
        SCRATCH_TEST(what_does_not_compile_is_refused),
        SCRATCH_TEST(a_descriptor_out_of_order_is_refused_with_advice),
        SCRATCH_TEST(a_refusal_leaves_an_earlier_bundle_as_it_was),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
