/* `wrongrows doctor`, and the choice among a wheel's collectors. */
#include "kit.h"

#include "base/text.h"

/* As the wheel's launcher sets it, on a machine with a CUDA 13 driver. */
#define INSTALLED                                                                                  \
    "export LD_LIBRARY_PATH=\"$SCRATCH/driver\" DRIVER=13000 WRONGROWS_PYTHON=./python "           \
    "WRONGROWS_SANITIZER_PATH=12.9:13.5; "

static void stand_in(const char *path, const char *code)
{
    scratch_write("script", text_of("#!/bin/sh\n%s\n", code));
    assert_status(in_kit(text_of("install -D script '%s'", path)), 0);
}

/* A kit as the wheel has it. Its "GPU" is the CPU model, and its Python has pip but no PyTorch. */
static int wheel_create(void **state)
{
    if (kit_create(state))
        return -1;
    stand_in("python", "[ \"$1\" = -c ] || { echo 'has no PyTorch'; exit 77; }");
    return shell(
               "K=\"$SCRATCH/the kit\"; library() { mkdir -p \"${1%%/*}\" && "
               "$CC -shared -fPIC -D_XOPEN_SOURCE=700 -Itools tests/wrongrows/fixtures/collector.c"
               " -o \"$@\"; }; library \"$SCRATCH/driver/libcuda.so.1\" && "
               "for r in 12.9 13.0 13.5; do library \"$K/audit/$r/libwrongrows-audit.so\" "
               "-DCUDA=${r%%.*} -DRELEASE=$r || exit; done && "
               "install -D \"$BUILD/model/tiny-race\" \"$K/model/tiny-race\" && "
               "install -D \"$BUILD/model/tiny-race\" \"$K/gpu/tiny-race\"")
        .status;
}

#define WHEEL_TEST(test) cmocka_unit_test_setup_teardown(test, wheel_create, kit_remove)

/* What it printed, with each run of spaces and line ends as one space. */
static const char *doctor(const char *settings, int status)
{
    const struct ran ran =
        in_kit(text_of(INSTALLED "%s\nwrongrows doctor --python ./python", settings));
    assert_status(ran, status);
    return unwrapped(ran.out);
}

static void the_built_kit_proves_its_audit_and_leaves_nothing(void **state)
{
    (void)state;
    const char *line = text_of(
        "%s",
        shell("grep -n 'write_row<<<' tools/doctor/tiny_race.cu | cut -d: -f1 | tr -d '\\n'").out);
    const struct ran ran = in_real_kit("wrongrows doctor && rmdir tmp");
    assert_status(ran, 0);
    assert_contains(cells(ran.out), "\naudit | ok | found a tiny race on the CPU model");
    assert_contains(ran.out, text_of("tiny_race.cu:%s\n", line));
    assert_contains(cells(ran.out), "\nGPU | - | ");
}

static void it_takes_the_newest_collector_that_fits_driver_and_library(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"", "13.5"},
        {"DRIVER=12080", "12.9"},
        {"WRONGROWS_SANITIZER_PATH=12.9:13.0", "13.0"},
        {"WRONGROWS_SANITIZER_PATH=12.9:13.7", "12.9"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        assert_contains(doctor(cases[i][0], 0), text_of("Sanitizer API %s audit ok", cases[i][1]));
        const struct ran ran = in_kit(
            text_of(INSTALLED "%s\nwrongrows audit --backend gpu printenv CUDA_INJECTION64_PATH",
                    cases[i][0]));
        assert_contains(ran.out, text_of("/audit/%s/libwrongrows-audit.so\n", cases[i][1]));
    }
}

static void a_missing_library_gets_the_command_for_this_driver(void **state)
{
    (void)state;
    const char *said = doctor("WRONGROWS_SANITIZER_PATH=", 1);
    assert_contains(said, "collector BROKEN");
    assert_contains(said, "./python -m pip install 'api==13.5.*'");
    assert_contains(said, "race on the CPU model");
    assert_contains(doctor("WRONGROWS_SANITIZER_PATH=13.5 DRIVER=12080", 1), "'api==12.9.*'");

    const struct ran ran =
        in_kit(INSTALLED "WRONGROWS_SANITIZER_PATH= wrongrows audit --backend gpu touch started");
    assert_status(ran, 2);
    assert_contains(ran.err, "`wrongrows doctor`");
    assert_status(in_kit("test ! -e started"), 0);
}

