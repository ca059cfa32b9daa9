/* `dead`, `overwritten`, `stale` and `uninitialised`, and the correct programs that look like them.
 */
#include "audit/report/report.h"
#include "cmocka_prelude.h"
#include "recordings.h"
#include "shell.h"

#include <inttypes.h>
#include <string.h>

/* Texts 1 to 4 are the kernels a to d. The tensors lie in one segment. */
enum { A = 1, B, C, D, LINE_1, LINE_2, LINE_3, LINE_4 };
enum { X = 0x10000, Y = 0x10200, Z = 0x10400, W = 0x10600, SPARE = 0x11000, SIZE = 256, STEPS = 8 };

/* A kernel has a pointer to each of these that is not 0, and touches SIZE bytes there. */
struct kernel {
    uint32_t name, writes, reads, also_reads, adds_to;
};

static struct capture capture;
static FILE *out;
static uint32_t ops, graphs;
static struct kernel nodes[4][3]; /* by a graph's number; each list ends with a blank */

static void begin(void)
{
    out = capture_begin(&capture);
    ops = graphs = 0;
    fputs(SETTING "text 7 three.py:3\ntext 8 four.py:4\nmemory device 10000 1048576 0\n", out);
}

static void make(uint32_t address, uint32_t pool, uint32_t location)
{
    fprintf(out, "tensor %x %d %u %u\n", address, SIZE, pool, location);
}

static void release(uint32_t address)
{
    fprintf(out, "released %x %d\n", address, LINE_4);
}

static void write_task(struct kernel kernel)
{
    const uint64_t pointers[] = {kernel.writes, kernel.reads, kernel.also_reads, kernel.adds_to};
    fprintf(out, "%d kernel %u 1 1 1 1 1 1 full ", LINE_1, kernel.name);
    for (size_t i = 0; i < LENGTH(pointers); i++)
        fprintf(out, "%016" PRIx64, __builtin_bswap64(pointers[i]));
    fputc('\n', out);
}

static void touch(uint32_t node, const char *access, uint32_t address, uint32_t size)
{
    if (address)
        fprintf(out, "touch %u %u %s %x %u 1 0\n", ops, node, access, address, size);
}

static void trace(uint32_t node, struct kernel kernel)
{
    touch(node, "write", kernel.writes, SIZE);
    touch(node, "read", kernel.reads, SIZE);
    touch(node, "read", kernel.also_reads, SIZE);
    touch(node, "atomic", kernel.adds_to, SIZE);
    fprintf(out, "seen %u %u whole plain\n", ops, node);
}

static void run_skipped(struct kernel kernel)
{
    fprintf(out, "op %u 1 1 ", ++ops);
    write_task(kernel);
}

static void run(struct kernel kernel)
{
    run_skipped(kernel);
    trace(0, kernel);
}

static void upload(uint32_t address, uint32_t location)
{
    fprintf(out, "op %u 1 1 %u copy device %x 0 pageable 7000 0 %d 1\n", ++ops, location, address,
            SIZE);
}

static void clear(uint32_t address, uint32_t size)
{
    fprintf(out, "op %u 1 1 0 memset %x 0 %u 1 0\n", ++ops, address, size);
}

static void begin_capture(void)
{
    fprintf(out, "capture %u 1\n", ++graphs);
}

/* The second kernel may be a blank. */
static void end_capture(struct kernel first, struct kernel second)
{
    nodes[graphs][0] = first;
    nodes[graphs][1] = second;
    fprintf(out, "captured %u\ngraph %u %d %u\n", graphs, graphs, second.name ? 2 : 1, graphs);
    for (uint32_t i = 0; nodes[graphs][i].name; i++) {
        fprintf(out, "node %u %u ", graphs, i + 1);
        write_task(nodes[graphs][i]);
    }
    if (second.name)
        fprintf(out, "edge %u 1 2 full\n", graphs);
}

static void capture_one(struct kernel kernel)
{
    begin_capture();
    end_capture(kernel, (struct kernel){0});
}

