/* A C caller's place, from its stack to its line. */
#include "cmocka_prelude.h"

#include "audit/recording/source_lines.h"
#include "base/text.h"
#include "shell.h"

#include <stdlib.h>

/* Builds and runs a program that calls a stand-in for CUDA from line 5, and returns its part. */
static const char *part_with(const char *flags)
{
    scratch_write("user.c", "#include \"audit/collect/locations.h\"\n"
                            "int cudaMemset(void) { return (int)audit_caller() + 1; }\n"
                            "int forward(void)\n{\n    return cudaMemset() - 2;\n}\n"
                            "#include \"audit/collect/recorder.h\"\n"
                            "int main(void) { audit_start(\"gpu\"); return forward(); }\n");
    assert_status(
        shell("cc -Icommon -Itools %s \"$SCRATCH/user.c\" tools/audit/collect/recorder.c "
              "tools/audit/collect/locations.c tools/audit/containers/hash_table.c "
              "tools/audit/collect/containers.c  -ldl -lpthread -o \"$SCRATCH/a user\" && "
              "cd \"$SCRATCH\" && WRONGROWS_AUDIT=. ./'a user' && mv ./*.part part && "
              "printf 'op 1 1' >>part",
              flags),
        0);
    resolve_locations(text_of("%s/part", getenv("SCRATCH")));
    return shell("cat \"$SCRATCH/part\"").out;
}

static void it_is_the_line_that_called_cuda(void **state)
{
    (void)state;
    assert_contains(part_with("-g"), "/user.c:5\nop 1 1");
    assert_contains(part_with("-g -O2"), "/user.c:5\nop 1 1");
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
        cmocka_unit_test(without_lines_it_is_the_function),
        cmocka_unit_test(the_temporary_file_of_nvcc_is_never_named),
        cmocka_unit_test(a_stack_that_leads_nowhere_is_still_a_location),
    };
    return cmocka_run_group_tests(tests, scratch_create, scratch_remove);
}
