/* What the model does under every schedule, where a GPU need not or cannot be asked. */
#include "scenario.h"
#include "shell.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void more_work_than_the_queue_holds_stays_in_order(struct bench *bench)
{
    enum { NODES = 5000 };

    begin_capture(bench);
    for (int i = 0; i < NODES; i++)
        OK(launch_add(bench->first, bench->device + (i + 1) % 8, bench->device + i % 8, 1));
    end_capture(bench);
    OK(cudaGraphLaunch(bench->exec, bench->blocking));
    OK(cudaGraphLaunch(bench->exec, bench->second));
    EXPECT(read_cell(bench->second, bench->device), NODES + NODES);
}

static void the_pool_does_not_grow(struct bench *bench)
{
    void *first = NULL, *next = NULL;

    for (int round = 0; round < 20; round++) {
        const bool captured = round >= 10;

        if (captured)
            begin_capture(bench);
        OK(cudaMallocAsync(&next, 64, bench->first));
        OK(cudaFreeAsync(next, bench->first));
        if (captured)
            OK(cudaStreamEndCapture(bench->first, &bench->graph));
        if (captured)
            OK(cudaGraphDestroy(bench->graph));
        bench->graph = NULL;
        first = round % 10 == 0 ? next : first;
        EXPECT(next == first, true);
    }
}

static void new_memory_is_not_zero(struct bench *bench)
{
    int *fresh = NULL;

    OK(cudaMalloc((void **)&fresh, sizeof *fresh));
    EXPECT(read_cell(bench->first, fresh) != 0, true);
    OK(cudaFree(fresh));
    EXPECT(cudaFree(fresh), cudaErrorInvalidValue);
}

/* In a child, because nothing works after a trap. */
static void a_trap_fails_every_later_call(struct bench *bench)
{
    const pid_t child = fork();
    int status = -1;

    if (child == 0) {
        launch_trap(bench->first);
        launch_consumer(bench->first, bench->device, bench->pinned, bench->device + 1);
        launch_slow_store(bench->first, bench->pinned + CELLS - 1, 5);
        _exit(cudaStreamSynchronize(bench->first) != cudaErrorLaunchFailure ||
              cudaGetLastError() != cudaErrorLaunchFailure ||
              cudaMemset(bench->pinned, 0, 1) != cudaErrorLaunchFailure ||
              bench->pinned[CELLS - 1] != 0);
    }
    EXPECT(waitpid(child, &status, 0), child);
    EXPECT(status, 0);
}

static void dot_names_nodes_and_edges(struct bench *bench)
{
    char path[] = "/tmp/wrongrows-dot-XXXXXX", text[1024] = "";
    const int file = mkstemp(path);

    begin_capture(bench);
    OK(cudaMemsetAsync(bench->device, 0, 4, bench->first));
    follow(bench, bench->second, bench->first);
    OK(launch_slow_store(bench->second, bench->device, 5));
    OK(launch_consumer(bench->second, bench->device, bench->pinned, bench->device + 1));
    follow(bench, bench->first, bench->second);
    OK(cudaMemcpyAsync(bench->pinned, bench->device, 8, cudaMemcpyDefault, bench->first));
    end_capture(bench);
    OK(cudaGraphDebugDotPrint(bench->graph, path, 0));
    EXPECT(cudaGraphDebugDotPrint(bench->graph, "/", 0), cudaErrorOperatingSystem);
    EXPECT(read(file, text, sizeof text - 1) > 0, true);
    close(file);
    remove(path);
    assert_string_equal(text, "digraph model {\n"
                              "    label=\"CPU model\";\n"
                              "    node [shape=box];\n"
                              "    node1 [label=\"MEMSET\\n4 bytes\"];\n"
                              "    node2 [label=\"slow_store\\ngrid 1x1x1, block 1x1x1\"];\n"
                              "    node1 -> node2;\n"
                              "    node3 [label=\"consumer\\ngrid 1x1x1, block 8x1x1\"];\n"
                              "    node2 -> node3 [label=\"programmatic\", style=dashed];\n"
                              "    node4 [label=\"MEMCPY\\n8 bytes\"];\n"
                              "    node1 -> node4;\n"
                              "    node3 -> node4;\n"
                              "}\n");
}

