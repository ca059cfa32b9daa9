/* `wrongrows audit` and `run --audit`: what they run, save and exit with. */
#include "kit.h"

#include "base/text.h"
#include "findings.h"

#define AUDIT "wrongrows audit --backend model "
#define CLASH "part='clash 1 0 read-write 1000'"

/* Audits shell code, in which `program` leaves a part as a collector would. */
static struct ran audit_script(const char *options, const char *script)
{
    scratch_write(
        "subject",
        text_of("program() { \"$BUILD/tests/stand-ins/program\" >/dev/null; }\n%s", script));
    return in_kit(text_of("mkdir -p tmp; echo typed | TMPDIR=tmp " AUDIT "%s sh subject", options));
}

static void names_the_race_in_a_cuda_file_and_not_in_its_fix(void **state)
{
    (void)state;
    struct ran ran = in_real_kit(AUDIT SAVE_REPORT "--record saved fork.cu 2");
    assert_status(ran, 1);
    assert_string_equal(ran.out, "0 of 2 replays wrong\n");
    assert_contains(ran.err, "fork.cu:26");
    assert_contains(ran.err, "fork.cu:31");
    assert_reported("error unordered", "fork.cu:26;", "fork.cu:31;");
    assert_status(in_real_kit("wrongrows audit --from saved --json second --draw race.dot"), 1);
    assert_status(in_kit("cmp report.json second && grep writer race.dot && grep reader race.dot"),
                  0);

    scratch_write("known", "unordered writer reader\n");
    assert_status(in_real_kit("wrongrows audit --from saved --ignore known"), 0);
    ran = in_real_kit("NVCC= wrongrows audit -DFIXED fork.cu");
    assert_status(ran, 0);
    assert_contains(ran.err, "Using the CPU model");
    assert_string_equal(in_kit("ls -A tmp").out, "");
}

static void draws_through_graphviz(void **state)
{
    (void)state;
    const struct ran ran = in_kit("PATH=/nowhere " AUDIT "--draw x.svg true");
    assert_status(ran, 2);
    assert_contains(ran.err, "without Graphviz");
    if (in_kit("command -v dot").status != 0)
        skip();
    assert_status(audit_script("--draw x.SVG", CLASH " program"), 1);
    assert_contains(in_kit("cat x.SVG").out, "<svg");
}

static void an_error_finding_outranks_a_failure_which_outranks_none(void **state)
{
    (void)state;
    static const struct {
        const char *script, *said;
        int status, errors;
    } runs[] = {
        {"program", NULL, 0, 0},
        {"program; " CLASH " program", NULL, 1, 1},
        {CLASH " program; exit 3", "the command exited with 3", 1, 1},
        {"program; exit 1", "the command exited with 1", 2, 0},
        {"part='lost no room' program", "no room", 2, 0},
        {"true", "othing was audited", 2, 0},
        {CLASH " program; kill $PPID; exec sleep 100", "ended by a signal (Terminated)", 1, 1},
    };
    for (size_t i = 0; i < LENGTH(runs); i++) {
        in_kit("rm -f report.json");
        const struct ran ran = audit_script(SAVE_REPORT, runs[i].script);
        assert_status(ran, runs[i].status);
        if (runs[i].said)
            assert_contains(ran.err, runs[i].said);
        if (runs[i].status != 2)
            assert_int_equal(reported_number("errors"), runs[i].errors);
        if (runs[i].errors)
            assert_reported("error blocks", "", "");
        assert_string_equal(in_kit("ls -A tmp").out, "");
    }
    assert_status(audit_script("--json /dev/full", "program"), 2);
}

static void the_command_keeps_its_input_output_and_options(void **state)
{
    (void)state;
    const struct ran ran = audit_script("--launches 7 --skip 0",
                                        "cat; cd /; program; env | grep ^WRONGROWS_AUDIT_ | sort");
    assert_status(ran, 0);
    assert_string_equal(ran.out, "typed\nWRONGROWS_AUDIT_LAUNCHES=7\nWRONGROWS_AUDIT_SKIP=0\n");
    assert_string_equal(in_kit(AUDIT "echo --json x --help").out, "--json x --help\n");
}

static void even_a_kill_leaves_no_folder(void **state)
{
    (void)state;
    audit_script("", "program; kill -KILL $PPID");
    assert_status(in_kit("for i in $(seq 100); do rmdir tmp && exit; sleep 0.1; done; exit 1"), 0);
}