static void replay(uint32_t graph, bool traced)
{
    fprintf(out, "launch %u 1 1 %d %u %s\n", ++ops, LINE_2, graph, traced ? "looked" : "passed");
    for (uint32_t i = 0; traced && nodes[graph][i].name; i++)
        trace(i + 1, nodes[graph][i]);
}

static const struct recording *end(void)
{
    struct recording *recording = allocate(1, sizeof *recording);
    char *text = (char *)sealed_lines(capture_end(&capture));
    text[strlen(RECORDING_MAGIC " ")] = '2';
    assert_null(refusal_of(text, strlen(text), recording));
    check_early_errors(text, strlen(text) < 20000 ? 200 : 2);
    return recording;
}

static const char *findings(void)
{
    const struct analysis analysis = analyse(end());
    assert_false(analysis.coverage.lost);
    return findings_as_text(&analysis);
}

/* ---- dead */

#define DEAD "error dead: a reads, release frees; 256 bytes at 10000\n"

/* Graph 1 makes Y from X. */
static void begin_with_graph(void)
{
    begin();
    make(X, 0, LINE_1);
    make(Y, 0, LINE_2);
    capture_one((struct kernel){A, .writes = Y, .reads = X});
    replay(1, true);
}

static void a_released_tensor_is_dead_whoever_has_its_address(void **state)
{
    (void)state;
    for (int i = 0; i < 4; i++) {
        begin_with_graph();
        release(X);
        if (i & 1)
            make(X, 0, LINE_3);
        replay(1, i & 2);
        assert_string_equal(findings(), DEAD);
    }
}

static void a_finding_says_where_its_tensors_were_made_and_released(void **state)
{
    (void)state;
    begin_with_graph();
    release(X);
    make(X, 0, LINE_3);
    replay(1, false);
    const struct report report = report_of(end(), NULL, (struct ignores){0});
    const char *json = report_json(&report);
    assert_contains(json, "\"subject\", \"address\": \"0x10000\", \"size\": 256, \"pool\": null, "
                          "\"made_at\": \"one.py:1\", \"made_callers\": [], "
                          "\"released_at\": \"four.py:4\"");
    assert_contains(strstr(json, "\"successor\""), "\"made_at\": \"three.py:3\"");
    report_print(&report, capture_begin(&capture));
    assert_contains(capture_end(&capture),
                    "(256 bytes)\n    --> made at one.py:1\n    --> released at four.py:4\n");
}

static void a_tensor_that_is_made_again_or_set_again_is_not_dead(void **state)
{
    (void)state;
    begin_with_graph();
    release(X);
    make(X, 0, LINE_1);
    replay(1, true);
    assert_string_equal(findings(), "");

    begin_with_graph();
    release(X);
    make(X, 0, LINE_3);
    fputs("node 1 1 ", out);
    write_task(nodes[1][0]);
    replay(1, false);
    assert_string_equal(findings(), "");
}

static void blocks_are_tensors_too_but_a_mapping_may_come_back(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"device", "error dead: a reads, free frees; 256 bytes at 5000\n"}, {"mapped", ""}};
    for (size_t i = 0; i < LENGTH(cases); i++) {
        begin();
        fprintf(out, "memory %s 5000 256 %d\n", cases[i][0], LINE_1);
        capture_one((struct kernel){A, .reads = 0x5000});
        fprintf(out, "freed 5000 0\nmemory %s 5000 256 %d\n", cases[i][0], LINE_2);
        replay(1, true);
        assert_string_equal(findings(), cases[i][1]);
    }
}

static void a_pool_keeps_what_its_graphs_release_until_its_segment_goes(void **state)
{
    (void)state;
    for (int freed = 0; freed <= 1; freed++) {
        begin();
        begin_capture();
        make(X, 1, LINE_1);
        end_capture((struct kernel){A, .writes = X}, (struct kernel){0});
        capture_one((struct kernel){B, .reads = X});
        release(X);
        replay(1, true);
        if (freed)
            fputs("freed 10000 0\n", out);
        replay(2, true);
        assert_string_equal(findings(),
                            freed ? "error dead: b reads, free frees; 256 bytes at 10000\n" : "");
    }
}

