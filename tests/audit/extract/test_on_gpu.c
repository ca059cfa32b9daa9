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
    assert_contains(bundle(STATE("pointer")).out, "It matched");
    assert_contains(bundle(STATE("transfers")).out, "It matched");
    assert_contains(bundle(STATE("constant")).out, "It matched");
}

static void assert_race(const char *kind, const char *wrong, const char *right)
{
    const struct ran ran = bundle(text_of("-- \"$BUILD/tests/streams\" %s", kind));
    assert_status(ran, 0);
    assert_contains(ran.out, text_of("word is 0x%s, and should be 0x%s.", wrong, right));
    assert_contains(ran.out, "It reproduced");
    assert_lacks(ran.out, "may not be");
}

/* The stale index leads 12 MiB away from all that the program's own gather read. */
static void a_stale_index_reads_what_the_program_had_there(void **state)
{
    (void)state;
    assert_race("index", "00000200", "00000100");
}

static void a_constant_is_raced_for(void **state)
{
    (void)state;
    assert_race("constant", "0000000f", "0000000a");
}

static void a_memset_races_with_a_download_to_pageable_memory(void **state)
{
    (void)state;
    assert_race("download", "00000005", "01010101");
}

/* The first graph makes 20 of 5, where there was 0. The second doubles that. */
static void nodes_of_two_launches_race(void **state)
{
    (void)state;
    assert_race("launches", "00000000", "00000028");
}

static void module_state_is_refused(void **state)
{
    (void)state;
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
        GPU_TEST(SHARED_GPU, a_stale_index_reads_what_the_program_had_there, NULL, NULL),
        GPU_TEST(SHARED_GPU, a_constant_is_raced_for, NULL, NULL),
        GPU_TEST(SHARED_GPU, a_memset_races_with_a_download_to_pageable_memory, NULL, NULL),
        GPU_TEST(SHARED_GPU, nodes_of_two_launches_race, NULL, NULL),
        GPU_TEST(SHARED_GPU, module_state_is_refused, NULL, NULL),
        GPU_TEST(SHARED_GPU, an_allocation_node_is_refused, NULL, NULL),
    };
    return cmocka_run_group_tests(tests, scratch_create, scratch_remove);
}
