/* The serving incident's controls: each setting that should clear a suspect does, and no other. */
#include "programs.h"

static void fp8_is_clean(void **state)
{
    assert_clean(*state, "repros/bytes-vs-elements --set dtype=fp8");
    assert_clean(*state, "repros/padded-scatter --set dtype=FP8");
    assert_clean(*state, "repros/side-stream-pool-alias --set dtype=fp8");
}

static void a_full_bucket_has_no_padding(void **state)
{
    assert_clean(*state, "repros/padded-scatter --replays 3 --set batch=1");
    assert_clean(*state, "repros/padded-scatter --replays 3 --set batch=16");
    assert_clean(*state, "repros/padded-scatter --replays 3 --set batch=32");
}

/* Batch 3 is padded to 4. Request 3's old key is row 3 * 64 + 1, and a layer has 2048 rows. */
static void padding_writes_through_its_slot_in_every_layer(void **state)
{
    const struct results results =
        run_ok(*state, "repros/padded-scatter --replays 2 --set batch=3");
    assert_string_equal(results.items[0].rows, "193 2241 4289 6337");
    assert_string_equal(results.items[1].rows, "0 2048 4096 6144");
}

static void the_eager_ab_separates_the_suspects(void **state)
{
    assert_clean(*state, "repros/padded-scatter --direct 33 --replays 0");
    const struct result result =
        run_ok(*state, "repros/bytes-vs-elements --direct 33 --replays 0").items[0];
    assert_int_equal(result.direct_wrong, 33);
    assert_int_equal(result.replay_trials, 0);
}

static void one_stream_is_clean(void **state)
{
    assert_clean(*state, "repros/side-stream-pool-alias --set overlap=off");
    assert_clean(*state, "fixed/side-stream-pool-alias --set overlap=off");
}

static void the_alias_needs_neither_a_batch_nor_a_direct_call_first(void **state)
{
    const struct results results =
        run_ok(*state, "repros/side-stream-pool-alias --set batch=1 --direct 0");
    assert_int_equal(results.items[0].replay_wrong, 30);
    assert_int_equal(results.items[1].replay_wrong, 30);
}

static void either_trigger_is_clean_with_a_proper_wait(void **state)
{
    assert_clean(*state, "fixed/pdl-load-before-wait --set trigger=early --set terms=128");
    assert_clean(*state, "fixed/pdl-load-before-wait --set trigger=after-store");
}

static void a_late_trigger_does_not_fool_the_model(void **state)
{
    const struct result result =
        run_ok(*state, "repros/pdl-load-before-wait --set trigger=after-store").items[0];
    assert_int_equal(result.replay_wrong, 30);
}

static void show_says_which_suspect_was_the_cause(void **state)
{
    (void)state;
    static const char *const cleared[] = {"bytes-vs-elements", "padded-scatter",
                                          "cache-onload-race", "pdl-load-before-wait"};
    for (size_t i = 0; i < sizeof cleared / sizeof *cleared; i++) {
        const char *shown = shell("\"$WRONGROWS\" show %s", cleared[i]).out;
        assert_contains(shown, "Incident: not the cause");
        assert_contains(shown, "reconstruction");
    }
    const char *shown = shell("\"$WRONGROWS\" show side-stream-pool-alias").out;
    assert_contains(shown, "Incident: the cause");
    assert_contains(shown, "reconstruction");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RACE_ON_BOTH(fp8_is_clean),
        ON_BOTH(a_full_bucket_has_no_padding),
        ON_BOTH(padding_writes_through_its_slot_in_every_layer),
        ON_BOTH(the_eager_ab_separates_the_suspects),
        RACE_ON_BOTH(one_stream_is_clean),
        ON_MODEL(the_alias_needs_neither_a_batch_nor_a_direct_call_first),
        RACE_ON_BOTH(either_trigger_is_clean_with_a_proper_wait),
        ON_MODEL(a_late_trigger_does_not_fool_the_model),
        ON_MODEL(show_says_which_suspect_was_the_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
