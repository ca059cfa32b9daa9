/* `wrongrows audit` on a job of several ranks, on one node and on several. */
#include "kit.h"

#include "base/text.h"
#include "findings.h"
#include "lanes.h"

#define AUDIT "wrongrows audit --backend model "
#define WORKER "\"$BUILD\"/tests/worker "
#define RANKS_PY "tests/audit/engine/ranks.py"

/* The JSON's list for each finding, on one line. */
static const char *reported_ranks(void)
{
    return shell("sed -n 's/.*\"ranks\": \\(\\[[^]]*]\\).*/\\1/p' \"$SCRATCH/report.json\" | "
                 "tr -d '\\n'")
        .out;
}

/* Runs ranks from `first` to `last` of 10, backwards. Those that match the pattern have a race. */
static struct ran audit_ranks(const char *options, int first, int last, const char *racing)
{
    scratch_write("job", text_of("for RANK in $(seq %d -1 %d); do export RANK WORLD_SIZE=10\n"
                                 "case $RANK in %s) " WORKER "race;; *) " WORKER "1;; esac; done",
                                 last, first, racing));
    return in_kit(text_of(AUDIT SAVE_REPORT "%s sh job", options));
}

static void a_finding_is_shown_once_with_its_ranks(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"7", "rank 7 of 10", "[7]"},
        {"[01]", "ranks 0 and 1 of 10", "[0, 1]"},
        {"[014569]", "ranks 0, 1, 4-6 and 9 of 10", "[0, 1, 4, 5, 6, 9]"},
        {"*", "all 10 ranks", "[0, 1, 2, 3, 4, 5, 6, 7, 8, 9]"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        assert_contains(audit_ranks("", 0, 9, cases[i][0]).err, cases[i][1]);
        assert_int_equal(reported_number("errors"), 1);
        assert_string_equal(reported_ranks(), cases[i][2]);
    }
}

static void a_rank_comes_from_the_innermost_launcher(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"RANK=5 WORLD_SIZE=8 LOCAL_RANK=1 LOCAL_WORLD_SIZE=4", "[5]"},
        {"RANK=5 WORLD_SIZE=8 SLURM_PROCID=1 SLURM_STEP_NUM_TASKS=2", "[5]"},
        {"LOCAL_RANK=1 LOCAL_WORLD_SIZE=4", "[1]"},
        {"OMPI_COMM_WORLD_RANK=3 OMPI_COMM_WORLD_SIZE=4", "[3]"},
        {"PMI_RANK=0 PMI_SIZE=2", "[0]"},
        {"RANK=16 SLURM_PROCID=2 SLURM_STEP_NUM_TASKS=4", "[2]"},
        {"SLURM_PROCID=0 SLURM_NTASKS=4", "[]"},
        {"RANK=0 WORLD_SIZE=1", "[]"},
        {"RANK=-1 WORLD_SIZE=2", "[]"},
        {"RANK=2 WORLD_SIZE=2", "[]"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        assert_status(in_kit(text_of(AUDIT SAVE_REPORT "env %s " WORKER "race", cases[i][0])), 1);
        assert_string_equal(reported_ranks(), cases[i][1]);
    }
}

static void nodes_are_read_together_whatever_their_keys(void **state)
{
    (void)state;
    assert_status(audit_ranks("--record own.rec", 0, 1, "1"), 1);
    assert_status(audit_ranks("--record plain.rec --plain", 2, 3, "none"), 0);
    assert_status(in_kit("WRONGROWS_KEY=other.key RANK=4 WORLD_SIZE=10 " AUDIT
                         "--record other.rec " WORKER "9 race"),
                  1);
    static const char *const forms[] = {"--from *.rec " SAVE_REPORT,
                                        SAVE_REPORT "--from own.rec --from plain.rec other.rec"};
    for (size_t i = 0; i < LENGTH(forms); i++) {
        assert_status(in_kit(text_of("rm report.json; wrongrows audit %s", forms[i])), 1);
        assert_string_equal(reported_ranks(), "[1, 4]");
        assert_int_equal(reported_number("direct_kernels"), 1 + 2 + 1 + 1 + 3);
    }
}

