/* Which nodes a bundle keeps, and which bytes, from recordings written by hand. */
#include "audit/extract/extraction.h"
#include "audit/recording/reader.h"
#include "extracting.h"

#include <stdlib.h>
#include <string.h>

#define START                                                                                      \
    "process gpu test\ndevice 1 GPU\nstream 1 1 non-blocking\nstream 2 1 non-blocking\n"           \
    "text 1 first\ntext 2 second\nmemory device 10000 4096 0\nmemory device 20000 8192 0\n"
#define KERNEL(name, arguments) " 0 kernel " #name " 1 1 1 1 1 1 full " arguments "\n"

static struct recording *parsed(const char *lines)
{
    const char *text = text_of("wrongrows-recording 1\n" START "%s", lines);
    char *sealed = text_of("%send %zu\n", text, split(text, '\n').count);
    FILE *in = fmemopen(sealed, strlen(sealed), "r");
    struct recording *recording = allocate(1, sizeof *recording);
    const char *fault = recording_parse(in, "the recording", recording);
    fclose(in);
    if (fault)
        fail_msg("%s", fault);
    return recording;
}

static struct extraction selection_of(const char *lines, long number)
{
    const struct report report = report_of(parsed(lines), NULL, (struct ignores){0});
    return select_finding(&report, number).items[0];
}

/* A letter for each node: kept, leads up, or neither. A space is between two sides. */
static const char *parts_of(struct extraction extraction)
{
    const char *text = "";
    for (size_t i = 0; i < extraction.side_count; i++) {
        const struct side *side = &extraction.sides[i];
        char *letters = allocate(side->launch.graph->node_count + 1, 1);
        for (uint32_t node = 1; node <= side->launch.graph->node_count; node++)
            letters[node - 1] = "-LK"[side->parts[node]];
        text = joined(text, " ", letters);
    }
    return text;
}

static const char *listed(struct spans spans)
{
    const char *text = "";
    for (size_t i = 0; i < spans.count; i++)
        text = joined(text, " ",
                      text_of("%lx-%lx", (long)spans.items[i].low, (long)spans.items[i].high));
    return text;
}

static void only_nodes_whose_writes_reach_the_finding_lead_up_to_it(void **state)
{
    (void)state;
    const char *lines = "graph 1 7 0\n"
                        "node 1 1 0 memset 10000 16 16 1 1\n" /* which node 3 copies */
                        "node 1 2 0 memset 20000 16 16 1 2\n" /* which nothing reads */
                        "node 1 3 0 copy device 10100 16 device 10000 16 16 1\n"
                        "node 1 4 0 copy device 10200 16 device 10100 16 16 1\n"
                        "node 1 5 0 memset 10100 16 16 1 3\n"
                        "node 1 6 0 host\n" /* beside the finding, so no obstacle */
                        "node 1 7 0 memset 10200 16 16 1 4\n"
                        "edge 1 1 2 full\nedge 1 2 3 full\nedge 1 3 4 full\nedge 1 3 5 full\n"
                        "edge 1 3 6 full\nedge 1 4 7 full\nedge 1 5 7 full\n"
                        "launch 1 1 1 0 1 looked\n";
    assert_string_equal(parts_of(selection_of(lines, 0)), "L-LKK--");
}

static void a_finding_from_the_warm_up_is_taken_where_a_graph_has_it(void **state)
{
    (void)state;
    const char *lines = text_of(
        "op 1 1 1%stouch 1 0 write 10000 8 1 8\nclash 1 0 read-write 10000\nseen 1 0 whole plain\n"
        "graph 1 2 0\nnode 1 1%snode 1 2%sedge 1 1 2 full\n"
        "launch 2 1 1 0 1 passed\nlaunch 3 1 1 0 1 looked\n"
        "touch 3 1 write 20000 8 1 8\nseen 3 1 whole plain\n"
        "touch 3 2 write 10000 8 1 8\nclash 3 2 read-write 10000\nseen 3 2 whole plain\n",
        KERNEL(1, "?"), KERNEL(1, "-"), KERNEL(1, "-"));
    const struct extraction selection = selection_of(lines, 0);
    assert_int_equal(selection.sides[0].launch.op, 3);
    assert_int_equal(selection.sides[0].launch.earlier, 1);
    assert_int_equal(selection.reported->finding.participants[0].operation.node, 2);
    assert_string_equal(parts_of(selection), "-K");
}

