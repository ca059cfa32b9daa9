/* The programs in programs/, built as a user's are, with each compiler that is here. */
#include "cmocka_prelude.h"
#include "shell.h"

#include <stdlib.h>

static const char *const schedules[] = {"late", "in-order", "replays", "random"};

/* The state is the compiler. It is built on first use. */
static struct ran run(void **state, const char *program, const char *schedule, const char *argument)
{
    const char *compiler = *state;

    if (shell("command -v %s", compiler).status != 0)
        skip();
    assert_status(shell("p=\"$SCRATCH/%s-%s\"; export CXX=%s; compile=\"$BUILD/toolkit/compile\"\n"
                        "test -x \"$p\" || { \"$compile\" \"$p.o\" tests/model/programs/%s.cu "
                        "-Wall -Wextra -Wshadow -Werror && \"$compile\" --link \"$p\" \"$p.o\"; }",
                        program, compiler, compiler, program),
                  0);
    return shell("WRONGROWS_SCHEDULE=%s timeout 60 \"$SCRATCH/%s-%s\" %s", schedule, program,
                 compiler, argument);
}

static void expect_right(void **state, const char *program, const char *checks_in_kernels)
{
    for (size_t i = 0; i < sizeof schedules / sizeof *schedules; i++) {
        const struct ran ran = run(state, program, schedules[i], "");

        assert_status(ran, 0);
        assert_contains(ran.out, checks_in_kernels);
    }
}

static void every_form_of_launch_and_variable(void **state)
{
    expect_right(state, "launches", "0 wrong of 2 in kernels");
}

static void threads_work_together(void **state)
{
    expect_right(state, "together", "0 wrong of 8230 in kernels");
}

static void intrinsics_have_a_gpus_values(void **state)
{
    expect_right(state, "values", "0 wrong of 59 in kernels");
}

static void each_fault_is_named(void **state)
{
    static const char *const faults[][3] = {
        {"host-store", "host code touched", "offset 8 of device allocation 2 (100 bytes"},
        {"host-memcpy", "host code touched", "of device allocation 2 (100 bytes"},
        {"host-library", "host code touched", "of device allocation 2 (100 bytes"},
        {"host-function", "host code touched", "offset 0 of device allocation 2"},
        {"host-variable", "host code touched", "offset 4 of the device variable table"},
        {"heap", "kernel poke, in block (0,0,0) thread (0,0,0), wrote 4 bytes", "pageable"},
        {"stack", "kernel poke", "pageable"},
        {"static", "kernel poke", "pageable"},
        {"null", "address 0x4", "null pointer"},
        {"freed", "kernel poke", "offset 0 of the freed device allocation 2"},
        {"past", "kernel poke", "offset 100 of device allocation 2 (100 bytes"},
        {"before", "kernel poke", "offset -4 of device allocation 2"},
        {"memcpy", "kernel copy_out", "read 104 bytes at offset 0 of device allocation 2"},
        {"variable", "wrote", "offset 16 of the device variable table (16 bytes)"},
        {"shared", "wrote", "offset 32 of the shared variable tile (32 bytes)"},
        {"dynamic", "offset 8 of dynamic shared memory", "gave it 8 bytes"},
        {"barrier", "divergent barrier", "faults.cu:47 and thread 3 at"},
        {"warp", "divergent barrier", "faults.cu:49"},
        {"endless", "kernel await spins on offset 0 of device allocation 2", "can run nothing"},
        {"crowded", "kernel await spins", "65536 threads at once"},
    };

    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++) {
        const struct ran ran = run(state, "faults", "late", faults[i][0]);

        assert_status(ran, 2);
        assert_contains(ran.err, faults[i][1]);
        assert_contains(ran.err, faults[i][2]);
    }
    assert_string_equal(run(state, "faults", "late", "none").out, "cudaSuccess\n");
}

/* The audit hears of an access from the same check. */
static void a_maths_functions_write_is_checked(void **state)
{
    static const char *const functions[] = {
        "frexp-float",   "frexp-double", "modf-float",  "modf-double",  "remquo-float",
        "remquo-double", "sine-float",   "sine-double", "cosine-float", "cosine-double"};

    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++) {
        const struct ran ran = run(state, "faults", "late", functions[i]);

        assert_status(ran, 2);
        assert_contains(ran.err, "wrote");
        assert_contains(ran.err, "offset 104 of device allocation 2");
    }
}

static void shared_memory_starts_as_poison_in_each_block(void **state)
{
    assert_contains(run(state, "faults", "late", "unwritten-shared").out,
                    "cdcdcdcd cdcdcdcd\ncdcdcdcd cdcdcdcd\n");
}

static void a_failed_assertion_is_a_lasting_error(void **state)
{
    const struct ran ran = run(state, "faults", "late", "assert");

    assert_contains(ran.err, "thread: [0,0,0] Assertion `value == 1` failed");
    assert_string_equal(ran.out, "cudaErrorAssert\n");
}

static void a_bounded_wait_gives_up_only_where_a_gpus_would(void **state)
{
    assert_contains(run(state, "faults", "late", "timeout").out, "saw 0");
    assert_contains(run(state, "faults", "in-order", "timeout").out, "saw 0");
    assert_contains(run(state, "faults", "late", "other-stream").out, "saw 1");

    /* Here the waiter runs before the host has issued the kernel that it waits for. */
    const struct ran ran = run(state, "faults", "in-order", "other-stream");

    assert_status(ran, 2);
    assert_contains(ran.err, "kernel await spins");
}

static void a_host_asleep_until_a_host_function_runs_is_no_hang(void **state)
{
    const struct ran ran = run(state, "faults", "late", "asleep");

    assert_status(ran, 2);
    assert_contains(ran.err, "while a host function is queued");
    assert_status(run(state, "faults", "replays", "asleep"), 0);
}

#define WITH(test, compiler)                                                                       \
    {                                                                                              \
#test " with " compiler, test, NULL, NULL, compiler                                        \
    }
#define WITH_EACH(test) WITH(test, "g++"), WITH(test, "clang++")

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_EACH(every_form_of_launch_and_variable),
        WITH_EACH(threads_work_together),
        WITH_EACH(intrinsics_have_a_gpus_values),
        WITH_EACH(each_fault_is_named),
        WITH_EACH(a_maths_functions_write_is_checked),
        WITH_EACH(shared_memory_starts_as_poison_in_each_block),
        WITH_EACH(a_failed_assertion_is_a_lasting_error),
        WITH_EACH(a_bounded_wait_gives_up_only_where_a_gpus_would),
        WITH(a_host_asleep_until_a_host_function_runs_is_no_hang, "g++"),
    };

    /* A group's state would take the place of each test's. */
    if (scratch_create(NULL) != 0)
        return 1;

    const int failures = cmocka_run_group_tests(tests, NULL, NULL);

    return scratch_remove(NULL) != 0 || failures;
}