static void a_load_may_run_a_little_past_its_tensor(void **state)
{
    (void)state;
    begin();
    fprintf(out, "tensor %x 512 0 0\n", X);
    make(Y, 0, LINE_1);
    capture_one((struct kernel){A, .reads = X});
    release(Y);
    replay(1, true);
    touch(1, "read", X + SIZE, SIZE + 16);
    assert_string_equal(findings(), "");
}

static void an_address_from_memory_is_dead_only_while_nothing_has_it(void **state)
{
    (void)state;
    for (int reused = 0; reused <= 1; reused++) {
        begin();
        make(X, 0, LINE_1);
        make(Y, 0, LINE_2);
        capture_one((struct kernel){A, .reads = Y});
        release(X);
        if (reused)
            make(X, 0, LINE_3);
        replay(1, true);
        touch(1, "read", X, SIZE);
        replay(1, false);
        assert_string_equal(findings(), reused ? "" : DEAD);
    }
}

static void a_direct_kernel_may_use_a_temporary_that_was_just_dropped(void **state)
{
    (void)state;
    for (int late = 0; late <= 1; late++) {
        begin();
        make(X, 0, LINE_1);
        release(X);
        if (late)
            make(Y, 0, LINE_2);
        run((struct kernel){A, .reads = X});
        assert_string_equal(findings(), late ? DEAD : "");
    }
}

/* ---- overwritten */

/* Graph 1 has a temporary at X. Graph 2 is captured later, and has its output there. */
static void begin_with_shared_pool(void)
{
    begin();
    make(W, 0, LINE_1);
    begin_capture();
    make(X, 1, LINE_1);
    make(Y, 1, LINE_1);
    release(X);
    end_capture((struct kernel){A, .writes = X, .reads = W},
                (struct kernel){B, .writes = Y, .reads = X});
    begin_capture();
    make(X, 1, LINE_2);
    end_capture((struct kernel){C, .writes = X, .reads = W}, (struct kernel){0});
    replay(1, true);
    replay(2, true);
}

static const struct kernel READER = {D, .reads = X};

static void a_replay_overwrites_an_output_before_it_is_read(void **state)
{
    (void)state;
    for (int traced = 0; traced <= 1; traced++) {
        begin_with_shared_pool();
        replay(1, traced);
        run(READER);
        assert_string_equal(
            findings(), "error overwritten: a writes, launch runs, d reads; 256 bytes at 10000\n");
    }
}

static void graphs_may_share_a_pool_if_each_output_is_used_in_time(void **state)
{
    (void)state;
    begin_with_shared_pool();
    for (int step = 0; step < STEPS; step++) {
        run(READER);
        replay(1, false);
        replay(2, false);
    }
    assert_string_equal(findings(), "");

    /* The second read may be through a weak reference to what graph 1 made. */
    begin_with_shared_pool();
    run(READER);
    replay(1, true);
    run(READER);
    assert_string_equal(findings(), "");

    begin_with_shared_pool();
    replay(1, true);
    run_skipped((struct kernel){B, .writes = X});
    run(READER);
    assert_string_equal(findings(), "");
}

static void drop_lines(void)
{
    ops += 1000;
    fprintf(out, "gap %u 0 0\n", ops);
}

static void the_dropped_work_may_have_read_or_written_an_output(void **state)
{
    (void)state;
    begin_with_shared_pool();
    drop_lines(); /* the read that comes before the one through a weak reference */
    replay(1, true);
    run(READER);
    assert_string_equal(findings(), "");

    begin_with_shared_pool();
    drop_lines();
    replay(2, false);
    replay(1, false);
    run(READER);
    assert_contains(findings(), "error overwritten");

    /* Only the first half is read, and the last replay wrote only the second. */
    begin_with_shared_pool();
    replay(1, true);
    drop_lines();
    fprintf(out, "launch %u 1 1 %d 1 looked\n", ++ops, LINE_2);
    touch(1, "write", X + SIZE / 2, SIZE / 2);
    fprintf(out, "seen %u 1 whole plain\nseen %u 2 whole plain\n", ops, ops);
    run_skipped(READER);
    touch(0, "read", X + 4, SIZE / 4);
    fprintf(out, "seen %u 0 whole plain\n", ops);
    assert_string_equal(findings(), "");
}