#define RACE_OUTSIDE                                                                               \
    "op 1 1 1 0 memset 20000 8 8 1 1\nop 2 2 1 0 memset 20000 8 8 1 2\nwaited device 1\n"

static void the_default_is_the_first_error_wherever_it_is(void **state)
{
    (void)state;
    const char *lines = RACE_OUTSIDE "graph 1 3 0\nnode 1 1 0 empty\n"
                                     "node 1 2 1 memset 10000 8 8 1 1\n"
                                     "node 1 3 2 memset 10004 8 8 1 2\nlaunch 3 1 1 0 1 looked\n";
    assert_string_equal(parts_of(selection_of(lines, 0)), "K K");
    assert_string_equal(parts_of(selection_of(lines, 2)), "-KK");
}

static void each_launch_has_its_own_nodes_that_lead_up(void **state)
{
    (void)state;
    const char *lines = "graph 1 3 0\nnode 1 1 0 memset 10000 16 16 1 1\n"
                        "node 1 2 0 memset 10800 16 16 1 1\n"
                        "node 1 3 1 copy device 20000 16 device 10000 16 16 1\n"
                        "edge 1 1 2 full\nedge 1 2 3 full\n"
                        "graph 2 3 0\nnode 2 1 0 memset 21000 16 16 1 1\n"
                        "node 2 2 2 copy device 21000 16 device 20000 16 16 1\n"
                        "node 2 3 0 empty\nedge 2 1 2 full\nedge 2 2 3 full\n"
                        "launch 1 1 1 0 1 looked\nlaunch 2 2 1 0 2 looked\n";
    const struct extraction selection = selection_of(lines, 0);
    assert_int_equal(selection.shape, STREAMS);
    assert_string_equal(parts_of(selection), "L-K LK-");
}

static void a_race_from_the_warm_up_is_taken_between_the_same_two_lines(void **state)
{
    (void)state;
    const char *lines = "op 1 1 1 1 memset 20000 8 8 1 1\nop 2 2 1 2 memset 20000 8 8 1 2\n"
                        "waited device 1\ngraph 1 3 0\nnode 1 1 2 memset 10100 8 8 1 2\n"
                        "node 1 2 2 memset 10000 8 8 1 2\nnode 1 3 1 memset 10000 8 8 1 1\n"
                        "edge 1 1 2 full\nedge 1 1 3 full\nlaunch 3 1 1 0 1 looked\n";
    const struct extraction selection = selection_of(lines, 0);
    assert_int_equal(selection.earlier, 2);
    assert_int_equal(selection.later, 3);
    assert_string_equal(parts_of(selection), "-KK");
}

/* A compiler may copy a launch into two places, which have one line and two texts. */
static void a_line_with_two_texts_is_one_place(void **state)
{
    (void)state;
    const char *lines = "text 3 first\nop 1 1 1 1 memset 20000 8 8 1 1\n"
                        "op 2 2 1 2 memset 20000 8 8 1 2\nwaited device 1\ngraph 1 2 0\n"
                        "node 1 1 3 memset 10000 8 8 1 1\nnode 1 2 2 memset 10000 8 8 1 2\n"
                        "launch 3 1 1 0 1 looked\n";
    const struct extraction selection = selection_of(lines, 1);
    assert_int_equal(selection.reported->finding.address, 0x10000);
    assert_int_equal(selection.reported->finding.count, 2);
    assert_string_equal(parts_of(selection), "KK");
}

static const char *footprint_of(const char *arguments, const char *touches, bool only_changed)
{
    const struct recording *recording =
        parsed(text_of("memory device 30000 512 0\nfreed 30000 0\ngraph 1 1 0\nnode 1 1" KERNEL(
                           1, "%s") "launch 1 1 1 0 1 looked\nmemory device 40000 512 0\n%s",
                       arguments, touches));
    struct launch launch = launch_at(recording->processes.items[0], 1);
    const char *text = listed(footprint(&launch, 1, only_changed ? MAY_CHANGE : ANY_USE));
    map_clear(&launch.memory);
    return text;
}

