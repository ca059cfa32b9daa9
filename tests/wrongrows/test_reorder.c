/* `wrongrows reorder` and `run --reorder`: which orders they run, and what they conclude. */
#include "kit.h"

#include "base/text.h"

/* Reorders shell code that first prints its order and its input, and leaves a part with `lines`. */
static struct ran reorder_script(const char *options, const char *lines, const char *script)
{
    scratch_write("subject",
                  text_of("order=$WRONGROWS_AUDIT_ORDER; printf $order; cat\n"
                          "printf 'process model mine\\n%s' >\"$WRONGROWS_AUDIT/part\"\n%s",
                          lines, script));
    return in_kit(
        text_of("printf . >dot; wrongrows reorder --backend model %s sh subject <dot", options));
}

static void makes_a_race_happen_that_the_plain_order_wins(void **state)
{
    (void)state;
    struct ran ran = in_real_kit("wrongrows reorder --backend model fork.cu 3");
    assert_status(ran, 1);
    assert_contains(ran.out, "3 of 3 replays wrong\n");
    assert_contains(ran.err, "2 orders put every unordered pair of nodes both ways, in 1 graph");
    ran = in_real_kit("wrongrows reorder --backend model -DFIXED fork.cu");
    assert_status(ran, 0);
    assert_contains(ran.err, "No graph has branches");
}

static void runs_each_order_until_one_fails(void **state)
{
    (void)state;
    const char *graphs = "chained 1 4 2\\nchained 2 9 3\\nchained 3 2 1\\n";
    struct ran ran = reorder_script("", graphs, "");
    assert_status(ran, 0);
    assert_string_equal(ran.out, "1.2.3.");
    assert_contains(ran.err, "3 orders put every unordered pair of nodes both ways, in 2 graphs");
    ran = reorder_script("", graphs, "test $order != 2");
    assert_status(ran, 1);
    assert_string_equal(ran.out, "1.2.");
    assert_contains(ran.err, "\n  wrongrows reorder --order 2 --backend model -- sh subject\n");
    ran = reorder_script("--order 3", graphs, "test $order != 2");
    assert_status(ran, 0);
    assert_string_equal(ran.out, "3.");
}

static void then_holds_each_stream_back_until_one_fails(void **state)
{
    (void)state;
    const char *lines = "chained 1 4 2\\ntext 1 a.py:7\\nworking 1 default 0\\nworking 2 other 1\\n"
                        "working 3 other 0\\nheld 1\\n";
    const char *show = "printf \"($WRONGROWS_AUDIT_HOLD)\"";
    struct ran ran = reorder_script("", lines, show);
    assert_status(ran, 0);
    assert_string_equal(ran.out, "1.()2.()1.(1)1.(2)1.(3)");
    assert_contains(ran.err, "passed under every order, and with each stream held back\n");
    ran = reorder_script("--delay 7", lines,
                         "test \"$WRONGROWS_AUDIT_HOLD$WRONGROWS_AUDIT_DELAY\" != 27");
    assert_status(ran, 1);
    assert_string_equal(ran.out, "1.2.1.1.");
    assert_contains(ran.err, "when stream 2 (first used at a.py:7) ran late");
    assert_contains(ran.err,
                    "\n  wrongrows reorder --hold 2 --delay 7 --backend model -- sh subject\n");
    assert_string_equal(reorder_script("--hold 3", lines, show).out, "1.(3)");
    assert_string_equal(reorder_script("--order 2", lines, show).out, "2.()");
    assert_status(reorder_script("--hold 4", "working 1 default 0\\n", ""), 2);
    assert_status(reorder_script("--hold 4", "working 1 default 0\\n", "false"), 2);
    assert_refused("reorder --order 1 --hold 1 true", "only one of them");
}

static void never_blames_or_clears_what_it_did_not_reorder(void **state)
{
    (void)state;
    static const struct {
        const char *lines, *script, *said;
        int status;
    } runs[] = {
        {"", "", "no graph was recorded", 2},
        {"chained 1 2 1\\n", "false", "exited with 1, but not by reordering", 2},
        {"unchained 1 it has a collective\\n", "", "graph 1 of mine was left alone: it has a coll",
         2},
        {"chained 1 4 2\\nunchained 2 why\\n", "", "but for what is named above", 0},
        {"chained 1 4 2\\novertaken\\n", "", "a launch did not keep to its order", 0},
        {"working 1 default 0\\n", "", "no stream was held back", 2},
        {"working 1 default 0\\nheld 1\\n", "false", "exited with 1, but not by reordering", 2},
        {"chained 1 4 2\\nlost no room\\n", "", "the collector lost data", 2},
        {"chained 1 4 2\\n", "kill $PPID; exec sleep 100", "", 143},
    };
    for (size_t i = 0; i < LENGTH(runs); i++) {
        const struct ran ran = reorder_script("", runs[i].lines, runs[i].script);
        assert_status(ran, runs[i].status);
        assert_contains(ran.err, runs[i].said);
    }
    assert_refused("reorder", "usage: wrongrows reorder");
}

static void run_keeps_the_worst_order_of_each_program(void **state)
{
    (void)state;
    const char *graph = "part='chained 1 4 3'";
    kit_program("model/repros/alpha", graph, "test $WRONGROWS_AUDIT_ORDER != 2 || wrong=replays");
    kit_program("model/fixed/alpha", graph, "");
    const char *out = wrongrows("run --backend model --reorder --csv saved.csv", 0);
    assert_contains(out, "30/33");
    assert_contains(out, "alpha: the worst of 3 orders");
    assert_contains(wrongrows("table saved.csv", 0), "schedule late and reordered");
    kit_program("model/fixed/alpha", graph, "test $WRONGROWS_AUDIT_ORDER != 3 || wrong=padding");
    assert_contains(wrongrows("run --backend model --reorder", 1), "FAILED");
    kit_bug("model", "alpha", "wrong=all");
    assert_contains(wrongrows("run --backend model --reorder", 2), "could not be reordered");
}

static void run_shows_a_race_that_the_schedule_hides(void **state)
{
    (void)state;
    const char *run = "wrongrows run early-fork --schedule in-order --replays 4";
    assert_contains(in_real_kit(run).out, "1 case, 1 inconclusive");
    assert_contains(in_real_kit(text_of("%s --reorder", run)).out, "1 case, 1 verified");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        KIT_TEST(makes_a_race_happen_that_the_plain_order_wins),
        KIT_TEST(runs_each_order_until_one_fails),
        KIT_TEST(then_holds_each_stream_back_until_one_fails),
        KIT_TEST(never_blames_or_clears_what_it_did_not_reorder),
        KIT_TEST(run_keeps_the_worst_order_of_each_program),
        KIT_TEST(run_shows_a_race_that_the_schedule_hides),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
