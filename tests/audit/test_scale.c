/* Large correct programs, each with one race at its end: it is found at a near-linear cost. */
#include "cmocka_prelude.h"
#include "recordings.h"

#include <inttypes.h>

enum { ROW = 256, POOL = 0x10000000, WEIGHTS = 0x70000000, SERVER_STREAMS = 36 };

static FILE *out;
static uint32_t ops, streams, texts;

static uint32_t new_stream(void)
{
    fprintf(out, "stream %u 1 non-blocking\n", ++streams);
    return streams;
}

static void touch(uint32_t node, const char *access, uint64_t address, uint64_t width)
{
    fprintf(out, "touch %u %u %s %" PRIx64 " %" PRIu64 " 1 0\n", ops, node, access, address, width);
}

static uint64_t row(uint64_t number)
{
    return POOL + number * ROW;
}

static void kernel(uint32_t stream)
{
    ops++;
    fprintf(out, "op %u %u 1 0 kernel 3 1 1 1 1 1 1 full %08x\nseen %u 0 whole plain\n", ops,
            stream, ops % 1000, ops);
}

static void launch(uint32_t stream, uint32_t graph, const char *how)
{
    fprintf(out, "launch %u %u 1 0 %u %s\n", ++ops, stream, graph, how);
}

/* Each node has a location of its own, so that no two are alike. */
static void kernel_graph(uint32_t nodes)
{
    fprintf(out, "graph 1 %u 0\n", nodes);
    for (uint32_t node = 1; node <= nodes; node++) {
        fprintf(out, "text %u model.py:%u\n", ++texts, node);
        fprintf(out, "node 1 %u %u kernel 3 1 1 1 1 1 1 full -\n", node, texts);
    }
}

static void edge(uint32_t from, uint32_t to)
{
    fprintf(out, "edge 1 %u %u full\n", from, to);
}

/* Two fans with a join between. Each branch of the second reads all that the first wrote. */
static void fans(uint32_t size)
{
    const uint32_t join = size / 2;
    kernel_graph(size);
    for (uint32_t node = 1; node <= size; node++)
        if (node != join)
            edge(node < join ? node : join, node < join ? join : node);
    for (int i = 0; i < 3; i++) {
        launch(1, 1, "looked");
        for (uint32_t node = 1; node <= size; node++) {
            touch(node, "read", node < join ? WEIGHTS : POOL, (uint64_t)join * ROW);
            touch(node, "write", row(node), ROW);
        }
    }
}

/* Every node is unordered with every other, and writes its own column of one matrix. */
static void columns(uint32_t size)
{
    kernel_graph(size);
    for (int i = 0; i < 3; i++) {
        launch(1, 1, "looked");
        for (uint32_t node = 1; node <= size; node++)
            fprintf(out, "touch %u %u write %x 4 1000000 %u\n", ops, node, POOL + 4 * node,
                    4 * size);
    }
}

/* Layers of 50 branches, in which each node depends on two of the layer before. */
static void layers(uint32_t size)
{
    enum { WIDTH = 50 };
    kernel_graph(size);
    for (uint32_t node = WIDTH; node < size; node++) {
        edge(node - WIDTH + 1, node + 1);
        edge(node - WIDTH - node % WIDTH + (node * 7 + 1) % WIDTH + 1, node + 1);
    }
    for (int i = 0; i < 3; i++) {
        launch(1, 1, "looked");
        for (uint32_t node = 0; node < size; node++) {
            touch(node + 1, "read", WEIGHTS, 1 << 20);
            touch(node + 1, "read", row(node % WIDTH), ROW);
            touch(node + 1, "write", row(node % WIDTH), ROW);
        }
    }
}

/* Streams take turns at a growing cache, with events between them, and the host never waits. */
static void relay(uint32_t size)
{
    const uint32_t first = streams + 1;
    for (int i = 0; i < SERVER_STREAMS; i++)
        new_stream();
    for (uint32_t i = 0; i < size; i++) {
        fprintf(out, "wait 1 %u\n", first + i % SERVER_STREAMS);
        kernel(first + i % SERVER_STREAMS);
        touch(0, "read", POOL, (uint64_t)i * ROW);
        touch(0, "write", row(i), ROW);
        fprintf(out, "record 1 %u\n", first + i % SERVER_STREAMS);
    }
}

/* Each stream has a graph with copies, and kernels between launches. The host lags behind. */
static void server(uint32_t size)
{
    const uint32_t first = streams + 1;
    for (uint32_t graph = 1; graph <= SERVER_STREAMS; graph++) {
        new_stream();
        fprintf(out, "graph %u 200 0\nnode %u 1 0 copy device %" PRIx64 " 0 pinned %x 0 8 1\n",
                graph, graph, row(graph), 0x9000 + 16 * graph);
        for (uint32_t node = 2; node < 200; node++)
            fprintf(out,
                    node % 2 ? "node %u %u 0 kernel 3 1 1 1 1 1 1 full %08x\n"
                             : "node %u %u 0 memset %x 0 4 1 0\n",
                    graph, node, 0x5000000 + 0x1000 * graph + 4 * node);
        fprintf(out, "node %u 200 0 copy pinned %x 0 device %" PRIx64 " 0 8 1\n", graph,
                0x9008 + 16 * graph, row(graph));
        for (uint32_t node = 2; node <= 200; node++)
            fprintf(out, "edge %u %u %u full\n", graph, node - 1, node);
    }
    for (uint32_t i = 0; i < size / 2; i++) {
        const uint32_t graph = 1 + i % SERVER_STREAMS;
        launch(first + graph - 1, graph, "passed");
        kernel(first + graph - 1);
        touch(0, "read", WEIGHTS, 1 << 20);
        touch(0, "read", row(graph), ROW);
        touch(0, "write", row(100 + i % (1000 * SERVER_STREAMS)), ROW);
        if (ops > 202)
            fprintf(out, "waited op %u\n", ops - 200);
    }
}