static void a_kernel_seen_whole_needs_only_its_bytes(void **state)
{
    (void)state;
    const char *touches = "touch 1 1 read 10000 16 3 256\ntouch 1 1 write 10010 16 1 16\n"
                          "touch 1 1 atomic 20000 4 4 8\nseen 1 1 whole plain\n";
    assert_string_equal(footprint_of("0001020000000000", touches, false),
                        "10000-10020 10100-10110 10200-10210 20000-2001c");
    assert_string_equal(footprint_of("0001020000000000", touches, true), "10010-10020 20000-2001c");
}

static void a_kernel_seen_partly_traced_needs_each_live_allocation_that_it_points_into(void **state)
{
    (void)state;
    /* A short argument; a struct that points into the second; freed memory; a later allocation. */
    const char *arguments = "00000100,07000000000000000001020000000000,0000030000000000,"
                            "0000040000000000";
    assert_string_equal(footprint_of(arguments, "seen 1 1 part plain\n", true), "20000-22000");
    assert_string_equal(footprint_of(arguments, "", false), "20000-22000");
}

static void pages_are_cut_down_to_what_is_allocated(void **state)
{
    (void)state;
    assert_string_equal(
        footprint_of("-", "touch 1 1 near-read 10000 196608 1 196608\nseen 1 1 whole plain\n",
                     false),
        "10000-11000 20000-22000");
}

static struct spans random_spans(unsigned *seed, uint64_t *bits)
{
    struct spans spans = {0};
    *bits = 0;
    for (int n = rand_r(seed) % 6; n > 0; n--) {
        const uint64_t low = (uint64_t)rand_r(seed) % 56, size = 1 + (uint64_t)rand_r(seed) % 8;
        APPEND(spans, ((struct span){low, low + size}));
        *bits |= ((UINT64_C(1) << size) - 1) << low;
    }
    struct address_map set = {0};
    add_spans(&set, spans);
    return take_spans(&set);
}

static void spans_agree_with_sets_of_bits(void **state)
{
    (void)state;
    unsigned seed = 1;
    for (int round = 0; round < 5000; round++) {
        uint64_t bits, other_bits;
        const struct spans spans = random_spans(&seed, &bits);
        const struct spans other = random_spans(&seed, &other_bits);
        assert_int_equal(spans_size(spans), __builtin_popcountll(bits));
        assert_int_equal(spans.count, __builtin_popcountll(bits & ~(bits << 1)));
        assert_int_equal(spans_size(spans_union(spans, other)),
                         __builtin_popcountll(bits | other_bits));
        assert_int_equal(spans_size(spans_shared(spans, other)),
                         __builtin_popcountll(bits & other_bits));
        struct address_map set = {0};
        add_spans(&set, other);
        assert_int_equal(spans_meet(spans, &set), (bits & other_bits) != 0);
        map_clear(&set);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_nodes_whose_writes_reach_the_finding_lead_up_to_it),
        cmocka_unit_test(a_finding_from_the_warm_up_is_taken_where_a_graph_has_it),
        cmocka_unit_test(the_default_is_the_first_error_wherever_it_is),
        cmocka_unit_test(each_launch_has_its_own_nodes_that_lead_up),
        cmocka_unit_test(a_race_from_the_warm_up_is_taken_between_the_same_two_lines),
        cmocka_unit_test(a_line_with_two_texts_is_one_place),
        cmocka_unit_test(a_kernel_seen_whole_needs_only_its_bytes),
        cmocka_unit_test(
            a_kernel_seen_partly_traced_needs_each_live_allocation_that_it_points_into),
        cmocka_unit_test(pages_are_cut_down_to_what_is_allocated),
        cmocka_unit_test(spans_agree_with_sets_of_bits),
    };
    atexit(arena_free);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