/* ---- stale */

/* Graph 1 makes Z from X, and from Y if the loop refreshes that. Other data goes to new tensors. */
struct loop {
    uint32_t x_made_at, x_uploaded_at; /* without the second, X is only cleared */
    bool refreshes_y;
    int steps;
    void (*then)(uint32_t fresh);
};

static const char *findings_of_loop(struct loop loop)
{
    begin();
    make(X, 0, loop.x_made_at);
    make(Y, 0, LINE_1);
    make(Z, 0, LINE_2);
    clear(Y, SIZE);
    if (loop.x_uploaded_at)
        upload(X, loop.x_uploaded_at);
    else
        clear(X, SIZE);
    capture_one(
        (struct kernel){A, .writes = Z, .reads = X, .also_reads = loop.refreshes_y ? Y : 0});
    for (int step = 0; step < (loop.steps ? loop.steps : STEPS); step++) {
        const uint32_t fresh = SPARE + step % 2 * 512;
        if (loop.refreshes_y)
            upload(Y, LINE_2);
        make(fresh, 0, LINE_3);
        upload(fresh, LINE_3);
        replay(1, step < 3);
        if (loop.then)
            loop.then(fresh);
        release(fresh);
    }
    return findings();
}

/* The first launch has no earlier one to compare with. */
#define STALE "stale: a reads, copy writes; 256 bytes at 10000; 7 times\n"

static void new_data_is_lost_while_a_replay_reads_a_like_tensor(void **state)
{
    (void)state;
    assert_string_equal(findings_of_loop((struct loop){LINE_3, LINE_3, .refreshes_y = false}),
                        "error " STALE);
    assert_string_equal(findings_of_loop((struct loop){LINE_1, 0, .refreshes_y = true}),
                        "error " STALE);
    assert_string_equal(findings_of_loop((struct loop){LINE_4, LINE_4, .refreshes_y = false}),
                        "error " STALE);
    assert_string_equal(findings_of_loop((struct loop){LINE_4, 0, .refreshes_y = true}),
                        "possible " STALE);
}

static void drop_x(uint32_t fresh)
{
    (void)fresh;
    release(X);
}

/* The line that filled X goes on to fill tensors that nothing reads, and the graph is fed by Y. */
static void a_tensor_that_is_filled_once_and_kept_may_be_a_weight(void **state)
{
    (void)state;
    assert_string_equal(findings_of_loop((struct loop){LINE_3, LINE_3, .refreshes_y = true}),
                        "possible " STALE);
    assert_string_equal(findings_of_loop((struct loop){LINE_3, LINE_3, true, .then = drop_x}),
                        "error " STALE);
}

static void read_it(uint32_t fresh)
{
    run((struct kernel){B, .reads = fresh});
}

static void pass_it_to_a_skipped_kernel(uint32_t fresh)
{
    run_skipped((struct kernel){B, .reads = fresh});
}

static void run_something_unknown(uint32_t fresh)
{
    (void)fresh;
    fprintf(out, "op %u 1 1 0 kernel 2 1 1 1 1 1 1 full ?\n", ++ops);
}

static void weights_and_needless_uploads_are_not_stale(void **state)
{
    (void)state;
    const struct loop loops[] = {{LINE_4, LINE_4, .refreshes_y = true},
                                 {LINE_3, LINE_3, true, .steps = 3},
                                 {LINE_3, LINE_3, true, .then = read_it},
                                 {LINE_3, LINE_3, true, .then = pass_it_to_a_skipped_kernel},
                                 {LINE_3, LINE_3, true, .then = run_something_unknown}};
    for (size_t i = 0; i < LENGTH(loops); i++)
        assert_string_equal(findings_of_loop(loops[i]), "");
}