static void an_environment_without_pip_is_mended_by_uv(void **state)
{
    (void)state;
    stand_in("python", "exit 1");
    stand_in("bin/uv", "");
    assert_contains(doctor("PATH=$PWD/bin:$PATH WRONGROWS_SANITIZER_PATH=", 1),
                    "uv pip install --python ./python 'api==13.5.*'");
}

static void an_old_driver_or_another_tool_is_named(void **state)
{
    (void)state;
    const char *said = doctor("DRIVER=12020", 1);
    assert_contains(said, "supports CUDA 12.2, and the collector needs 12.4");
    assert_lacks(said, "pip install");
    assert_contains(doctor("export CUDA_INJECTION64_PATH=/profiler.so", 1),
                    "unset CUDA_INJECTION64_PATH");
}

static void an_audit_that_gives_a_wrong_verdict_is_broken(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"exec \"$BUILD/model/tiny-race\" ordered", "it missed a tiny race"},
        {"exec \"$BUILD/model/tiny-race\" racy", "it reported a correct program"},
        {"true", "did not load the collector"},
        {"echo out of memory >&2; exit 2", "out of memory"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        stand_in("the kit/gpu/tiny-race", text_of("[ $1 = name ] && exit\n%s", cases[i][0]));
        const char *said = doctor("", 1);
        assert_contains(said, "audit BROKEN on the GPU");
        assert_contains(said, cases[i][1]);
    }
}

static void pytorch_is_absent_or_broken_by_what_its_run_shows(void **state)
{
    (void)state;
    assert_contains(doctor("", 0), "PyTorch - ./python has no PyTorch");
    stand_in("python", "\"$BUILD/model/tiny-race\" ordered; echo native; echo 9.9");
    assert_contains(doctor("", 1), "PyTorch BROKEN 9.9: the audit cannot see PyTorch's tensors");
    stand_in("python", "echo 'ImportError: libcudnn' >&2; exit 1");
    assert_contains(doctor("", 1), "ImportError: libcudnn");
    assert_refused("doctor --python ./absent", "no program named ./absent");
}

static void missing_tools_get_one_command_and_fail_nothing(void **state)
{
    (void)state;
    stand_in("bin/dnf", "");
    const char *said = doctor("unset CXX; PATH=$PWD/bin", 0);
    assert_contains(said, "source lines - no addr2line");
    assert_contains(said, "compiler - no c++");
    assert_contains(said, "dnf install binutils gcc-c++ gnuplot graphviz");
}

static void a_build_with_no_compiler_says_so(void **state)
{
    (void)state;
    static const char *const commands[] = {"model fork.cu", "audit --backend model fork.cu",
                                           "bundle frozen-scalar -o out"};
    for (size_t i = 0; i < LENGTH(commands); i++) {
        const struct ran ran =
            in_real_kit(text_of("NVCC= CXX='absent++ -O1' wrongrows %s", commands[i]));
        assert_status(ran, 2);
        assert_contains(ran.err, "needs a C++ compiler, and absent++ was not found");
    }
}

static void on_a_gpu_the_audit_is_proved_there(void **state)
{
    (void)state;
    if (shell("test -e \"$BUILD/audit/libwrongrows-audit.so\" && \"$BUILD/gpu/tiny-race\" name")
            .status)
        skip();
    const struct ran ran = in_real_kit("wrongrows doctor");
    assert_status(ran, 0);
    assert_contains(cells(ran.out), "\naudit | ok | found a tiny race on the GPU");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        KIT_TEST(the_built_kit_proves_its_audit_and_leaves_nothing),
        WHEEL_TEST(it_takes_the_newest_collector_that_fits_driver_and_library),
        WHEEL_TEST(a_missing_library_gets_the_command_for_this_driver),
        WHEEL_TEST(an_environment_without_pip_is_mended_by_uv),
        WHEEL_TEST(an_old_driver_or_another_tool_is_named),
        WHEEL_TEST(an_audit_that_gives_a_wrong_verdict_is_broken),
        WHEEL_TEST(pytorch_is_absent_or_broken_by_what_its_run_shows),
        WHEEL_TEST(missing_tools_get_one_command_and_fail_nothing),
        KIT_TEST(a_build_with_no_compiler_says_so),
        GPU_TEST(SHARED_GPU, on_a_gpu_the_audit_is_proved_there, kit_create, kit_remove),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