static void injects_the_gpus_collector_or_says_how_to_get_it(void **state)
{
    (void)state;
    assert_refused("audit --backend gpu touch log", "the GPU's collector is not built");
    assert_refused("run --backend gpu --audit", "SANITIZER_HOME");
    in_kit("install -D /dev/null 'the kit/audit/libwrongrows-audit.so'");
    assert_contains(
        in_kit("WRONGROWS_HOME='the kit' wrongrows audit printenv CUDA_INJECTION64_PATH").out,
        "/the kit/audit/libwrongrows-audit.so\n");
    assert_contains(in_kit("CUDA_INJECTION64_PATH=other wrongrows audit --backend gpu true").err,
                    "CUDA loads only one such tool");
}

static void refuses_bad_usage_before_the_command_runs(void **state)
{
    (void)state;
    static const char *const refusals[][2] = {
        {"", "usage: wrongrows audit"},
        {"--from saved touch log", "--from runs nothing"},
        {"--against missing touch log", "missing"},
        {"--eager 'touch log' --against x touch log", "give only one of them"},
        {"--eager 'touch log' --from saved", "--from runs nothing"},
        {"--eager 'exit 3' touch log", "the --eager command exited with 3"},
        {"--eager true touch log", "the --eager command was not audited: no process"},
        {"--ignore missing touch log", "missing"},
        {"--json x --record ./x touch log", "--json and --record are both x"},
        {"--record x --against x touch log", "--record and --against are both x"},
        {"--json mine.cu mine.cu", "--json would replace mine.cu, which the command names"},
        {"--json -- touch log", "--json needs a value"},
        {"--json missing/x touch log", "cannot write missing/x"},
        {"--draw x.gif touch log", "--draw takes a file whose name ends in"},
        {"--launches 0 touch log", "--launches takes a whole number from 1"},
        {"-DFIXED touch log", "-D and -I are for a .cu file"},
        {"./missing", "cannot run ./missing: No such file"},
    };
    for (size_t i = 0; i < LENGTH(refusals); i++)
        assert_refused(text_of("audit --backend model %s", refusals[i][0]), refusals[i][1]);
    assert_refused("run --launches 2", "belong to --audit");
    assert_refused("run --audit --replays 0", "needs replays");
}

static void eager_makes_both_runs_and_compares_them(void **state)
{
    (void)state;
#define LOOP "\"$BUILD\"/tests/loops decay "
    assert_status(in_kit(AUDIT SAVE_REPORT "--record saved --eager '" LOOP "' -- " LOOP "graph"),
                  1);
    assert_reported("error frozen", "loops.cu:", "");
    assert_status(in_kit("grep -q ^launch saved"), 0);
    scratch_write("known", "frozen scale\n");
    assert_status(in_kit(AUDIT "--ignore known --eager '" LOOP "' -- " LOOP "graph"), 0);
    assert_status(in_kit(AUDIT "--eager '" LOOP "fixed' -- " LOOP "graph fixed"), 0);
#undef LOOP
}

static void run_names_a_race_and_a_frozen_value(void **state)
{
    (void)state;
    const struct ran ran =
        in_real_kit("wrongrows run cache-onload-race frozen-scalar --backend model --audit");
    assert_status(ran, 0);
    assert_contains(cells(ran.out), "cache-onload-race (load, then attend) | unordered | none");
    assert_contains(cells(ran.out), "frozen-scalar (growing sequence) | frozen | none");
    assert_contains(unwrapped(ran.out), "an error in 2 of 2 buggy programs (1 from one run)");
}

static void run_fails_a_fix_with_an_error_finding(void **state)
{
    (void)state;
    kit_bug("model", "alpha", "wrong=all " CLASH);
    const char *out = wrongrows("run --backend model --audit", 1);
    assert_contains(cells(out), "alpha (default) | blocks | blocks\n");
    assert_contains(out, "alpha (default), fixed:");
    kit_program("model/fixed/alpha", "", "case $* in *--case*) exit 3;; esac");
    assert_contains(wrongrows("run --backend model --audit", 2),
                    "under the audit the program exited with 3");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        KIT_TEST(names_the_race_in_a_cuda_file_and_not_in_its_fix),
        KIT_TEST(draws_through_graphviz),
        KIT_TEST(an_error_finding_outranks_a_failure_which_outranks_none),
        KIT_TEST(the_command_keeps_its_input_output_and_options),
        KIT_TEST(even_a_kill_leaves_no_folder),
        KIT_TEST(injects_the_gpus_collector_or_says_how_to_get_it),
        KIT_TEST(refuses_bad_usage_before_the_command_runs),
        KIT_TEST(eager_makes_both_runs_and_compares_them),
        KIT_TEST(run_names_a_race_and_a_frozen_value),
        KIT_TEST(run_fails_a_fix_with_an_error_finding),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