static void a_rebound_input_is_stale_and_not_also_dead(void **state)
{
    (void)state;
    begin();
    make(X, 0, LINE_3);
    upload(X, LINE_3);
    capture_one((struct kernel){A, .reads = X});
    release(X);
    for (uint32_t step = 0; step < STEPS; step++) {
        make(SPARE + step * 512, 0, LINE_3);
        upload(SPARE + step * 512, LINE_3);
        replay(1, step < 3);
    }
    assert_string_equal(findings(), "error " STALE);
}

/* Each step makes a new tensor with kernel b, and the graph goes on reading the first. */
static void a_result_is_new_data_only_if_its_inputs_are(void **state)
{
    (void)state;
    static const char *const expected[] = {
        "", "error stale: a reads, b writes; 256 bytes at 11000; 7 times\n",
        "possible stale: a reads, b writes; 256 bytes at 11000; 7 times\n"};
    enum { CONSTANT, CHANGING, NO_INPUT };
    for (int input = CONSTANT; input <= NO_INPUT; input++) {
        begin();
        make(W, 0, LINE_1);
        for (uint32_t step = 0; step < STEPS; step++) {
            if (!step || input == CHANGING)
                upload(W, LINE_2);
            make(SPARE + step * 512, 0, LINE_3);
            run((struct kernel){B, SPARE + step * 512, .reads = input == NO_INPUT ? 0 : W});
            if (!step)
                capture_one((struct kernel){A, .reads = SPARE});
            replay(1, step < 3);
        }
        assert_string_equal(findings(), expected[input]);
    }
}

/* As `scale = torch.full(size, step)` does, while something keeps the tensor that was captured. */
static void a_fill_is_new_data_only_if_its_scalars_are(void **state)
{
    (void)state;
    for (uint32_t changes = 0; changes <= 1; changes++) {
        begin();
        make(X, 0, LINE_1);
        clear(X, SIZE);
        make(Y, 0, LINE_2);
        capture_one((struct kernel){A, .reads = X, .also_reads = Y});
        for (uint32_t step = 0; step < STEPS; step++) {
            const uint32_t fresh = SPARE + step * 512;
            upload(Y, LINE_2);
            make(fresh, 0, LINE_3);
            fprintf(out, "op %u 1 1 %d kernel %d 1 1 1 1 1 1 full %02x3f,%016" PRIx64 "\n", ++ops,
                    LINE_3, B, changes * step, __builtin_bswap64(fresh));
            trace(0, (struct kernel){B, .writes = fresh});
            replay(1, step < 3);
        }
        assert_string_equal(
            findings(),
            changes ? "possible stale: a reads, b writes; 256 bytes at 10000; 7 times\n" : "");
    }
}

static void a_graph_with_constant_inputs_may_have_its_output_reset(void **state)
{
    (void)state;
    begin_with_graph();
    for (int step = 0; step < STEPS; step++) {
        upload(Y, LINE_3);
        replay(1, false);
    }
    assert_string_equal(findings(), "");
}

/* As in a benchmark that overlaps copies with a graph. A target that is newer was rebound. */
static void an_upload_beside_a_graph_with_fixed_data_is_only_possible(void **state)
{
    (void)state;
    for (int is_newer = 0; is_newer <= 1; is_newer++) {
        begin();
        make(X, 0, LINE_1);
        upload(X, LINE_1);
        if (!is_newer)
            make(W, 0, LINE_2);
        capture_one((struct kernel){A, .reads = X});
        if (is_newer)
            make(W, 0, LINE_2);
        for (int step = 0; step < STEPS; step++) {
            upload(W, LINE_3);
            replay(1, step < 3);
        }
        assert_string_equal(findings(), is_newer ? "error " STALE : "possible " STALE);
    }
}