static void a_node_that_failed_or_did_nothing_is_named(void **state)
{
    (void)state;
    in_kit(AUDIT "--record good " WORKER "1; " AUDIT "--record idle true; " AUDIT
                 "--record failed sh -c '" WORKER "1; exit 3'");
    struct ran ran = in_kit("wrongrows audit --from good idle");
    assert_status(ran, 2);
    assert_contains(ran.err, "in idle, no process used CUDA");
    ran = in_kit("wrongrows audit --from failed good");
    assert_status(ran, 2);
    assert_contains(ran.err, "in failed, the command exited with 3");
    assert_refused("audit --from good ./good", "is given ./good twice");
    assert_refused("audit --from good missing", "there is no recording missing");
    assert_refused("audit --from good idle --json idle", "--json and --from are both idle");
}

/* The eager run starts its ranks in the other order, and only rank 0's is the same program. */
static void ranks_are_compared_with_their_own_eager_run(void **state)
{
    (void)state;
#define LOOP "\"$BUILD\"/tests/loops decay "
    scratch_write("eager", "RANK=2 " LOOP "\nRANK=1 " WORKER "1\nRANK=0 " LOOP);
    scratch_write("graphs", "RANK=1 " WORKER "1\nRANK=0 " LOOP "graph\nRANK=2 " LOOP "graph");
#undef LOOP
    assert_status(in_kit("WORLD_SIZE=3 " AUDIT SAVE_REPORT "--eager 'sh eager' sh graphs"), 1);
    assert_reported("error frozen", "loops.cu:", "");
    assert_string_equal(reported_ranks(), "[0, 2]");
}

static int audit_torchrun(const char *options)
{
    if (shell("test -e \"$BUILD\"/audit/libwrongrows-audit.so && nvidia-smi -L && python3 -c "
              "'import importlib.util as u; exit(not u.find_spec(\"torch\"))'")
            .status != 0)
        skip();
    return shell("\"$BUILD\"/wrongrows audit " SAVE_REPORT "-- python3 -m torch.distributed.run "
                 "--standalone --local-addr 127.0.0.1 --nproc-per-node 2 " RANKS_PY " %s",
                 options)
        .status;
}

static const char *line_of_bug(const char *who)
{
    const char *found = shell("grep -n '# BUG: %s$' " RANKS_PY " | cut -d: -f1", who).out;
    return text_of("ranks.py:%s;", split(found, '\n').items[0]);
}

static void correct_training_under_torchrun_gets_no_error(void **state)
{
    (void)state;
    assert_int_equal(audit_torchrun(""), 0);
    assert_int_equal(reported_number("graphs_seen"), 2);
}

static void bugs_under_torchrun_name_their_ranks(void **state)
{
    (void)state;
    assert_int_equal(audit_torchrun("--bugs"), 1);
    assert_int_equal(reported_number("errors"), 2);
    assert_reported("error unordered", line_of_bug("every rank"), "");
    assert_reported("error unordered", line_of_bug("rank 1"), "");
    assert_contains(reported_ranks(), "[0, 1][1]");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        KIT_TEST(a_finding_is_shown_once_with_its_ranks),
        KIT_TEST(a_rank_comes_from_the_innermost_launcher),
        KIT_TEST(nodes_are_read_together_whatever_their_keys),
        KIT_TEST(a_node_that_failed_or_did_nothing_is_named),
        KIT_TEST(ranks_are_compared_with_their_own_eager_run),
        GPU_TEST(SHARED_GPU, correct_training_under_torchrun_gets_no_error, kit_create, kit_remove),
        GPU_TEST(SHARED_GPU, bugs_under_torchrun_name_their_ranks, kit_create, kit_remove),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
