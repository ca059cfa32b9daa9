/* `wrongrows model`: building a user's files, and standing aside while the program runs. */
#include "kit.h"

#include "base/text.h"

#include <signal.h>

static void runs_a_cuda_file_under_the_schedule_that_was_asked_for(void **state)
{
    (void)state;
    struct ran ran = in_real_kit("wrongrows model fork.cu --schedule replays -- 5");
    assert_status(ran, 1);
    assert_string_equal(ran.out, "5 of 5 replays wrong\n");
    assert_contains(ran.err, "`--schedule in-order`");
    assert_contains(ran.err, "`wrongrows audit`");
    ran = in_real_kit("WRONGROWS_SEED=3 wrongrows model --schedule in-order fork.cu; ls -A tmp");
    assert_string_equal(ran.out, "0 of 4 replays wrong\n");
    assert_string_equal(ran.err, "");
}

static void passes_on_flags_arguments_input_and_the_exit_code(void **state)
{
    (void)state;
    in_kit("mkdir 'my headers'; echo 'int code(void);' >'my headers/code.h'");
    scratch_write("a $(b).c", "#include <code.h>\nint code(void) { return CODE; }\n");
    scratch_write("main.c", "#include <code.h>\n#include <stdio.h>\n#include <stdlib.h>\n"
                            "int main(int class, char **words) {\n"
                            "    printf(\"%d %s %c %s\", class, words[2], getchar(),\n"
                            "           getenv(\"WRONGROWS_SEED\"));\n"
                            "    return code();\n}\n");
    const struct ran ran = in_real_kit("echo x | wrongrows model main.c 'a $(b).c' -D 'CODE=3 + 4' "
                                       "-I 'my headers' --seed 9 -- one --help");
    assert_status(ran, 7);
    assert_string_equal(ran.out, "3 --help x 9");
}

static void says_why_there_is_no_program(void **state)
{
    (void)state;
    static const char *const failures[][2] = {
        {"missing.cu", "cannot read missing.cu: No such file"},
        {"fork.cu 30", "30 is not a .cu, .c or .cpp file; a program's arguments go after --"},
        {"typo.cu", "typo.cu:2:"},
        {"empty.c", "empty.c did not build for the CPU model"},
        {"library.cu", "the CPU model has no cublas_v2.h"},
        {"fork.cu --schedule late --seed 3", "--seed belongs to --schedule random"},
        {"-- fork.cu", "usage: wrongrows model"},
    };
    scratch_write("typo.cu", "\nmistyped\n");
    scratch_write("empty.c", "int unused;\n");
    scratch_write("library.cu", "#include <cublas_v2.h>\n");
    for (size_t i = 0; i < LENGTH(failures); i++) {
        const struct ran ran = in_real_kit(text_of("wrongrows model %s", failures[i][0]));
        assert_status(ran, 2);
        assert_contains(ran.err, failures[i][1]);
    }
    assert_string_equal(in_kit("ls -A tmp").out, "");
}

static void a_crash_is_named_and_a_signal_is_passed_on(void **state)
{
    (void)state;
    scratch_write("end.c", "#include <signal.h>\n#include <unistd.h>\n"
                           "int main(int count, char **words) {\n"
                           "    count > 1 ? kill(getppid(), SIGTERM) : raise(SIGUSR1);\n"
                           "    return sleep(100);\n}\n");
    const struct ran ran = in_real_kit("wrongrows model end.c");
    assert_status(ran, 128 + SIGUSR1);
    assert_contains(ran.err, "the program was ended by a signal");
    assert_status(in_real_kit("exec \"$WRONGROWS\" model end.c -- parent"), 128 + SIGTERM);
    assert_string_equal(in_kit("ls -A tmp").out, "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        KIT_TEST(runs_a_cuda_file_under_the_schedule_that_was_asked_for),
        KIT_TEST(passes_on_flags_arguments_input_and_the_exit_code),
        KIT_TEST(says_why_there_is_no_program),
        KIT_TEST(a_crash_is_named_and_a_signal_is_passed_on),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
