/* Bundles of real programs, through the real collector and driver. Skipped without a GPU. */
#include "extracting.h"
#include "wrongrows/run/execute.h"

static struct ran bundle(const char *arguments)
{
    if (!gpu_is_present() || shell("test -e \"$BUILD/tests/state\"").status != 0)
        skip();
    return shell("cd \"$SCRATCH\" && \"$BUILD/wrongrows\" bundle -o out --force %s", arguments);
}

#define STANDALONE(bug) "-- \"$BUILD/src/repros/" bug "/standalone.cu\""
#define STATE(kind) "--graph 1 -- \"$BUILD/tests/state\" " kind

static void a_race_between_branches_reproduces(void **state)
{
    (void)state;
    const struct ran ran = bundle(STANDALONE("early-fork"));
    assert_status(ran, 0);
    assert_contains(ran.out, " 30/30 ");
    assert_contains(ran.out, "It reproduced");
}

static void the_audit_names_a_race_within_a_kernel_again(void **state)
{
    (void)state;
    assert_status(bundle(STANDALONE("in-place-gather")), 0);
    assert_contains(shell("cat \"$SCRATCH/out/report.md\"").out, "names the finding again");
}

static void whole_launches_match(void **state)
{
    (void)state;
    assert_contains(bundle(STATE("pointer")).out, "It reproduced");
    assert_contains(bundle(STATE("transfers")).out, "It reproduced");
}

static void module_state_is_refused(void **state)
{
    (void)state;
    assert_contains(bundle(STATE("constant")).err, "module state");
    assert_contains(bundle(STATE("variable")).err, "module state");
}

static void an_allocation_node_is_refused(void **state)
{
    (void)state;
    const struct ran ran = bundle(STATE("temporary"));
    assert_status(ran, 2);
    assert_contains(ran.err, "a node that allocates or frees");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        GPU_TEST(IDLE_GPU, a_race_between_branches_reproduces, NULL, NULL),
        GPU_TEST(IDLE_GPU, the_audit_names_a_race_within_a_kernel_again, NULL, NULL),
        GPU_TEST(SHARED_GPU, whole_launches_match, NULL, NULL),
        GPU_TEST(SHARED_GPU, module_state_is_refused, NULL, NULL),
        GPU_TEST(SHARED_GPU, an_allocation_node_is_refused, NULL, NULL),
    };
    return cmocka_run_group_tests(tests, scratch_create, scratch_remove);
}
