/* `wrongrows sweep`: its table, its file and its plot. */
#include "kit.h"

#include "base/text.h"

#define RATES                                                                                      \
    " | 1 | 0/3 (0%) | 0/30 (0%)\n | 10 | 0/3 (0%) | 30/30 (100%)\n"                               \
    " | 100 | 3/3 (100%) | 30/30 (100%)\n"

static void add_race(const char *traits)
{
    kit_program(
        "gpu/repros/alpha", traits,
        "case $* in *size=100*) wrong=all;; *size=10*) wrong=replays;; *size=5*) exit 3;; esac");
}

static void measures_saves_and_reads_back(void **state)
{
    (void)state;
    add_race("");
    const char *out = wrongrows("sweep alpha size=1,10,100 --csv saved.csv", 0);
    assert_contains(out, "alpha, unguarded, Test GPU (SM90)\n");
    assert_contains(cells(out), RATES);
    assert_string_equal(wrongrows("sweep alpha size=1/10/100", 0), out);
    in_kit("rm -r 'the kit'");
    assert_string_equal(wrongrows("sweep --from saved.csv size", 0), out);
    assert_refused("sweep --from saved.csv depth", "no setting \"depth\"");
    in_kit("sed 's/Test GPU/Other/' saved.csv | cat saved.csv - >mixed.csv");
    assert_refused("sweep --from mixed.csv size",
                   "mix alpha on Test GPU (SM90) and alpha on Other");
}

static void an_error_is_not_a_rate(void **state)
{
    (void)state;
    add_race("");
    assert_contains(cells(wrongrows("sweep alpha size=1,5", 2)),
                    " | 5 | error | error | the program");
}

static void checks_every_value_first(void **state)
{
    (void)state;
    add_race("");
    assert_refused("sweep alpha size=1,0", "size=0 is not from 1 to 9999");
    assert_refused("sweep alpha depth=1,2", "no chosen bug has the setting \"depth\"");
    assert_refused("sweep alpha size=", "a sweep takes 1 to 200 values");
    assert_refused("sweep alpha size", "usage: wrongrows sweep BUG KEY=V1,V2,...");
    assert_refused("sweep alpha size=1 --plot a.pdf", "ends in .svg or .png");
    assert_refused("sweep alpha size=1 --plot missing/a.svg", "cannot write missing/a.svg");
    assert_refused("sweep alpha size=1 --device all", "one GPU");
}

static void a_missing_gnuplot_costs_no_measurement(void **state)
{
    (void)state;
    add_race("");
    const struct ran ran =
        in_kit("PATH=$SCRATCH wrongrows sweep alpha size=1,10,100 --csv saved.csv --plot a.svg");
    assert_status(ran, 2);
    assert_contains(cells(ran.out), RATES);
    assert_contains(ran.err, "install the package gnuplot");
    assert_status(in_kit("test -s saved.csv && test ! -e a.svg"), 0);
}

static void gives_gnuplot_the_rates_in_order(void **state)
{
    (void)state;
    add_race("");
    in_kit("printf '#!/bin/sh\\ncat' >gnuplot; chmod +x gnuplot");
    const char *script =
        in_kit("PATH=$SCRATCH:$PATH wrongrows sweep alpha size=100,1,5,10 --plot a.svg; cat a.svg")
            .out;
    assert_contains(script, "set logscale x\n");
    assert_contains(script, "$series0 << END\n1 0\n\n10 0\n100 100\nEND\n");
    assert_contains(script, "$series1 << END\n1 0\n\n10 100\n100 100\nEND\n");
    assert_contains(script, "title 'direct calls', $series1");
}

static void draws_with_names_as_text(void **state)
{
    (void)state;
    if (shell("command -v gnuplot").status != 0)
        skip();
    add_race("gpu=\"A_1 '\\`touch ran\\`' <b> @x \\\\\"");
    wrongrows("sweep alpha size=1,10,100 --csv saved.csv --plot a.svg", 0);
    const char *picture = text_of("%s", in_kit("test ! -e ran && cat a.svg").out);
    assert_contains(picture, "alpha, unguarded, A_1 \u2019`touch ran`\u2019 &lt;b> @x \\ (SM90)");
    assert_contains(picture, "size (log scale)");
    assert_contains(picture, "fill=\"#ffffff\"");
    in_kit("sed 's/size=100/size=5%s/' saved.csv >words.csv");
    wrongrows("sweep --from words.csv size --plot b.svg", 0);
    assert_contains(in_kit("cat b.svg").out, ">5%s<");
    wrongrows("sweep --from saved.csv size --plot a.png", 0);
    assert_contains(in_kit("head -c 4 a.png").out, "PNG");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        KIT_TEST(measures_saves_and_reads_back),
        KIT_TEST(an_error_is_not_a_rate),
        KIT_TEST(checks_every_value_first),
        KIT_TEST(a_missing_gnuplot_costs_no_measurement),
        KIT_TEST(gives_gnuplot_the_rates_in_order),
        KIT_TEST(draws_with_names_as_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
