/* The GPU's collector, between mocks of the driver and the Sanitizer API. */
#include "cmocka_prelude.h"

#include "base/text.h"
#include "shell.h"

#define MOCKED_COLLECTOR "./libwrongrows-audit.so"

/* What the program printed, and then its part. `folders` are under $BUILD/tests/mocked. */
static const char *part_of(const char *settings, const char *folders, const char *arguments)
{
    if (shell("test -e \"$BUILD\"/tests/mocked/program").status != 0)
        skip(); /* there is no nvcc */
    const struct ran ran = shell(
        "rm -f \"$SCRATCH\"/*.part; cd \"$BUILD\"/tests/mocked && %s LD_LIBRARY_PATH=driver:%s "
        "WRONGROWS_AUDIT=\"$SCRATCH\" ./program %s && cat \"$SCRATCH\"/*.part",
        settings, folders, arguments);
    assert_status(ran, 0);
    return text_of("%s", ran.out);
}

static const char *played(const char *scenes)
{
    const char *part = part_of("", "fitting", text_of(MOCKED_COLLECTOR " %s", scenes));
    assert_lacks(part, "\nlost ");
    return part;
}

static void a_release_that_does_not_fit_is_passed_over(void **state)
{
    (void)state;
    const char *part = part_of("", "other:fitting", MOCKED_COLLECTOR " memsets-in-bytes");
    assert_contains(part, "chose fitting/");
    assert_contains(part, " memset ");
    assert_lacks(part, "\nlost ");
}

static void the_real_library_of_the_build_fits(void **state)
{
    (void)state;
    const char *part = part_of("", "other", "../../audit/libwrongrows-audit.so");
    assert_contains(part, "chose /");
    assert_lacks(part, "this build needs");
}

static void with_none_that_fits_it_names_the_version_and_believes_nothing(void **state)
{
    (void)state;
    const char *part = part_of("", "other", MOCKED_COLLECTOR " memsets-in-bytes");
    assert_contains(part, "\nlost this build needs NVIDIA's Sanitizer API ");
    assert_contains(part, "other/libsanitizer-public.so does not fit");
    assert_contains(part, "nvidia-cuda-sanitizer-api");
    assert_lacks(part, "chose ");

    part = part_of("LD_PRELOAD=other/libsanitizer-public.so", "fitting",
                   MOCKED_COLLECTOR " memsets-in-bytes");
    assert_contains(part, "the one that is loaded does not fit");
    assert_lacks(part, " memset ");
}

/* An extent is its address, pitch, width and rows. */
static void a_memset_has_its_size_whichever_unit_is_reported(void **state)
{
    (void)state;
    const char *const parts[] = {played("memsets-in-bytes"), played("memsets-in-elements")};
    for (size_t i = 0; i < LENGTH(parts); i++) {
        assert_contains(parts[i], " a000 40 40 1 ");
        assert_contains(parts[i], " b000 64 10 3 ");
    }
}

static void an_unknown_call_that_takes_a_stream_is_named(void **state)
{
    (void)state;
    const struct strings calls =
        split("cuMemBatchDecompressAsync cuMemDiscardBatchAsync cuMemcpyWithAttributesAsync "
              "cuMemcpy3DWithAttributesAsync cuMemMapArrayAsync cuGraphLaunchWithArguments "
              "cuStreamNotInventedYet",
              ' ');
    for (size_t i = 0; i < calls.count; i++)
        assert_contains(played(text_of("%s_ptsz", calls.items[i])),
                        text_of("\nunseen what %s touches\n", calls.items[i]));
    assert_lacks(
        played("cuStreamGetCaptureInfo_v3 cuStreamIsCapturing_ptsz cuStreamWaitEvent "
               "cuStreamDestroy_v2 "
               "cuMemPrefetchAsync_v2 cuStreamSetAttribute cuMemcpyPeerAsync cuMemsetD2D32Async "
               "cuMemcpyHtoDAsync_v2_ptsz cuGraphUpload cuDeviceRegisterAsyncNotification"),
        "\nunseen ");
}

static void only_a_second_mapping_at_the_same_time_is_named(void **state)
{
    (void)state;
    assert_lacks(played("mapped-once"), "two addresses");
    assert_contains(played("mapped-once mapped-again"), "two addresses");
}

static void an_update_that_swaps_two_branches_is_not_believed(void **state)
{
    (void)state;
    assert_lacks(played("updated-alike"), "\nunseen ");
    assert_contains(played("updated-swapped"), "\nunseen graph 1, after an update");
}

