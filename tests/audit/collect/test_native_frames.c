/* The quick walk of a native stack, against the C library's backtrace(). */
#include "cmocka_prelude.h"

#include "base/text.h"
#include "shell.h"

static void they_are_the_frames_that_backtrace_gives(void **state)
{
    (void)state;
    /* The second library takes the first one's addresses, with a frame of another size. */
    scratch_write("library.c",
                  "void call(void (*function)(void))\n"
                  "{ volatile char pad[SIZE]; pad[0] = 0; function(); pad[0] = 1; }\n");
    assert_status(shell("cd \"$SCRATCH\" && for size in 200 900; do "
                        "cc -O2 -shared -fPIC -DSIZE=$size library.c -o $size.so; done"),
                  0);
    static const char *const flags[] = {"-O0", "-O2", "-O2 -fno-omit-frame-pointer -no-pie"};
    for (size_t i = 0; i < LENGTH(flags); i++) {
        const struct ran ran =
            shell("cc %s -Itools tests/audit/collect/frameworks/stacks.c "
                  "tools/audit/collect/frameworks/native_frames.c -Wl,--wrap=_Unwind_Backtrace "
                  "-ldl -lpthread -o \"$SCRATCH/stacks\" && cd \"$SCRATCH\" && "
                  "./stacks ./200.so ./900.so",
                  flags[i]);
        assert_status(ran, 0);
        assert_contains(ran.out, "112 compared, 0 wrong\n");
#ifdef __x86_64__
        assert_string_equal(ran.out, "slow: signal\n112 compared, 0 wrong\n");
#endif
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(they_are_the_frames_that_backtrace_gives)};
    return cmocka_run_group_tests(tests, scratch_create, scratch_remove);
}