/* The graph's other input is still refreshed. If X was filled only once, it may be a weight. */
static void an_input_that_is_rebound_once_is_stale(void **state)
{
    (void)state;
    for (int steps_before = 1; steps_before <= 3; steps_before += 2) {
        begin();
        make(X, 0, LINE_1);
        make(Y, 0, LINE_1);
        capture_one((struct kernel){A, .reads = X, .also_reads = Y});
        for (int step = -steps_before; step < STEPS - 1; step++) {
            if (step == 0)
                make(W, 0, LINE_4);
            upload(Y, LINE_2);
            upload(step < 0 ? X : W, LINE_3);
            replay(1, true);
        }
        assert_string_equal(findings(), steps_before == 3 ? "error " STALE : "");
    }
}

/* ---- uninitialised */

static const struct kernel ADDER = {A, .adds_to = X};

/* X takes the place of a tensor that was cleared, and has so many bytes cleared itself. */
static void begin_with_sums(uint32_t cleared)
{
    begin();
    make(X, 0, LINE_1);
    clear(X, SIZE);
    release(X);
    make(X, 0, LINE_2);
    if (cleared)
        clear(X, cleared);
}

static void a_kernel_adds_to_bytes_that_were_never_written(void **state)
{
    (void)state;
    static const char *const expected[] = {
        "error uninitialised: a updates, d reads; 256 bytes at 10000\n",
        "possible uninitialised: a updates, d reads; 128 bytes at 10080\n", ""};
    for (uint32_t halves = 0; halves <= 2; halves++) {
        begin_with_sums(halves * SIZE / 2);
        run(ADDER);
        run(READER);
        assert_string_equal(findings(), expected[halves]);
    }
}

static void run_atomics(const char *traits)
{
    run_skipped(ADDER);
    touch(0, "atomic", X, SIZE);
    fprintf(out, "seen %u 0 whole plain %s\n", ops, traits);
}

static void an_exchange_is_a_store(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"combines", "combines", "error uninitialised: a updates, d reads; 256 bytes at 10000\n"},
        {"combines replaces", "combines",
         "possible uninitialised: a updates, d reads; 256 bytes at 10000\n"},
        {"replaces", "combines", ""},
        {"combines", "replaces", ""}};
    for (size_t i = 0; i < LENGTH(cases); i++) {
        begin_with_sums(0);
        run_atomics(cases[i][0]);
        run_atomics(cases[i][1]);
        run(READER);
        assert_string_equal(findings(), cases[i][2]);
    }
}

static void unwritten_bytes_are_harmless_unless_a_sum_of_them_is_read(void **state)
{
    (void)state;
    const struct kernel programs[][3] = {{READER, {B, .writes = X, .reads = X}, READER},
                                         {ADDER, {B, .writes = X}, READER},
                                         {{A, .writes = X, .adds_to = X}, READER, READER},
                                         {ADDER, ADDER, ADDER}};
    for (size_t i = 0; i < LENGTH(programs); i++) {
        begin_with_sums(0);
        for (size_t j = 0; j < LENGTH(programs[i]); j++)
            run(programs[i][j]);
        assert_string_equal(findings(), "");
    }
    begin_with_sums(0);
    run_skipped((struct kernel){B, .writes = X});
    run(ADDER);
    run(READER);
    assert_string_equal(findings(), "");

    begin();
    fputs("memory managed 5000 256 0\n", out);
    run((struct kernel){A, .adds_to = 0x5000});
    run((struct kernel){B, .reads = 0x5000});
    assert_string_equal(findings(), "");
}

/* ---- The budget */

/* To visit every node of every launch would take several times the budget. */
enum { NODES = 1000, LAUNCHES = 10000 };

