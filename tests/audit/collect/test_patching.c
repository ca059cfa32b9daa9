/* When the GPU's collector takes its patch off and puts it back. mock/switches.c has the steps. */
#include "cmocka_prelude.h"

#include "base/text.h"
#include "shell.h"

#include <string.h>

/*
 * Takes the steps with what the mocks should print between them, and plays the steps alone. Returns
 * the part.
 */
static const char *expect(const char *story)
{
    if (shell("test -e \"$BUILD\"/tests/mocked/switches").status != 0)
        skip(); /* there is no nvcc */
    const struct strings words = split(story, ' ');
    struct strings steps = {0};
    for (size_t i = 0; i < words.count; i++) {
        const char *word = words.items[i];
        if (strcmp(word, "entered") == 0)
            APPEND(steps, "join");
        else if (!strchr("+-", *word) && strcmp(word, "made") != 0 && strcmp(word, "free") != 0)
            APPEND(steps, word);
    }
    const struct ran ran = shell("rm -f \"$SCRATCH\"/*.part; cd \"$BUILD\"/tests/mocked && "
                                 "LD_LIBRARY_PATH=driver:fitting WRONGROWS_AUDIT=\"$SCRATCH\" "
                                 "timeout 60 ./switches ./libwrongrows-audit.so %s",
                                 join(steps, " "));
    assert_status(ran, 0);
    assert_string_equal(ran.out, text_of("%s \n", story));
    const char *part = text_of("%s", shell("cat \"$SCRATCH\"/*.part").out);
    assert_lacks(part, "\nlost ");
    return part;
}

#define PATCH_IS_OFF "load-a +a graph many -a "

static void it_comes_off_after_enough_skipped_work_and_back_for_a_trace(void **state)
{
    (void)state;
    expect("load-a +a load-b +b graph replay replay replay replay replay many -a -b many");
    assert_lacks(expect(PATCH_IS_OFF "cuProfilerStart replay +a many -a"), "\nunseen ");
    expect(PATCH_IS_OFF "load-b +b many -b unload-a graph +b");
}

static void it_is_on_before_a_graph_is_made_or_changed(void **state)
{
    (void)state;
    const struct strings calls =
        split("graph begin cuGraphUpload cuGraphExecUpdate_v2 cuGraphKernelNodeSetParams_v2 "
              "cuGraphNodeSetEnabled cuGraphExecChildGraphNodeSetParams",
              ' ');
    for (size_t i = 0; i < calls.count; i++)
        expect(text_of(PATCH_IS_OFF "%s +a", calls.items[i]));
}

static void it_stays_during_a_capture_and_while_work_is_pending(void **state)
{
    (void)state;
    expect("load-a +a graph begin many end replay -a");
    expect("load-a +a graph busy many idle many many many many many -a");
    const char *part = expect(PATCH_IS_OFF "busy cuProfilerStart replay idle replay +a");
    assert_contains(part, " passed\nlaunch 5002 ");
    assert_string_equal(part + strlen(part) - strlen(" looked\n"), " looked\n");
}

static void a_graph_that_was_made_without_it_keeps_it_off_for_good(void **state)
{
    (void)state;
    assert_contains(
        expect(PATCH_IS_OFF "busy graph idle replay load-b graph cuProfilerStart replay"),
        "\nunseen the later kernels");
    assert_contains(expect(PATCH_IS_OFF "pop graph push replay"), "not the current one");
    assert_contains(expect("load-a +a full graph -a replay load-b graph"), "too little memory");
}

static void nodes_are_heard_again_once_no_module_is_unpatched(void **state)
{
    (void)state;
    const char *heard = "a graph from the device";
    assert_lacks(expect(PATCH_IS_OFF "device-graph"), heard);
    assert_contains(expect(PATCH_IS_OFF "graph +a device-graph"), heard);
    assert_contains(expect(PATCH_IS_OFF "unload-a load-b +b graph device-graph"), heard);
}

static void a_module_that_a_new_graph_loads_is_patched_though_a_switch_waits(void **state)
{
    (void)state;
    expect("load-a +a graph lazy-graph +b made -a -b");
}

/* The driver may wait for the GPU in a switch or a free, and a check for idleness ends a capture.
 */
static void other_threads_wait_for_a_switch_or_a_free(void **state)
{
    (void)state;
    const struct strings calls =
        split("cuLaunchHostFunc cuStreamAddCallback cuStreamWaitValue32_v2 "
              "cuStreamBatchMemOp_v2 cuModuleUnload",
              ' ');
    for (size_t i = 0; i < calls.count; i++)
        expect(text_of("load-a +a graph @%s many -a entered", calls.items[i]));
    expect("load-a +a graph replay full @cuStreamBeginCapture_v2 cuMemAlloc_v2 free entered");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_comes_off_after_enough_skipped_work_and_back_for_a_trace),
        cmocka_unit_test(it_is_on_before_a_graph_is_made_or_changed),
        cmocka_unit_test(it_stays_during_a_capture_and_while_work_is_pending),
        cmocka_unit_test(a_graph_that_was_made_without_it_keeps_it_off_for_good),
        cmocka_unit_test(nodes_are_heard_again_once_no_module_is_unpatched),
        cmocka_unit_test(a_module_that_a_new_graph_loads_is_patched_though_a_switch_waits),
        cmocka_unit_test(other_threads_wait_for_a_switch_or_a_free),
    };
    return cmocka_run_group_tests(tests, scratch_create, scratch_remove);
}
