/* Every repros/BUG/standalone.cu, as tests.mk builds it, beside its pair. */
#include "bundling.h"

#include "wrongrows/results/results_reader.h"
#include "wrongrows/run/catalogue.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_LINES = 135 };

static const char *const variants[] = {"repros", "fixed"};

static struct strings lines_of(struct ran ran)
{
    assert_status(ran, 0);
    const struct strings lines = split(text_of("%s", ran.out), '\n');
    assert_true(lines.count > 0);
    return lines;
}

/* Users' own bugs, which the tree may hold too, need no standalone and no limits. */
static struct strings catalogue(void)
{
    return lines_of(shell("grep -lE 'family = \"(" FAMILIES ")\"' repros/*/main.c | cut -d/ -f2"));
}

static const char *standalone(const char *backend, const char *variant, const char *bug)
{
    return text_of("\"$BUILD/tests/standalone/%s/%s/%s\"", backend, variant, bug);
}

/* Its last case, which is the quickest. */
static const char *pair_command(const char *backend, const char *variant, const char *bug)
{
    const char *program = text_of("\"$BUILD/%s/%s/%s\"", backend, variant, bug);
    return text_of("%s --case \"$(%s --describe | grep -c ^case,)\"", program, program);
}

/* The link is one of the descriptor's sources. */
static void assert_links_its_report(const char *bug, const char *file)
{
    if (shell("cd repros/%s && link=$(sed -n 's/.*Public report: //p' %s) && "
              "if [ -n \"$link\" ]; then grep -qF \"\\\"$link\\\"\" main.c; "
              "else grep -q 'No public report is known' %s && ! grep -q github.com main.c; fi",
              bug, file, file)
            .status != 0)
        fail_msg("repros/%s/%s links no public report of its main.c", bug, file);
}

static void each_is_short_and_links_its_public_report(void **state)
{
    (void)state;
    const struct strings bugs = catalogue();
    for (size_t i = 0; i < bugs.count; i++) {
        const size_t lines = lines_of(shell("cat repros/%s/standalone.cu", bugs.items[i])).count;
        if (lines > MOST_LINES)
            fail_msg("repros/%s/standalone.cu has %zu lines", bugs.items[i], lines);
        assert_links_its_report(bugs.items[i], "standalone.cu");
    }
}

static void each_takes_the_number_of_replays(void **state)
{
    (void)state;
    const struct strings bugs = catalogue();
    for (size_t i = 0; i < bugs.count; i++) {
        const char *program = standalone("model", "fixed", bugs.items[i]);
        const struct ran ran = shell("%s 2", program);
        if (ran.status == EXIT_SKIPPED)
            continue;
        assert_contains(ran.out, "CPU model, driver");
        assert_contains(ran.out, "\n0 wrong rows, in 0/3 direct calls and 0/2 replays\n");
        assert_refuses_bad_arguments(program);
    }
}

static const char *how_many(long wrong, long trials)
{
    return wrong == 0 ? "none" : wrong == trials ? "all" : "some";
}

/* How often a GPU loses a race is chance, so there only the exit code is compared. */
static const char *verdict(int status, bool by_chance, long direct_wrong, long replay_wrong)
{
    if (status != EXIT_WRONG_ROWS || by_chance)
        return text_of("exit %d", status);
    return text_of("%s/%s", how_many(direct_wrong, 3), how_many(replay_wrong, 30));
}

static bool agrees_with_pair(const char *backend, const char *variant, const char *bug)
{
    const struct ran pair = shell("%s --csv", pair_command(backend, variant, bug));
    struct results results = {0};
    assert_null(results_parse(pair.out, strlen(pair.out), &results));
    const struct result *result = &results.items[0];
    const bool by_chance = same(backend, "gpu") && *result->race;
    const char *pairs = verdict(pair.status, by_chance, result->direct_wrong, result->replay_wrong);

    const struct ran ran = shell("%s", standalone(backend, variant, bug));
    const char *counts = strstr(ran.out, " wrong rows, in ");
    long direct = 0, replays = 0;
    if (counts)
        sscanf(counts, " wrong rows, in %ld/3 direct calls and %ld/30", &direct, &replays);
    const char *its = verdict(ran.status, by_chance, direct, replays);
    const bool shows_a_value = strstr(ran.out, ", not ") != NULL;
    if (same(its, pairs) && ran.status != EXIT_ERROR &&
        shows_a_value == (ran.status == EXIT_WRONG_ROWS))
        return true;
    print_error("%s/%s: the pair gives %s, and the standalone %s\n%s%s", variant, bug, pairs, its,
                ran.out, ran.err);
    return false;
}

