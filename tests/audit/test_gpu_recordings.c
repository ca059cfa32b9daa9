/*
 * Recordings of tests/audit/collect/scenes from an H100, with each call stack replaced by "place
 * N". The sizes follow from the scenes: a buffer has 2048 bytes, and one block of a kernel covers
 * 256.
 */
#include "audit/recording/reader.h"
#include "cmocka_prelude.h"
#include "recordings.h"

#define ADD "_Z7add_onePiPKi"
#define STEP "_Z4stepPiPKi"
#define HAND_OVER "_Z9hand_overPiPVii"

static void each_gives_its_finding(void **state)
{
    (void)state;
    static const char *const scenes[][2] = {
        {"early-fork",
         "error unordered: " ADD " writes, " ADD " reads; 2048 bytes at 7fbdfc800000\n"},
        {"updated", "error unordered: " ADD " writes, " ADD " reads; 2048 bytes at 7f05a0800000\n"},
        {"by-hand",
         "error unordered: " STEP " reads, " STEP " writes; 256 bytes at 7fdd14802000\n"},
        {"columns", "error unordered: memset writes, copy writes; 64 bytes at 7f5b20800020\n"},
        {"staging", "error host: copy reads; 2048 bytes at 7fb268a00000; 2 times\n"},
        {"freed", "error dead: " ADD " reads, free frees; 2048 bytes at 302000800\n"},
        {"flag-between-branches", "possible unordered: " HAND_OVER " writes, " HAND_OVER
                                  " reads; 8 bytes at 7f95d8800000\n"},
        {"conditional", ""},
    };
    for (size_t i = 0; i < LENGTH(scenes); i++) {
        struct recording recording;
        assert_null(
            recording_read(text_of("tests/audit/fixtures/%s.rec", scenes[i][0]), &recording));
        const struct analysis analysis = analyse(&recording);
        assert_string_equal(findings_as_text(&analysis), scenes[i][1]);
        assert_int_equal(analysis.coverage.complete, !same(scenes[i][0], "conditional"));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_gives_its_finding)};
    return cmocka_run_group_tests(tests, NULL, free_arena);
}
