/* Following PyTorch's allocator, against mocks of its libraries. */
#include "cmocka_prelude.h"

#include "shell.h"

#define MOCKS "tests/audit/collect/frameworks/"

/* Each version of the allocator has a folder, in which the program runs. */
static int build(void **state)
{
    if (scratch_create(state) != 0)
        return -1;
    const struct ran built =
        shell("set -e; root=$PWD mocks=\"$PWD/" MOCKS "\"; cd \"$SCRATCH\"; "
              "cc -shared -fPIC \"$mocks/mock_callers.c\" -o libtorch_cuda.so; "
              "cc -shared -fPIC -DPYTHON \"$mocks/mock_callers.c\" -o libtorch_python.so; "
              "for version in WITHOUT_POOL WITH_POOL MOVED RENAMED; do mkdir $version; cp ./*.so "
              "$version; "
              "c++ -std=c++17 -shared -fPIC -D$version \"$mocks/mock_allocator.cc\" "
              "-o $version/libc10_cuda.so; done; "
              "cp -r WITH_POOL STRIPPED; strip STRIPPED/libc10_cuda.so; cp -r WITH_POOL UPGRADED; "
              "cc -O2 -I\"$root/tools\" \"$mocks/program.c\" "
              "\"$root\"/tools/audit/collect/frameworks/*.c "
              "-LWITH_POOL -lc10_cuda -ltorch_cuda -ltorch_python -ldl -lpthread -o program");
    assert_status(built, 0);
    return 0;
}

static const char *run(const char *version, const char *scene)
{
    const struct ran ran =
        shell("cd \"$SCRATCH/%s\" && LD_LIBRARY_PATH=. ../program %s", version, scene);
    assert_status(ran, 0);
    return ran.out;
}

static void each_change_is_reported_once_from_the_first_tensor(void **state)
{
    (void)state;
    const char *expected = "start\n"
                           "made 1000+10 device 1 stream 5 pool 0,0\n"
                           "released 1000+10 device 1 stream 5 pool 0,0\n"
                           "reusable 1000+10 device 1 stream 5 pool 0,0\n"
                           "made 2000+20 device 1 stream 5 pool 0,0\n";
    assert_string_equal(run("WITH_POOL", "tensors"), expected);
    assert_string_equal(run("WITHOUT_POOL", "tensors"), expected);
}

static void the_pool_is_known_whether_or_not_entries_have_it(void **state)
{
    (void)state;
    const char *expected = "start\n"
                           "made 1000+10 device 1 stream 5 pool 0,0\n"
                           "made 2000+20 device 1 stream 6 pool 3,4\n"
                           "made 3000+30 device 1 stream 5 pool 0,0\n"
                           "made 2500+40 device 1 stream 6 pool 3,4\n"
                           "0 filters left\n"
                           "released 2500+40 device 1 stream 6 pool 3,4\n"
                           "reusable 2500+40 device 1 stream 6 pool 3,4\n"
                           "made 2500+40 device 1 stream 6 pool 3,4 rewinding\n"
                           "made 2400+50 device 1 stream 6 pool 0,0\n";
    assert_string_equal(run("WITH_POOL", "pools"), expected);
    assert_string_equal(run("WITHOUT_POOL", "pools"), expected);
}

static void the_asynchronous_back_end_is_left_to_the_driver(void **state)
{
    (void)state;
    assert_string_equal(run("WITH_POOL", "asynchronous"), "start\n");
    assert_string_equal(run("STRIPPED", "asynchronous"), "start\n");
}

static void assert_refused(const char *out, const char *reason)
{
    assert_contains(out, reason);
    assert_lacks(out, "made");
}

static void an_allocator_that_cannot_be_followed_gives_a_reason_and_no_tensors(void **state)
{
    (void)state;
    assert_refused(run("WITH_POOL", "pluggable"), "replaced PyTorch's allocator");
    assert_refused(run("STRIPPED", "tensors"),
                   "start\nnot followed: PyTorch's libc10_cuda.so is stripped");
    assert_refused(run("RENAMED", "tensors"), "does not know");
    assert_refused(run("MOVED", "tensors"), "does not know");
    assert_refused(run("UPGRADED", "upgraded"), "replaced or removed");
}

static void only_the_allocators_and_the_watchdog_poll(void **state)
{
    (void)state;
    assert_string_equal(run("WITH_POOL", "queries"), "start\n"
                                                     "allocator: polls polls\n"
                                                     "python: asks asks\n"
                                                     "allocator's hook: asks asks\n"
                                                     "pinned: polls polls\n"
                                                     "watchdog 2.4: polls polls\n"
                                                     "watchdog 2.8: polls polls\n"
                                                     "watchdog 2.16: polls polls\n"
                                                     "work: asks asks\n"
                                                     "event: asks asks\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_change_is_reported_once_from_the_first_tensor),
        cmocka_unit_test(the_pool_is_known_whether_or_not_entries_have_it),
        cmocka_unit_test(the_asynchronous_back_end_is_left_to_the_driver),
        cmocka_unit_test(an_allocator_that_cannot_be_followed_gives_a_reason_and_no_tensors),
        cmocka_unit_test(only_the_allocators_and_the_watchdog_poll),
    };
    return cmocka_run_group_tests(tests, build, scratch_remove);
}
