/*
 * The audit on a PyTorch engine, engine/engine.py. Each test runs on recordings from an H100, and
 * again on this machine's GPU if it has one and PyTorch.
 */
#include "cmocka_prelude.h"

#include "base/text.h"
#include "findings.h"
#include "lanes.h"
#include "shell.h"

#define ENGINE "tests/audit/engine/"

static const struct planted {
    const char *name; /* NULL for the correct engine */
    const char *finding;
    const char *eager; /* the recording of its eager run, if it needs one */
} BUGS[] = {
    {"join", "error unordered", NULL},       {"late", "error unordered", NULL},
    {"fetch", "error host", NULL},           {"rebound", "error stale", NULL},
    {"regrown", "error dead", NULL},         {"pool", "error overwritten", NULL},
    {"counts", "error uninitialised", NULL}, {"temperature", "error frozen", "temperature-eager"},
    {"padding", "", "correct-eager"},        {NULL, NULL, "correct-eager"},
};

static int audit_recorded(const struct planted *bug)
{
    return shell("gzip -dc " ENGINE "%s.rec.gz >\"$SCRATCH/graphs\" && "
                 "gzip -dc " ENGINE "%s.rec.gz >\"$SCRATCH/eager\" && "
                 "\"$WRONGROWS\" audit " SAVE_REPORT "--from \"$SCRATCH/graphs\" %s",
                 bug->name ? bug->name : "correct", bug->eager ? bug->eager : "correct-eager",
                 bug->eager ? "--against \"$SCRATCH/eager\"" : "")
        .status;
}

static int audit_live(const struct planted *bug)
{
    const char *command =
        text_of("python3 " ENGINE "engine.py --bug=%s", bug->name ? bug->name : "");
    return shell("\"$BUILD\"/wrongrows audit " SAVE_REPORT "%s -- %s",
                 bug->eager ? text_of("--eager '%s --eager'", command) : "", command)
        .status;
}

/* The first finding names the planted line, as an operation's, a caller's or a tensor's. */
static void check_report(const struct planted *bug, int status)
{
    assert_int_equal(reported_number("kernels_in_part"), 0);
    if (!bug->name) {
        assert_int_equal(status, 0);
        assert_in_range(reported_number("possible"), 0, 1); /* all padding writes one slot */
        return;
    }
    assert_int_equal(status, reported_number("errors") > 0);
    const char *first = split(reported_findings(), '\n').items[0];
    assert_contains(first, bug->finding);
    assert_status(shell("line=$(grep -n '# BUG: %s$' " ENGINE "engine.py | cut -d: -f1) && "
                        "sed '/\"number\": 2,/,$d' \"$SCRATCH/report.json\" | "
                        "grep -F \"engine.py:$line\\\"\"",
                        bug->name),
                  0);
}

static void recorded(void **state)
{
    check_report(*state, audit_recorded(*state));
}

static void need_gpu_and(const char *packages)
{
    if (shell("test -e \"$BUILD\"/audit/libwrongrows-audit.so && nvidia-smi -L && python3 -c "
              "'import importlib.util as u, sys; exit(not all(map(u.find_spec, sys.argv[1:])))' %s",
              packages)
            .status != 0)
        skip();
}

static void live(void **state)
{
    need_gpu_and("torch");
    check_report(*state, audit_live(*state));
}

static void assert_source(const char *key, const char *mark)
{
    assert_status(
        shell("line=$(grep -n '# LINE: %s$' " ENGINE "sources.py | cut -d: -f1) && "
              "grep \"\\\"%s\\\": \\\"[^\\\"]*sources.py:$line\\\"\" \"$SCRATCH/report.json\"",
              mark, key),
        0);
}

static void findings_have_their_sources(void **state)
{
    (void)state;
    need_gpu_and("torch triton pytest");
    assert_status(shell("\"$BUILD\"/wrongrows audit " SAVE_REPORT "-- python3 -B -m pytest "
                        "-p no:cacheprovider " ENGINE "sources.py"),
                  1);
    assert_source("place", "backward");
    assert_source("defined_at", "definition");
    const char *report = shell("cat \"$SCRATCH/report.json\"").out;
    assert_contains(report, "\"range\": \"layer 3 > mlp\", \"launch_range\": \"step 7\"");
    assert_contains(report, "\"range\": \"refill\"");
    assert_contains(report, "sources.py::test_gradient\"");
    assert_contains(report, "sources.py::test_ranges\"");
}

int main(void)
{
    struct CMUnitTest tests[2 * LENGTH(BUGS) + 1];
    tests[2 * LENGTH(BUGS)] =
        (struct CMUnitTest)GPU_TEST(SHARED_GPU, findings_have_their_sources, NULL, NULL);
    for (size_t i = 0; i < LENGTH(BUGS); i++) {
        const char *name = BUGS[i].name ? BUGS[i].name : "correct";
        tests[2 * i] = (struct CMUnitTest){name, recorded, .initial_state = (void *)&BUGS[i]};
        tests[2 * i + 1] = (struct CMUnitTest){joined(name, "", SHARED_GPU), live,
                                               .initial_state = (void *)&BUGS[i]};
    }
    return cmocka_run_group_tests(tests, scratch_create, scratch_remove);
}
