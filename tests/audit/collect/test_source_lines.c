/* A C caller's place, from its stack to its line. */
#include "cmocka_prelude.h"

#include "audit/recording/source_lines.h"
#include "base/text.h"
#include "shell.h"

#include <stdlib.h>

#define COLLECTOR_SOURCES                                                                          \
    "tools/audit/collect/recorder.c tools/audit/collect/steady.c tools/audit/collect/rank.c "      \
    "tools/audit/collect/locations.c "                                                             \
    "tools/audit/collect/containers.c tools/audit/containers/hash_table.c "                        \
    "tools/audit/collect/frameworks/native_frames.c"

static const char *part_of_user(void)
{
    assert_status(shell("cd \"$SCRATCH\" && WRONGROWS_AUDIT=. ./'a user' && mv ./*.part part && "
                        "printf 'op 1 1' >>part"),
                  0);
    resolve_locations(text_of("%s/part", getenv("SCRATCH")));
    return text_of("%s", shell("sed \"s|$SCRATCH/||; s| /.*/| |\" \"$SCRATCH/part\"").out);
}

static const char *part_built_with(const char *flags)
{
    assert_status(shell("cc -Icommon -Itools %s \"$SCRATCH/user.c\" " COLLECTOR_SOURCES
                        " -ldl -lpthread -o \"$SCRATCH/a user\"",
                        flags),
                  0);
    return part_of_user();
}

/* Builds and runs a program that calls a stand-in for CUDA from line 5, and returns its part. */
static const char *part_with(const char *flags)
{
    scratch_write("user.c", "#include \"audit/collect/locations.h\"\n"
                            "int cudaMemset(void) { return (int)audit_caller() + 1; }\n"
                            "int forward(void)\n{\n    return cudaMemset() - 1;\n}\n"
                            "#include \"audit/collect/recorder.h\"\n"
                            "int main(void) { audit_start(\"gpu\"); return forward() - 1; }\n");
    return part_built_with(flags);
}

static void it_is_the_line_that_called_cuda(void **state)
{
    (void)state;
    assert_contains(part_with("-g"), "\ntext 1 user.c:5\nfrom 1 user.c:8\nop 1 1");
    assert_contains(part_with("-g -O2"), "\ntext 1 user.c:5\nfrom 1 user.c:8\nop 1 1");
}

static void a_function_is_not_its_own_caller(void **state)
{
    (void)state;
    scratch_write("user.c", "#include \"audit/collect/locations.h\"\n"
                            "int cudaMemset(void) { return (int)audit_caller(); }\n"
                            "int step(int depth)\n{\n    if (depth) return step(depth - 1);\n"
                            "    return cudaMemset();\n}\n"
                            "#include \"audit/collect/recorder.h\"\n"
                            "int main(void) { audit_start(\"gpu\"); return step(2) - 1; }\n");
    assert_contains(part_built_with("-g"), "\ntext 1 user.c:6\nfrom 1 user.c:9\nop 1 1");
}

static void without_lines_it_is_the_function(void **state)
{
    (void)state;
    assert_contains(part_with(""), "\ntext 1 forward (a user+0x");
}

static void the_temporary_file_of_nvcc_is_never_named(void **state)
{
    (void)state;
    assert_contains(part_with("-g -fdebug-prefix-map=\"$SCRATCH\"/user.c=/tmp/user.cudafe1.cpp"),
                    "\ntext 1 forward (line 5)\n");
}

static void stubs_and_headers_of_nvcc_are_passed_over(void **state)
{
    (void)state;
    if (shell("command -v \"$NVCC\"").status != 0)
        skip();
    const char *source = "tests/audit/collect/frameworks/launches.cu";
    const char *expected =
        text_of("process gpu a user\n%sop 1 1",
                shell("caller=$(grep -n 'caller \\*/' %s | cut -d: -f1); awk -v caller=$caller "
                      "'/call [0-9] \\*\\// { print \"text\", ++n, \"launches.cu:\" NR; "
                      "if (n <= 2) print \"from\", n, \"launches.cu:\" caller }' %s",
                      source, source)
                    .out);
    assert_contains(expected, "\ntext 8 ");
    static const char *const levels[] = {"-O0", "-O2"};
    for (size_t i = 0; i < LENGTH(levels); i++) {
        assert_status(shell("cc -r -Itools " COLLECTOR_SOURCES " -o \"$SCRATCH/collector.o\" && "
                            "\"$NVCC\" %s -g -Xcompiler -gdwarf-4 %s \"$SCRATCH/collector.o\" "
                            "$(sed -n 's/^WRAP(\\([^,]*\\).*/-Xlinker --wrap=\\1/p' %s) "
                            "-o \"$SCRATCH/user\" && mv \"$SCRATCH/user\" \"$SCRATCH/a user\"",
                            levels[i], source, source),
                      0);
        assert_string_equal(part_of_user(), expected);
    }
}

/* Offsets with no object are in the last one. */
static void pytorch_and_the_system_are_named_only_for_want_of_the_user(void **state)
{
    (void)state;
    scratch_write("part", "text 1 stack:1@/libcuda.so.1|2|3@/libtorch_cuda.so|4|5@/libc.so.6|\n"
                          "text 2 stack:3@/libtorch_cuda.so|6@/serve|7|5@/libc.so.6|\n");
    resolve_locations(text_of("%s/part", getenv("SCRATCH")));
    assert_string_equal(shell("cat \"$SCRATCH/part\"").out,
                        "text 1 libtorch_cuda.so+0x3\ntext 2 serve+0x6\nfrom 2 serve+0x7\n");
}

static void a_stack_that_leads_nowhere_is_still_a_location(void **state)
{
    (void)state;
    scratch_write("part", "text 1 stack:\ntext 2 stack:12@/gone/-e|||@|zz\ntext 3 stack:1@/cut");
    resolve_locations(text_of("%s/part", getenv("SCRATCH")));
    assert_string_equal(shell("cat \"$SCRATCH/part\"").out,
                        "text 1 an unknown location\ntext 2 -e+0x12\ntext 3 stack:1@/cut");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_is_the_line_that_called_cuda),
        cmocka_unit_test(a_function_is_not_its_own_caller),
        cmocka_unit_test(without_lines_it_is_the_function),
        cmocka_unit_test(the_temporary_file_of_nvcc_is_never_named),
        cmocka_unit_test(stubs_and_headers_of_nvcc_are_passed_over),
        cmocka_unit_test(pytorch_and_the_system_are_named_only_for_want_of_the_user),
        cmocka_unit_test(a_stack_that_leads_nowhere_is_still_a_location),
    };
    return cmocka_run_group_tests(tests, scratch_create, scratch_remove);
}