static void begin_with_large_graph(void)
{
    begin();
    make(X, 0, LINE_1);
    make(Y, 0, LINE_2);
    const struct kernel last = {A, .reads = X}, others = {B, .writes = Y, .reads = Y};
    fprintf(out, "graph 1 %d 0\n", NODES);
    for (uint32_t node = 1; node <= NODES; node++) {
        fprintf(out, "node 1 %u ", node);
        write_task(node < NODES ? others : last);
        if (node > 1)
            fprintf(out, "edge 1 %u %u full\n", node - 1, node);
    }
    fprintf(out, "launch %u 1 1 0 1 looked\n", ++ops);
    for (uint32_t node = 1; node <= NODES; node++)
        trace(node, node < NODES ? others : last);
}

static void a_release_after_many_launches_of_a_large_graph_is_found(void **state)
{
    (void)state;
    begin_with_large_graph();
    for (int i = 0; i < LAUNCHES; i++)
        replay(1, false);
    release(X);
    replay(1, false);
    assert_string_equal(findings(), DEAD);
}

static void an_input_that_is_rebound_late_in_a_long_run_is_stale(void **state)
{
    (void)state;
    begin_with_large_graph();
    for (uint32_t step = 0; step < LAUNCHES; step++) {
        const bool rebound = step >= LAUNCHES * 3 / 4;
        const uint32_t input = rebound ? SPARE + step % 2 * 512 : X;
        if (rebound)
            make(input, 0, LINE_1);
        upload(input, LINE_3);
        replay(1, false);
        if (rebound)
            release(input);
    }
    const struct analysis analysis = analyse(end());
    assert_non_null(strstr(findings_as_text(&analysis), "error stale: a reads, copy writes;"));
    assert_int_equal(analysis.notes.count, 1);
    assert_int_equal(analysis.notes.items[0].kind, NOTE_UNSEEN);
    assert_non_null(strstr(analysis.notes.items[0].text, "launches, in the search for"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_released_tensor_is_dead_whoever_has_its_address),
        cmocka_unit_test(a_finding_says_where_its_tensors_were_made_and_released),
        cmocka_unit_test(a_tensor_that_is_made_again_or_set_again_is_not_dead),
        cmocka_unit_test(blocks_are_tensors_too_but_a_mapping_may_come_back),
        cmocka_unit_test(a_pool_keeps_what_its_graphs_release_until_its_segment_goes),
        cmocka_unit_test(a_load_may_run_a_little_past_its_tensor),
        cmocka_unit_test(an_address_from_memory_is_dead_only_while_nothing_has_it),
        cmocka_unit_test(a_direct_kernel_may_use_a_temporary_that_was_just_dropped),
        cmocka_unit_test(a_replay_overwrites_an_output_before_it_is_read),
        cmocka_unit_test(graphs_may_share_a_pool_if_each_output_is_used_in_time),
        cmocka_unit_test(the_dropped_work_may_have_read_or_written_an_output),
        cmocka_unit_test(new_data_is_lost_while_a_replay_reads_a_like_tensor),
        cmocka_unit_test(a_tensor_that_is_filled_once_and_kept_may_be_a_weight),
        cmocka_unit_test(weights_and_needless_uploads_are_not_stale),
        cmocka_unit_test(a_rebound_input_is_stale_and_not_also_dead),
        cmocka_unit_test(a_result_is_new_data_only_if_its_inputs_are),
        cmocka_unit_test(a_fill_is_new_data_only_if_its_scalars_are),
        cmocka_unit_test(a_graph_with_constant_inputs_may_have_its_output_reset),
        cmocka_unit_test(an_upload_beside_a_graph_with_fixed_data_is_only_possible),
        cmocka_unit_test(an_input_that_is_rebound_once_is_stale),
        cmocka_unit_test(a_kernel_adds_to_bytes_that_were_never_written),
        cmocka_unit_test(an_exchange_is_a_store),
        cmocka_unit_test(unwritten_bytes_are_harmless_unless_a_sum_of_them_is_read),
        cmocka_unit_test(a_release_after_many_launches_of_a_large_graph_is_found),
        cmocka_unit_test(an_input_that_is_rebound_late_in_a_long_run_is_stale),
    };
    return cmocka_run_group_tests(tests, NULL, free_arena);
}
