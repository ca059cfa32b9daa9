/* Every bug under repros/: the buggy variant fails as it says it does, and the fix holds. */
#include "programs.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "wrongrows/run/catalogue.h"

enum { SEEDS = 25, MAX_BUGS = 500, MAX_CHANGED_LINES = 16 };

static const char *command(const char *variant, const char *bug, const char *options)
{
    static char line[300];
    snprintf(line, sizeof line, "%s/%s %s", variant, bug, options);
    return line;
}

static bool describes(const char *bug, const char *pattern)
{
    return shell("\"$BUILD\"/model/repros/%s --describe | grep -Eq '^%s'", bug, pattern).status ==
           0;
}

static bool is_the_kits_own(const char *bug)
{
    return describes(bug, "family,(" FAMILIES ")");
}

/* A user's own bug may use CUDA that the model lacks. One of the kit's has to say so. */
static void need_model(const char *bug)
{
    if (describes(bug, "needs_gpu"))
        skip();
    const int status = shell("\"$BUILD\"/model/repros/%s --direct 1 --replays 0", bug).status;
    if ((status == 77 || status == 127) && !is_the_kits_own(bug))
        skip();
}

static void need_fix(const char *bug)
{
    if (shell("test -f fixed/%s/step.cu", bug).status != 0)
        skip();
}

/* The sanitizers and the seeds would take minutes at the gather's full width. */
static const char *small(const char *bug)
{
    return strcmp(bug, "in-place-gather") == 0 ? "--set columns=700" : "";
}

static const char *how_many(long wrong, long trials)
{
    return wrong == 0 ? "none" : wrong == trials ? "all" : "some";
}

static void assert_fails_as_declared(const char *bug, struct results results)
{
    for (size_t i = 0; i < results.count; i++) {
        const struct result *result = &results.items[i];
        assert_true(went_wrong(result));
        char signature[40];
        snprintf(signature, sizeof signature, "signature,%s,%s",
                 how_many(result->direct_wrong, result->direct_trials),
                 how_many(result->replay_wrong, result->replay_trials));
        if (!*result->race && !describes(bug, signature))
            fail_msg("%s, %s: measured %s", bug, result->case_name, signature);
    }
}

static void fails_on_the_model(void **state)
{
    const char *bug = *state;
    need_model(bug);
    assert_fails_as_declared(bug, run_ok("sanitized/model", command("repros", bug, small(bug))));
}

static void fix_holds_under_every_schedule(void **state)
{
    const char *bug = *state;
    need_model(bug);
    need_fix(bug);
    char options[100];
    snprintf(options, sizeof options, "%s --replays 4 --seed 1000", small(bug));
    assert_clean("sanitized/model", command("fixed", bug, options));
    assert_clean("model", command("fixed", bug, ""));
    snprintf(options, sizeof options, "%s --schedule in-order", small(bug));
    assert_clean("model", command("fixed", bug, options));
    snprintf(options, sizeof options, "%s --schedule replays", small(bug));
    assert_clean("model", command("fixed", bug, options));
    for (int seed = 0; seed < SEEDS; seed++) {
        snprintf(options, sizeof options, "%s --replays 6 --seed %d", small(bug), seed);
        assert_clean("model", command("fixed", bug, options));
    }
}

static void fix_holds_under_its_rechecks(void **state)
{
    const char *bug = *state;
    need_model(bug);
    need_fix(bug);
    const struct strings all = rechecks(bug);
    for (size_t i = 0; i < all.count; i++)
        assert_clean("model", command("fixed", bug, all.items[i]));
}

/* A server does not wait for the device between its steps, as the harness does. */
static void fix_holds_back_to_back(void **state)
{
    const char *bug = *state;
    need_model(bug);
    if (!is_the_kits_own(bug))
        skip();
    const char *fix = text_of("\"$BUILD\"/tests/fixes/%s %s", bug, small(bug));
    assert_status(shell("WRONGROWS_PACING=host-ahead %s --direct 2 --replays 4", fix), 0);
    /* A second call may spoil the rows of a step that has state, so only the findings count. */
    const struct ran audit = shell("\"$BUILD\"/wrongrows audit --backend model -- %s --twice "
                                   "--direct 0 --replays 2 --schedule late",
                                   fix);
    assert_contains(audit.err, "wrongrows: no errors");
    assert_lacks(audit.err, "wrongrows: possible:");
}

/* Nothing in a recording of these is wrong: see docs/detectors.md. */
#define BEYOND_THE_AUDIT                                                                           \
    "bytes-vs-elements capture-only-flag null-block-nan stale-ready-flag warmup-mutates-state"

static void the_audit_advises_its_fix(void **state)
{
    const char *bug = *state;
    need_model(bug);
    if (!is_the_kits_own(bug) || is_one_of(bug, BEYOND_THE_AUDIT))
        skip();
    const int steps = describes(bug, "race,") ? 4 : 12;
    const long cases =
        strtol(shell("\"$BUILD\"/model/repros/%s --describe | grep -c ^case,", bug).out, NULL, 10);
    for (long i = 1; i <= cases; i++) {
        const char *program =
            text_of("\"$BUILD\"/model/repros/%s %s --case %ld", bug, small(bug), i);
        const struct ran audit =
            shell("\"$BUILD\"/wrongrows audit --backend model --eager '%s --direct %d --replays 0 "
                  "|| :' -- %s --direct 0 --replays %d 2>&1 | sed -n '/^wrongrows: [a-z]*: "
                  "[a-z-]*: /,$p' | sed '/^$/q'",
                  program, steps, program, steps);
        assert_contains(audit.out, text_of("see: wrongrows show %s --fix", bug));
    }
}

