/* The in-place gather, against rows worked out on paper. */
#include "programs.h"

#define GATHER "repros/in-place-gather --set columns=300 "

/*
 * With blocks in ascending order, rows 8 to 11 are overwritten before any later row reads them.
 * So the wrong rows are those from 12 up that are to hold packed row 8 or later.
 */
static void each_set_of_lengths_gives_its_rows(void **state)
{
    struct result result = run_ok(*state, GATHER "--set lengths=3,3,3,3").items[0];
    assert_string_equal(result.rows, "13 14 15 18 19 20 21 22 23 24 25 26 27 28 29 30 31");
    assert_int_equal(result.wrong_rows, 33 * 4); /* 18 and 24 to 26 */
    assert_int_equal(result.wrong_padding_rows, 33 * 13);
    result = run_ok(*state, GATHER "--set lengths=1,7,2,2").items[1];
    assert_string_equal(result.rows, "15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31");
    result = run_ok(*state, GATHER "--set LENGTHS=0,4,7,1").items[0];
    assert_string_equal(result.rows, "20 21 22 23 24 25 26 27 28 29 30 31");
}

static void one_case_can_run_alone(void **state)
{
    const struct results results = run_ok(*state, GATHER "--case 2");
    assert_int_equal(results.count, 1);
    assert_string_equal(results.items[0].case_name, "hidden, aot_forward");
}

static void one_request_alone_spoils_only_padding(void **state)
{
    const struct result result = run_ok(*state, GATHER "--set lengths=3,0,0,0").items[0];
    assert_int_equal(result.wrong_rows + result.direct_wrong + result.replay_wrong, 0);
    assert_int_not_equal(result.wrong_padding_rows, 0);
}

static void logits_fail_in_every_trial_at_full_size(void **state)
{
    const struct result result = run_ok(*state, "repros/in-place-gather").items[0];
    assert_string_equal(result.case_name, "logits, aot_forward");
    assert_int_equal(result.direct_wrong + result.replay_wrong, 33);
    assert_string_equal(result.rows, "13 14 15 18 19 20 21 22 23 24 25 26 27 28 29 30 31");
}

static void rows_say_whose_data_they_hold(void **state)
{
    const char *explanation = run_ok(*state, GATHER "--explain").items[0].explanation;
    assert_contains(explanation,
                    "row 18 (request 3) holds packed row 3 (request 2), not packed row 8");
    assert_contains(explanation, "row 31 (request 4, padding) holds packed row 6 (request 3)");
}

static void the_same_seed_gives_the_same_rows(void **state)
{
    const struct result first = run_ok(*state, GATHER "--seed 5").items[0];
    const struct result again = run_ok(*state, GATHER "--seed 5").items[0];
    const struct result other = run_ok(*state, GATHER "--seed 6").items[0];
    assert_string_equal(first.schedule, "random seed=5");
    assert_string_equal(first.rows, again.rows);
    assert_int_equal(first.wrong_padding_rows, again.wrong_padding_rows);
    assert_int_not_equal(first.wrong_padding_rows, other.wrong_padding_rows);
}

static void forced_jit_names_the_cases(void **state)
{
    (void)state;
    const struct ran ran = shell("CUDA_FORCE_PTX_JIT=1 \"$BUILD\"/model/" GATHER);
    assert_status(ran, 77);
    assert_contains(ran.out, "hidden, compile_forward: skipped: the CPU model has no JIT");
}

static void bad_options_are_refused_before_anything_runs(void **state)
{
    static const char *const refusals[][2] = {
        {"--set width=8", "unknown setting 'width'; this bug has lengths, columns"},
        {"--set lengths=9,1,1,1", "4 numbers from 0 to 8"},
        {"--set lengths=-1,1,1,1", "4 numbers from 0 to 8"},
        {"--set lengths=3,3,3", "4 numbers"},
        {"--set lengths=3,3,3,3,0", "4 numbers"},
        {"--set lengths=4,4,4,1", "sum to 12 or less"},
        {"--set columns=7", "8 to 2097152"},
        {"--set columns=99999999999999999999", "8 to 2097152"},
        {"--set columns", "KEY=VALUE"},
        {"--replays -1", "from 0 to 100000000"},
        {"--direct 1e3", "from 0 to 100000000"},
        {"--direct 0 --replays 0", "no trial"},
        {"--case 3", "from 1 to 2"},
        {"--schedule soon", "--schedule"},
        {"--schedule late --seed 3", "--seed belongs to --schedule random"},
        {"--frobnicate", "unknown option"},
        {"--device", "needs a value"},
    };
    for (size_t i = 0; i < sizeof refusals / sizeof *refusals; i++) {
        const struct ran ran = shell("\"$BUILD\"/%s/" GATHER "%s", (char *)*state, refusals[i][0]);
        if (ran.status == 127)
            skip();
        assert_status(ran, 2);
        assert_contains(ran.err, refusals[i][1]);
        assert_string_equal(ran.out, "");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_MODEL(each_set_of_lengths_gives_its_rows),
        ON_MODEL(one_case_can_run_alone),
        ON_MODEL(one_request_alone_spoils_only_padding),
        ON("model", logits_fail_in_every_trial_at_full_size),
        ON_IDLE_GPU(logits_fail_in_every_trial_at_full_size),
        ON_MODEL(rows_say_whose_data_they_hold),
        ON_MODEL(the_same_seed_gives_the_same_rows),
        ON_MODEL(forced_jit_names_the_cases),
        ON_BOTH(bad_options_are_refused_before_anything_runs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