/* The audit's exit code, and the kinds of its errors. */
static const char *audited(const char *command)
{
    return text_of(
        "%s",
        shell(
            "said=$(WRONGROWS_HOME=$BUILD \"$WRONGROWS\" audit -- %s 2>&1); printf 'exit %%s' $?; "
            "echo \"$said\" | sed -n 's/^wrongrows: error: \\([a-z-]*\\):.*/ \\1/p' | sort -u | tr "
            "-d '\\n'",
            command)
            .out);
}

static bool audit_agrees_with_pair(const char *backend, const char *variant, const char *bug)
{
    const char *pairs = audited(text_of("%s --replays 3", pair_command(backend, variant, bug)));
    const char *its = audited(text_of("%s 3", standalone(backend, variant, bug)));
    if (same(its, pairs))
        return true;
    print_error("%s/%s: the pair's audit gives %s, and the standalone's %s\n", variant, bug, pairs,
                its);
    return false;
}

static void assert_all_agree(bool (*agrees)(const char *, const char *, const char *),
                             const char *backend)
{
    const struct strings bugs = catalogue();
    int differences = 0;
    for (size_t i = 0; i < bugs.count; i++)
        for (size_t v = 0; v < LENGTH(variants); v++)
            differences += !agrees(backend, variants[v], bugs.items[i]);
    assert_int_equal(differences, 0);
}

static void each_gives_its_pairs_verdict_on_the_model(void **state)
{
    (void)state;
    assert_all_agree(agrees_with_pair, "model");
}

static void each_gives_its_pairs_verdict_under_the_audit(void **state)
{
    (void)state;
    assert_string_equal(audited(standalone("model", "repros", "cache-onload-race")),
                        "exit 1 unordered");
    assert_string_equal(audited(standalone("model", "fixed", "cache-onload-race")), "exit 0");
    assert_all_agree(audit_agrees_with_pair, "model");
}

/* A platform's fault may depend on timing, as a race does. */
static bool needs_idle_gpu(const char *bug)
{
    return shell("\"$BUILD/model/repros/%s\" --describe | grep -Eq '^(race,|kind,platform)'", bug)
               .status == 0;
}

static void assert_all_agree_on_the_gpu(const char *variant, bool races)
{
    if (!have_gpu())
        skip();
    const struct strings bugs = catalogue();
    int differences = 0;
    for (size_t i = 0; i < bugs.count; i++)
        if (needs_idle_gpu(bugs.items[i]) == races)
            differences += !agrees_with_pair("gpu", variant, bugs.items[i]);
    assert_int_equal(differences, 0);
}

static void each_race_gives_its_pairs_verdicts(void **state)
{
    (void)state;
    assert_all_agree_on_the_gpu("repros", true);
    assert_all_agree_on_the_gpu("fixed", true);
}

static void each_other_bug_gives_its_pairs_verdict(void **state)
{
    (void)state;
    assert_all_agree_on_the_gpu("repros", false);
}

static void each_other_fix_gives_its_pairs_verdict(void **state)
{
    (void)state;
    assert_all_agree_on_the_gpu("fixed", false);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_is_short_and_links_its_public_report),
        cmocka_unit_test(each_takes_the_number_of_replays),
        cmocka_unit_test(each_gives_its_pairs_verdict_on_the_model),
        cmocka_unit_test(each_gives_its_pairs_verdict_under_the_audit),
        GPU_TEST(IDLE_GPU, each_race_gives_its_pairs_verdicts, NULL, NULL),
        GPU_TEST(SHARED_GPU, each_other_bug_gives_its_pairs_verdict, NULL, NULL),
        GPU_TEST(SHARED_GPU, each_other_fix_gives_its_pairs_verdict, NULL, NULL),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
