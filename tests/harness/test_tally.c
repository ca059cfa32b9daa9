/* The row check and the count of trials, on host arrays and with no CUDA. */
#include "cmocka_prelude.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "stop.h"
#include "tally.h"

enum { ROWS = 6, COLUMNS = 5, SIZE = COLUMNS * sizeof(uint32_t) };

static uint32_t got_data[ROWS][COLUMNS], want_data[ROWS][COLUMNS];
static const struct rows got = {"got", {(char *)got_data}, (char *)got_data, ROWS, COLUMNS, 4};
static const struct rows want = {"want", {(char *)want_data}, (char *)want_data, ROWS, COLUMNS, 4};
static struct tally tally;

static jmp_buf stopped;
static bool stop_expected;
static char reason[200];

void stop(int status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    assert_true(stop_expected);
    assert_int_equal(status, EXIT_ERROR);
    longjmp(stopped, 1);
}

#define assert_stops(call, part)                                                                   \
    do {                                                                                           \
        stop_expected = true;                                                                      \
        if (setjmp(stopped) == 0) {                                                                \
            (call);                                                                                \
            fail_msg("%s did not stop", #call);                                                    \
        }                                                                                          \
        assert_non_null(strstr(reason, part));                                                     \
    } while (0)

static int start_right(void **state)
{
    (void)state;
    stop_expected = false;
    memset(&tally, 0, sizeof tally);
    hash_rows(want, 2, 0);
    memcpy(got_data, want_data, sizeof got_data);
    return 0;
}

static void tally_rows(struct tally *counts, struct rows result, struct rows expected,
                       const int *map, const bool *valid)
{
    tally_check(counts, &(struct row_check){result, expected, map, valid, NULL, expected});
}

static void run_trial(bool replay, const int *map, const bool *valid)
{
    tally.now.launches = replay;
    tally_rows(&tally, got, want, map, valid);
    tally_trial(&tally, replay);
}

/* The first wrong trial's rows, a bit each. */
static unsigned listed_rows(void)
{
    unsigned rows = 0;
    for (int row = 0; row < 2 * ROWS; row++)
        rows |= (unsigned)tally.first_wrong_rows[row] << row;
    return rows;
}

static void assert_only_wrong_row(int row)
{
    run_trial(false, NULL, NULL);
    assert_int_equal(tally.wrong_trials[0], 1);
    assert_int_equal(tally.wrong_rows, 1);
    assert_int_equal(listed_rows(), 1U << row);
}

static void equal_rows_are_right(void **state)
{
    (void)state;
    run_trial(false, NULL, NULL);
    assert_int_equal(tally.trials[0], 1);
    assert_int_equal(tally.wrong_rows + tally.wrong_padding_rows + tally.first_wrong_trial, 0);
}

static void every_single_bit_is_caught(void **state)
{
    for (int row = 0; row < ROWS; row++)
        for (int bit = 0; bit < 32 * COLUMNS; bit++) {
            start_right(state);
            got_data[row][bit / 32] ^= 1U << bit % 32;
            assert_only_wrong_row(row);
        }
}

static void a_nan_is_caught(void **state)
{
    (void)state;
    const float one = 1, nan = NAN;
    memcpy(&want_data[2][1], &one, sizeof one);
    memcpy(&got_data[2][1], &nan, sizeof nan);
    assert_only_wrong_row(2);
}

static void an_unwritten_row_is_caught(void **state)
{
    (void)state;
    memset(got_data[ROWS - 1], POISON, SIZE);
    assert_only_wrong_row(ROWS - 1);
}

static void the_previous_trials_row_is_caught(void **state)
{
    (void)state;
    hash_rows(slice(got, 0, 1), 1, 0);
    assert_only_wrong_row(0);
}

static void the_map_says_which_row_is_wanted(void **state)
{
    (void)state;
    const int map[ROWS] = {0, 1, 2, 5, 5, 5};
    memcpy(got_data[3], want_data[5], SIZE);
    run_trial(false, map, NULL);
    assert_int_equal(listed_rows(), 1U << 4);
}

static void padding_is_counted_apart(void **state)
{
    (void)state;
    const bool valid[ROWS] = {true, false, false, true, true, true};
    const int map[ROWS] = {0, 1, -1, 3, 4, 5};
    got_data[1][0]++;
    got_data[2][0]++; /* has no defined content */
    run_trial(true, map, valid);
    assert_int_equal(tally.wrong_trials[1] + tally.wrong_rows, 0);
    assert_int_equal(tally.wrong_padding_rows, 1);
    assert_int_equal(tally.first_wrong_trial, 1);
    assert_int_equal(listed_rows(), 1U << 1);
}

static void trials_are_counted_by_kind_and_the_first_is_kept(void **state)
{
    (void)state;
    run_trial(false, NULL, NULL);
    run_trial(true, NULL, NULL);
    got_data[1][0]++;
    got_data[4][0]++;
    run_trial(true, NULL, NULL);
    got_data[5][0]++;
    run_trial(true, NULL, NULL);
    assert_int_equal(tally.trials[0], 1);
    assert_int_equal(tally.trials[1], 3);
    assert_int_equal(tally.wrong_trials[0], 0);
    assert_int_equal(tally.wrong_trials[1], 2);
    assert_int_equal(tally.wrong_rows, 5);
    assert_int_equal(tally.first_wrong_trial, 3);
    assert_int_equal(listed_rows(), 1U << 1 | 1U << 4);
}

static void a_second_check_numbers_its_rows_on(void **state)
{
    (void)state;
    tally_rows(&tally, got, want, NULL, NULL);
    got_data[2][0]++;
    assert_only_wrong_row(ROWS + 2);
}

static void a_trial_that_proves_nothing_is_an_error(void **state)
{
    (void)state;
    static const int undefined[ROWS] = {-1, -1, -1, -1, -1, -1};
    assert_stops(tally_trial(&tally, false), "checked no row");
    assert_stops(run_trial(false, undefined, NULL), "checked no row");
    tally_rows(&tally, got, want, NULL, NULL);
    assert_stops(tally_trial(&tally, true), "launched no graph");
    assert_int_equal(tally.trials[0] + tally.trials[1], 0);
}

static void a_check_that_cannot_be_made_is_an_error(void **state)
{
    (void)state;
    static const int past_the_end[ROWS] = {ROWS}, undefined[ROWS] = {-1};
    static const bool valid[ROWS] = {true};
    static const struct rows narrow = {"narrow", {NULL}, (char *)got_data, ROWS, 3, 4};
    assert_stops(run_trial(false, past_the_end, NULL), "does not exist");
    assert_stops(run_trial(false, undefined, valid), "does not exist");
    assert_stops(tally_rows(&tally, narrow, want, NULL, NULL), "cannot check");
    assert_stops(tally_rows(&tally, narrow, narrow, NULL, NULL), "cannot check");
    tally.now.rows = MAX_ROWS - ROWS + 1;
    assert_stops(run_trial(false, NULL, NULL), "cannot check");
}

enum { ODD_SIZE = 19 };

static int compare_rows(const void *a, const void *b)
{
    return memcmp(a, b, 8);
}

static void no_two_input_rows_are_equal(void **state)
{
    (void)state;
    enum { TRIALS = 50, BUFFERS = 8, COUNT = 40 };
    static char rows[TRIALS * BUFFERS * COUNT + 1][ODD_SIZE];
    size_t made = 0;
    for (uint32_t trial = 0; trial < TRIALS; trial++)
        for (int buffer = 0; buffer < BUFFERS; buffer++, made += COUNT)
            hash_rows((struct rows){"", {NULL}, rows[made], COUNT, ODD_SIZE, 1}, trial, buffer);
    assert_memory_equal(rows[made], (char[ODD_SIZE]){0}, ODD_SIZE); /* nothing ran over */
    int last_bytes = 0;
    for (size_t i = 0; i < made; i++)
        last_bytes += rows[i][ODD_SIZE - 1] != 0;
    assert_true(last_bytes > 15800); /* of 16000, of which 1 in 256 is zero by chance */

    memset(rows[made++], POISON, ODD_SIZE);
    qsort(rows, made, ODD_SIZE, compare_rows);
    for (size_t i = 1; i < made; i++)
        assert_int_not_equal(compare_rows(rows[i - 1], rows[i]), 0);
}

/* Large enough to be filled and compared by several threads. Every third row is padding. */
static void large_rows_are_all_checked(void **state)
{
    (void)state;
    enum { COUNT = 30000, WIDTH = 144 };
    static char left[COUNT][WIDTH], right[COUNT][WIDTH];
    static bool valid[COUNT];
    const struct rows large = {"got", {(char *)left}, (char *)left, COUNT, WIDTH, 1};
    const struct rows wanted = {"want", {(char *)right}, (char *)right, COUNT, WIDTH, 1};
    assert_true(threads_for(large) > 1);
    hash_rows(large, 1, 0);
    hash_rows(wanted, 2, 0);
    for (int row = 0; row < COUNT; row++)
        valid[row] = row % 3 != 0;
    tally_rows(&tally, large, wanted, NULL, valid);
    tally_trial(&tally, false);
    assert_int_equal(tally.wrong_rows, 20000);
    assert_int_equal(tally.wrong_padding_rows, 10000);

    hash_rows(large, 2, 0);
    left[COUNT - 1][WIDTH - 1] ^= 1;
    tally_rows(&tally, large, wanted, NULL, valid);
    tally_trial(&tally, false);
    assert_int_equal(tally.wrong_rows, 20001);
    assert_int_equal(tally.wrong_padding_rows, 10000);
}

static void a_tolerance_is_absolute_plus_relative(void **state)
{
    (void)state;
    const struct row_tolerance tolerance = {.absolute = 0.5, .relative = 0.25};
    assert_true(float_is_within(10.5F, 8, tolerance));
    assert_true(float_is_within(-5.5F, -8, tolerance));
    assert_false(float_is_within(10.500001F, 8, tolerance));
    assert_false(float_is_within(-5.499999F, -8, tolerance));
    assert_true(float_is_within(-0.0F, 0, (struct row_tolerance){0}));
}

static void no_tolerance_passes_nan_or_a_wrong_infinity(void **state)
{
    (void)state;
    const struct row_tolerance loose = {.absolute = 3e38, .relative = 0.9};
    assert_false(float_is_within(NAN, 1, loose));
    assert_false(float_is_within(1, NAN, loose));
    assert_false(float_is_within(NAN, NAN, loose));
    assert_false(float_is_within(INFINITY, 3e38F, loose));
    assert_false(float_is_within(3e38F, INFINITY, loose));
    assert_false(float_is_within(INFINITY, -INFINITY, loose));
    assert_true(float_is_within(-INFINITY, -INFINITY, loose));
}

int main(void)
{
#define TEST(name) cmocka_unit_test_setup(name, start_right)
    const struct CMUnitTest tests[] = {
        TEST(equal_rows_are_right),
        TEST(every_single_bit_is_caught),
        TEST(a_nan_is_caught),
        TEST(an_unwritten_row_is_caught),
        TEST(the_previous_trials_row_is_caught),
        TEST(the_map_says_which_row_is_wanted),
        TEST(padding_is_counted_apart),
        TEST(trials_are_counted_by_kind_and_the_first_is_kept),
        TEST(a_second_check_numbers_its_rows_on),
        TEST(a_trial_that_proves_nothing_is_an_error),
        TEST(a_check_that_cannot_be_made_is_an_error),
        TEST(large_rows_are_all_checked),
        TEST(a_tolerance_is_absolute_plus_relative),
        TEST(no_tolerance_passes_nan_or_a_wrong_infinity),
        TEST(no_two_input_rows_are_equal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