/* Each stream is forked from the first, does one thing in memory of its own, and is joined later.
 */
static void short_streams(uint32_t size)
{
    for (uint32_t i = 0; i < size; i++) {
        const uint32_t stream = new_stream();
        fprintf(out, "record 1 1\nwait 1 %u\n", stream);
        fprintf(out, "op %u %u 1 0 alloc %" PRIx64 " %d\n", ++ops, stream, row(i % 64), ROW);
        kernel(stream);
        touch(0, "read", WEIGHTS, 1 << 20);
        touch(0, "write", row(i % 64), ROW);
        fprintf(out, "op %u %u 1 0 free %" PRIx64 " 0\n", ++ops, stream, row(i % 64));
        if (i >= 8)
            fprintf(out, "record 2 %u\nwait 2 1\n", stream - 8);
    }
}

/* Not a correct program: every stream races with every other. */
static void free_for_all(uint32_t size)
{
    for (uint32_t i = 0; i < size; i++) {
        kernel(new_stream());
        touch(0, "write", POOL, ROW);
    }
}

/* The first kernel is still unordered when the last one reads what it wrote. */
static void write_program(void (*work)(uint32_t size), uint32_t size)
{
    ops = 0;
    streams = 4;
    texts = 6;
    fputs(SETTING "op 1 2 1 0 kernel 1 1 1 1 1 1 1 full -\ntouch 1 0 write 1000 8 1 0\n", out);
    ops++;
    work(size);
    fprintf(out, "op %u 1 1 0 kernel 2 1 1 1 1 1 1 full -\n", ++ops);
    touch(0, "read", 0x1004, 8);
}

static uint64_t cost_for(void (*work)(uint32_t size), uint32_t size)
{
    struct capture capture;
    out = capture_begin(&capture);
    write_program(work, size);
    const struct analysis analysis = analyse(recording_of_lines(capture_end(&capture)));
    const char *among_all =
        text_of("error unordered: c writes, c writes; 256 bytes at 10000000; %u times\n", size - 1);
    assert_string_equal(findings_as_text(&analysis),
                        text_of("%serror unordered: a writes, b reads; 4 bytes at 1004\n",
                                work == free_for_all ? among_all : ""));
    assert_false(analysis.coverage.lost);
    arena_free();
    return analysis.cost;
}

/* Comparing all pairs would take a hundred times the cost; a search tree adds its depth. */
static void ten_times_the_size_is_about_ten_times_the_cost(void **state)
{
    (void)state;
    void (*const works[])(uint32_t) = {fans,   columns,       layers,      relay,
                                       server, short_streams, free_for_all};
    for (size_t i = 0; i < LENGTH(works); i++) {
        const uint64_t small = cost_for(works[i], 1000), large = cost_for(works[i], 10000);
        if (large > 14 * small)
            fail_msg("program %zu took %" PRIu64 " steps, and then %" PRIu64, i, small, large);
    }
}

static void findings_past_the_limit_are_noted(void **state)
{
    (void)state;
    struct capture capture;
    out = capture_begin(&capture);
    ops = 0;
    texts = 6;
    fputs(SETTING, out);
    kernel_graph(100);
    launch(1, 1, "looked");
    for (uint32_t node = 1; node <= 100; node++)
        touch(node, "write", POOL, ROW);
    const struct analysis analysis = analyse(recording_of_lines(capture_end(&capture)));
    assert_int_equal(analysis.findings.count, 1000);
    assert_string_equal(analysis.notes.items[0].text,
                        "findings after the first 1000 of their level");
}

/* The processes share the allowance, so many idle ones leave little of it to the busy one. */
static void a_search_that_stops_short_says_so(void **state)
{
    (void)state;
    struct capture capture;
    out = capture_begin(&capture);
    for (int i = 0; i < 1000; i++)
        fputs("process gpu idle\n", out);
    fputs(SETTING
          "op 1 1 1 0 memset 0 8000002 1 4000000 0\nop 2 2 1 0 memset 1 8000006 1 4000000 1\n",
          out);
    const struct analysis analysis = analyse(recording_of_lines(capture_end(&capture)));
    assert_true(analysis.coverage.lost);
    assert_string_equal(analysis.notes.items[0].text,
                        "test did too much for the search for `unordered` to finish");
}

static void an_order_too_large_to_hold_is_cut_and_says_so(void **state)
{
    (void)state;
    enum { EVENT_NODES = 2000, LAUNCHES = 2000 };
    struct capture capture;
    out = capture_begin(&capture);
    ops = 0;
    fprintf(out, SETTING "graph 1 %d 0\n", EVENT_NODES);
    for (uint32_t node = 1; node <= EVENT_NODES; node++) {
        fprintf(out, "node 1 %u 0 record 1\n", node);
        if (node > 1)
            edge(node - 1, node);
    }
    for (int i = 0; i < LAUNCHES; i++)
        launch(1, 1, "passed");
    const struct analysis analysis = analyse(recording_of_lines(capture_end(&capture)));
    assert_true(analysis.coverage.lost);
    assert_in_range(analysis.coverage.launches, 1000, LAUNCHES - 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ten_times_the_size_is_about_ten_times_the_cost),
        cmocka_unit_test(findings_past_the_limit_are_noted),
        cmocka_unit_test(a_search_that_stops_short_says_so),
        cmocka_unit_test(an_order_too_large_to_hold_is_cut_and_says_so),
    };
    return cmocka_run_group_tests(tests, NULL, free_arena);
}