/* A `graph` line has its number, its count of nodes and its capture. */
static void clones_and_parents_keep_the_capture_that_work_escaped(void **state)
{
    (void)state;
    assert_contains(played("cloned"), "\ngraph 1 3 1\n");
    assert_contains(played("children"), "\ngraph 1 3 2\n");
    assert_lacks(played("children"), "\nunseen ");
    assert_contains(played("children-escaping-twice"), "\nunseen whether work escaped");
}

static void reorder_gives_gates_to_a_branch_that_may_wait(void **state)
{
    (void)state;
    const char *order = "WRONGROWS_AUDIT_ORDER=1";
    const char *part = part_of(order, "fitting", MOCKED_COLLECTOR " branches");
    assert_contains(part, "\nchained 1 3 2\n");
    assert_lacks(part, "+node");
    part = part_of(order, "fitting", MOCKED_COLLECTOR " branches-conditional");
    assert_contains(part, "\nchained 1 3 2\n");
    assert_contains(part, "\n+node +node -node -node process");
}

static void a_hold_is_for_its_stream_and_leaves_graphs_alone(void **state)
{
    (void)state;
    const char *scenes = MOCKED_COLLECTOR " branches memsets-in-bytes";
    const char *part = part_of("WRONGROWS_AUDIT_ORDER=1 WRONGROWS_AUDIT_HOLD=1", "fitting", scenes);
    assert_contains(part, "\nworking 1 default ");
    assert_contains(part, "\nheld 1\n");
    assert_lacks(part, "chained");
    assert_lacks(part_of("WRONGROWS_AUDIT_ORDER=1 WRONGROWS_AUDIT_HOLD=2", "fitting", scenes),
                 "\nheld ");
}

static void a_query_is_refused_until_the_program_insists(void **state)
{
    (void)state;
    const char *once = played("queries-1"), *spun = played("queries-6"),
               *more = played("queries-8");
    assert_contains(once, "\n.\n");
    assert_lacks(once, " stream 2\n");
    assert_contains(spun, "\n.....D\n");
    assert_contains(spun, "\nheeded stream 2\n");
    assert_lacks(spun, "unheeded");
    assert_contains(more, "\n.....DDD\n");
    assert_contains(more, "\nunheeded stream 2\n");
    assert_contains(played("cuCtxWaitEvent queries-1"), "\nD\n");
}

static void a_wait_leaves_out_what_another_thread_issues_meanwhile(void **state)
{
    (void)state;
    assert_contains(played("overtaken-wait"), "\nwaited stream 2 3\n");
}

static void only_the_free_of_an_ordinary_block_waits(void **state)
{
    (void)state;
    const char *part = played("free-from-pool");
    assert_contains(part, " free c000 0\nwaited stream 3\n");
    assert_lacks(part, "waited device");
}

static void a_launch_order_edge_follows_only_what_its_kernel_follows(void **state)
{
    (void)state;
    const char *part = played("launch-order");
    assert_contains(part, "\nedge 1 1 2 full\nedge 1 1 3 full\n");
    assert_lacks(part, "\nedge 1 2 3");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_release_that_does_not_fit_is_passed_over),
        cmocka_unit_test(the_real_library_of_the_build_fits),
        cmocka_unit_test(with_none_that_fits_it_names_the_version_and_believes_nothing),
        cmocka_unit_test(a_memset_has_its_size_whichever_unit_is_reported),
        cmocka_unit_test(an_unknown_call_that_takes_a_stream_is_named),
        cmocka_unit_test(only_a_second_mapping_at_the_same_time_is_named),
        cmocka_unit_test(an_update_that_swaps_two_branches_is_not_believed),
        cmocka_unit_test(clones_and_parents_keep_the_capture_that_work_escaped),
        cmocka_unit_test(reorder_gives_gates_to_a_branch_that_may_wait),
        cmocka_unit_test(a_hold_is_for_its_stream_and_leaves_graphs_alone),
        cmocka_unit_test(a_query_is_refused_until_the_program_insists),
        cmocka_unit_test(a_wait_leaves_out_what_another_thread_issues_meanwhile),
        cmocka_unit_test(only_the_free_of_an_ordinary_block_waits),
        cmocka_unit_test(a_launch_order_edge_follows_only_what_its_kernel_follows),
    };
    return cmocka_run_group_tests(tests, scratch_create, scratch_remove);
}
