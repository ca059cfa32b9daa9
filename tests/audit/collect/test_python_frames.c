/* Python's frames, against the real interpreters that are on the PATH. */
#include "cmocka_prelude.h"

#include "audit/collect/frameworks/python_frames.h"
#include "shell.h"

#include <stdbool.h>

#define SOURCE "tools/audit/collect/frameworks/python_frames.c"

static void they_are_the_frames_that_the_interpreter_gives(void **state)
{
    (void)state;
    assert_status(shell("cc -O2 -shared -fPIC " SOURCE " -ldl -o \"$SCRATCH/frames.so\""), 0);
    bool found = false;
    for (int minor = 9; minor <= 14; minor++) {
        const struct ran build =
            shell("python3.%d -c 'import ctypes, sys; print(sys.abiflags)'", minor);
        if (build.status != 0)
            continue;
        found = true;
        const bool free_threaded = *build.out == 't';
        const struct ran ran = shell(
            "python3.%d tests/audit/collect/frameworks/frames.py \"$SCRATCH/frames.so\"", minor);
        print_message("python3.%d: %s", minor, ran.out);
        assert_status(ran, 0);
        assert_contains(ran.out, free_threaded ? "is a free-threaded" : "1703 compared, 0 wrong");
    }
    if (!found)
        skip();
}

static void a_location_is_known_again_and_a_backward_pass_has_one(void **state)
{
    (void)state;
    assert_status(shell("cc -shared -fPIC tests/audit/collect/frameworks/mock_autograd.c -lpthread "
                        "-o \"$SCRATCH/libtorch_cpu.so\" && cd tools/audit/collect && "
                        "cc -O2 -shared -fPIC -I../.. gpu/python_location.c locations.c recorder.c "
                        "rank.c steady.c "
                        "containers.c ../containers/hash_table.c frameworks/*.c -ldl -lpthread "
                        "-o \"$SCRATCH/locations.so\""),
                  0);
    bool found = false;
    for (int minor = 9; minor <= 14; minor++) {
        if (shell("python3.%d -c 'import ctypes, sys; sys.exit(sys.abiflags == \"t\")'", minor)
                .status)
            continue;
        found = true;
        const struct ran ran =
            shell("rm -f \"$SCRATCH\"/*.part; WRONGROWS_AUDIT=\"$SCRATCH\" python3.%d "
                  "tests/audit/collect/frameworks/locations.py \"$SCRATCH/locations.so\" "
                  "\"$SCRATCH/libtorch_cpu.so\"",
                  minor);
        assert_status(ran, 0);
        assert_string_equal(ran.out, "0 wrong\n");
    }
    if (!found)
        skip();
}

static void without_python_there_are_no_frames_and_no_complaint(void **state)
{
    (void)state;
    struct python_frame frame;
    assert_null(find_python());
    assert_int_equal(python_frames(&frame, 1), 0);
}

static void an_unknown_python_gives_a_reason_and_no_frames(void **state)
{
    (void)state;
    scratch_write("other.c", "#include \"audit/collect/frameworks/python_frames.h\"\n"
                             "#include <stdio.h>\n"
                             "static const char *version;\n"
                             "const char *Py_GetVersion(void) { return version; }\n"
                             "int main(int argc, char **argv) {\n"
                             "    struct python_frame frame;\n"
                             "    version = argv[1];\n"
                             "    puts(find_python());\n"
                             "    return python_frames(&frame, 1);\n"
                             "}\n");
    assert_status(
        shell("cc -Itools -rdynamic \"$SCRATCH/other.c\" " SOURCE " -ldl -o \"$SCRATCH/other\""),
        0);
    static const char *const cases[][2] = {
        {"3.15.0 (main)", "Python 3.15 is newer"}, {"4.0.0", "Python 4.0 is newer"},
        {"3.8.18", "Python 3.8 is older"},         {"3.14.0b2", "alpha or beta"},
        {"3.12.1", "other special build"}, /* it lacks the other functions */
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const struct ran ran = shell("\"$SCRATCH/other\" '%s'", cases[i][0]);
        assert_status(ran, 0);
        assert_contains(ran.out, cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(they_are_the_frames_that_the_interpreter_gives),
        cmocka_unit_test(a_location_is_known_again_and_a_backward_pass_has_one),
        cmocka_unit_test(without_python_there_are_no_frames_and_no_complaint),
        cmocka_unit_test(an_unknown_python_gives_a_reason_and_no_frames),
    };
    return cmocka_run_group_tests(tests, scratch_create, scratch_remove);
}