/* Copies two rows of `width` letters, four apart, within "abcdefgh". */
static void expect_moved(struct bench *bench, int to, int from, size_t width, const char *want)
{
    char *const letters = (char *)bench->device, got[9] = "";

    OK(cudaMemcpy(letters, "abcdefgh", 8, cudaMemcpyHostToDevice));
    OK(cudaMemcpy2D(letters + to, 4, letters + from, 4, width, 2, cudaMemcpyDeviceToDevice));
    OK(cudaMemcpy(got, letters, 8, cudaMemcpyDeviceToHost));
    assert_string_equal(got, want);
}

static void a_copy_that_overlaps_itself_reads_what_it_wrote(struct bench *bench)
{
    expect_moved(bench, 1, 0, 3, "aaaaeeee");
    expect_moved(bench, 0, 1, 3, "ddddhhhh");
    expect_moved(bench, 2, 0, 2, "ababefef");
    expect_moved(bench, 0, 0, 4, "abcdefgh");
}

static void a_stream_that_only_joins_gathers_few_edges(struct bench *bench)
{
    enum { FORKS = 2500 };
    size_t edges = 0;

    begin_capture(bench);
    for (int i = 0; i < FORKS; i++) {
        follow(bench, bench->second, bench->first);
        OK(cudaMemsetAsync(bench->device, 0, 1, bench->second));
        OK(cudaMemsetAsync(bench->device, 0, 1, bench->second));
        follow(bench, bench->first, bench->second);
    }
    end_capture(bench);
    OK(cudaGraphGetEdges(bench->graph, NULL, NULL, NULL, &edges));
    /* Kept whole, they would be more than three million. */
    EXPECT(edges >= 2 * FORKS - 1 && edges <= 9 * (size_t)FORKS, true);
}

static void a_wide_fork_gathers_edges_in_proportion(struct bench *bench)
{
    enum { WIDTH = 64, ROUNDS = 40 };
    cudaStream_t branches[WIDTH];
    size_t edges = 0;

    for (int i = 0; i < WIDTH; i++)
        OK(cudaStreamCreate(&branches[i]));
    begin_capture(bench);
    for (int round = 0; round < ROUNDS; round++) {
        for (int i = 0; i < WIDTH; i++) {
            follow(bench, branches[i], bench->first);
            OK(cudaMemsetAsync(bench->device, 0, 1, branches[i]));
        }
        for (int i = 0; i < WIDTH; i++)
            follow(bench, bench->first, branches[i]);
    }
    end_capture(bench);
    OK(cudaGraphGetEdges(bench->graph, NULL, NULL, NULL, &edges));
    /* Each node needs one from each node of the round before, and from no earlier round. */
    EXPECT(edges, (size_t)(ROUNDS - 1) * WIDTH * WIDTH);
    for (int i = 0; i < WIDTH; i++)
        OK(cudaStreamDestroy(branches[i]));
}

static void the_host_and_kernels_share_managed_memory(struct bench *bench)
{
    int *cell = NULL;

    OK(cudaMallocManaged((void **)&cell, sizeof *cell, cudaMemAttachGlobal));
    *cell = 5;
    OK(launch_add(NULL, cell, cell, 1));
    OK(cudaMemcpy(bench->device, cell, sizeof *cell, cudaMemcpyDeviceToDevice));
    EXPECT(*cell, 6);
    EXPECT(cudaFreeHost(cell), cudaErrorInvalidValue);
    OK(cudaFree(cell));
}

