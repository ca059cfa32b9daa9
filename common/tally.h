/* The row comparison and the count of wrong trials. Nothing here calls CUDA. */
#ifndef WRONGROWS_TALLY_H
#define WRONGROWS_TALLY_H

#include <stdbool.h>

#include "rows.h"

/* The most rows that one trial can check. */
enum { MAX_ROWS = 65536 };

/* A float is right if it is within absolute + relative * |expected| of the expected one. */
struct row_tolerance {
    double absolute, relative;
};

/*
 * Row r of `got` must equal row map[r] of `want`, or row r with no map. A negative map[r] marks
 * padding with no defined content, which is not checked. With no `valid`, every checked row is
 * valid. Both must have rows of one size, MIN_ROW_SIZE or more.
 */
struct row_check {
    struct rows got, want; /* their host copies are compared */
    const int *map;
    const bool *valid;
    const struct row_tolerance *tolerance; /* with none, every bit counts */
    struct rows source;                    /* what `want` is a copy of, or `want`; for reports */
};

struct tally {
    long trials[2], wrong_trials[2]; /* direct calls, replays; wrong means a wrong valid row */
    long wrong_rows, wrong_padding_rows, first_wrong_trial;
    struct row_tolerance loosest; /* of any check so far, if `inexact` */
    bool inexact, on_host;
    struct tally_trial {
        int rows, checked, wrong_valid, launches;
    } now;
    bool first_wrong_rows[MAX_ROWS];
};

/* NaN is never right, even if it is expected. An infinity is right only if it is expected. */
bool float_is_within(float got, float want, struct row_tolerance tolerance);

/* Whether a row of `got` holds what row `want_row` of `want` does. */
bool row_is_right(const struct row_check *checked, int row, int want_row);

/* Counts the wrong rows. Rows are numbered on through a trial's calls. */
void tally_check(struct tally *tally, const struct row_check *checked);

/* Counts the trial, or stops with an error if it proved nothing. */
void tally_trial(struct tally *tally, bool replay);

/* "exact", or such as "within 0 + 0.001 * |expected|, on the host". The next call reuses it. */
const char *describe_check(const struct tally *tally);

#endif