static void fix_depends_on_its_graph(void **state)
{
    const char *bug = *state;
    need_model(bug);
    need_fix(bug);
    char options[100];
    snprintf(options, sizeof options, "%s --replays 3 --without-graph", small(bug));
    const struct results results = run_ok("model", command("fixed", bug, options));
    for (size_t i = 0; i < results.count; i++) {
        assert_int_equal(results.items[i].direct_wrong, 0);
        assert_int_not_equal(results.items[i].replay_wrong, 0);
    }
}

/* Luck may spoil a race's "none" or "all" in one trial of three, and no more. */
static void assert_races_as_declared(const char *bug, const struct result *result)
{
    const long wrong[] = {result->direct_wrong, result->replay_wrong};
    const long trials[] = {result->direct_trials, result->replay_trials};
    const bool none[] = {describes(bug, "signature,none"), describes(bug, "signature,.*,none")};
    const bool all[] = {describes(bug, "signature,all"), describes(bug, "signature,.*,all")};
    for (int replay = 0; replay < 2; replay++)
        if (!went_wrong(result) || (none[replay] && 3 * wrong[replay] > trials[replay]) ||
            (all[replay] && 3 * wrong[replay] < 2 * trials[replay]))
            fail_msg("%s, %s: measured %ld/%ld and %ld/%ld", bug, result->case_name, wrong[0],
                     trials[0], wrong[1], trials[1]);
}

/*
 * The races were sized on SM90, and must meet their signatures there. Elsewhere the card decides
 * whether one shows, as the driver does for a platform fault. A fix must hold on any.
 */
static void runs_on_the_gpu(void **state)
{
    const char *bug = *state;
    const struct results results = run_ok("gpu", command("repros", bug, ""));
    if (*results.items[0].race) {
        for (size_t i = 0; i < results.count; i++)
            if (results.items[i].sm == 90 && is_the_kits_own(bug))
                assert_races_as_declared(bug, &results.items[i]);
    } else if (strcmp(results.items[0].kind, "platform") != 0) {
        assert_fails_as_declared(bug, results);
    }
    need_fix(bug);
    assert_clean("gpu", command("fixed", bug, ""));
}

static void the_diff_is_small_and_marked(void **state)
{
    const char *bug = *state;
    need_fix(bug);
    const struct ran ran = shell("diff repros/%s/step.cu fixed/%s/step.cu", bug, bug);
    assert_status(ran, 1);
    assert_status(shell("grep -q BUG: repros/%s/step.cu", bug), 0);
    assert_status(shell("grep -q FIX: fixed/%s/step.cu", bug), 0);
    assert_status(shell("grep -rq --exclude=standalone.cu CUDA_MODEL repros/%s fixed/%s", bug, bug),
                  1);
    if (!is_the_kits_own(bug))
        return;
    const char *changed =
        shell("diff repros/%s/step.cu fixed/%s/step.cu | grep -c '^[<>]'", bug, bug).out;
    assert_in_range(strtol(changed, NULL, 10), 1, MAX_CHANGED_LINES);
}

/* A platform's fault may depend on timing too. */
static const char *gpu_lane(const char *bug)
{
    return describes(bug, "(race,|kind,platform)") ? IDLE_GPU : SHARED_GPU;
}

int main(void)
{
    static const struct CMUnitTest each[] = {
        cmocka_unit_test(fails_on_the_model),
        cmocka_unit_test(fix_holds_under_every_schedule),
        cmocka_unit_test(fix_holds_under_its_rechecks),
        cmocka_unit_test(fix_holds_back_to_back),
        cmocka_unit_test(the_audit_advises_its_fix),
        cmocka_unit_test(fix_depends_on_its_graph),
        cmocka_unit_test(runs_on_the_gpu),
        cmocka_unit_test(the_diff_is_small_and_marked),
    };
    enum { EACH = sizeof each / sizeof *each };
    static struct CMUnitTest tests[MAX_BUGS * EACH];
    static char names[MAX_BUGS * EACH][120];
    glob_t found;
    if (glob("repros/*/main.c", 0, NULL, &found) != 0 || found.gl_pathc > MAX_BUGS)
        return 1;
    size_t count = 0;
    for (size_t i = 0; i < found.gl_pathc; i++) {
        char *bug = found.gl_pathv[i] + strlen("repros/");
        *strchr(bug, '/') = '\0';
        for (size_t j = 0; j < EACH; j++, count++) {
            snprintf(names[count], sizeof names[count], "%s: %s%s", bug, each[j].name,
                     each[j].test_func == runs_on_the_gpu ? gpu_lane(bug) : "");
            tests[count] = each[j];
            tests[count].name = names[count];
            tests[count].initial_state = bug;
        }
    }
    const int failed = _cmocka_run_group_tests("catalogue", tests, count, NULL, NULL);
    globfree(&found);
    return failed != 0;
}