static void a_reset_frees_all_memory(void **state)
{
    size_t available = 0, total = 0;
    void *plain, *pooled;

    (void)state;
    assert_int_equal(cudaDeviceReset(), cudaSuccess);
    assert_int_equal(cudaMalloc(&plain, 1000), cudaSuccess);
    assert_int_equal(cudaMallocAsync(&pooled, 24, NULL), cudaSuccess);
    assert_int_equal(cudaMemGetInfo(&available, &total), cudaSuccess);
    assert_int_equal(total - available, 1024);
    assert_int_equal(cudaFreeAsync(pooled, NULL), cudaSuccess);
    assert_int_equal(cudaDeviceReset(), cudaSuccess);
    assert_int_equal(cudaMemGetInfo(&available, &total), cudaSuccess);
    assert_int_equal(available, total);
    assert_int_equal(cudaFree(plain), cudaErrorInvalidValue);
    assert_int_equal(cudaGetLastError(), cudaErrorInvalidValue);
}

/* What this program does when it is given `order`: prints the order of a launch's threads. */
static int print_order(void)
{
    int *list = NULL;

    cudaMallocHost((void **)&list, 17 * sizeof *list);
    list[0] = 0;
    launch_roll_call(NULL, (dim3){4, 1, 1}, (dim3){4, 1, 1}, list);
    printf("%d at once:", list[0]);
    cudaDeviceSynchronize();
    for (int i = 1; i <= 16; i++)
        printf(" %x", (unsigned)list[i]);
    return 0;
}

static void the_environment_chooses_the_schedule(void **state)
{
    char seeded[128];

    (void)state;
    assert_string_equal(shell("WRONGROWS_SCHEDULE= \"$SELF\" order").out,
                        "0 at once: 0 1 2 3 4 5 6 7 8 9 a b c d e f");
    assert_contains(shell("WRONGROWS_SCHEDULE=replays \"$SELF\" order").out, "16 at once: 0 1 2");
    snprintf(seeded, sizeof seeded, "%s", shell("WRONGROWS_SEED=7 \"$SELF\" order").out);
    assert_lacks(seeded, "0 1 2 3 4 5 6 7 8");
    assert_string_equal(shell("WRONGROWS_SCHEDULE=random WRONGROWS_SEED=7 \"$SELF\" order").out,
                        seeded);
    assert_string_not_equal(shell("WRONGROWS_SEED=8 \"$SELF\" order").out, seeded);

    const char *const bad[] = {"SCHEDULE=early", "SEED=-1", "SEED=7x", "SEED=99999999999999999999"};

    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++) {
        const struct ran ran = shell("WRONGROWS_%s \"$SELF\" order", bad[i]);

        assert_status(ran, 2);
        assert_contains(ran.err, strchr(bad[i], '=') + 1);
    }
}

static void *synchronize(void *unused)
{
    cudaDeviceSynchronize();
    return unused;
}

static int call_from_two_threads(void)
{
    pthread_t thread;

    synchronize(NULL);
    return pthread_create(&thread, NULL, synchronize, NULL) || pthread_join(thread, NULL);
}

static void a_second_thread_is_refused(void **state)
{
    const struct ran ran = shell("\"$SELF\" threads");

    (void)state;
    assert_status(ran, 2);
    assert_contains(ran.err, "has no second host thread");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        SCENARIO(more_work_than_the_queue_holds_stays_in_order),
        SCENARIO(the_pool_does_not_grow),
        SCENARIO(new_memory_is_not_zero),
        SCENARIO(a_trap_fails_every_later_call),
        SCENARIO_WITH(dot_names_nodes_and_edges, .schedule = "late"),
        SCENARIO(a_copy_that_overlaps_itself_reads_what_it_wrote),
        SCENARIO_WITH(a_stream_that_only_joins_gathers_few_edges, .schedule = "late"),
        SCENARIO_WITH(a_wide_fork_gathers_edges_in_proportion, .schedule = "late"),
        SCENARIO(the_host_and_kernels_share_managed_memory),
        cmocka_unit_test(a_reset_frees_all_memory),
        cmocka_unit_test_setup_teardown(a_second_thread_is_refused, scratch_create, scratch_remove),
        cmocka_unit_test_setup_teardown(the_environment_chooses_the_schedule, scratch_create,
                                        scratch_remove),
    };

    if (argc > 1)
        return strcmp(argv[1], "order") == 0 ? print_order() : call_from_two_threads();
    setenv("SELF", argv[0], 1);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
