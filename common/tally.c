#include "tally.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "stop.h"

/* By its bits, since -ffast-math takes isfinite() for granted. */
static bool float_is_finite(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return (bits & 0x7f800000) != 0x7f800000;
}

bool float_is_within(float got, float want, struct row_tolerance tolerance)
{
    if (float_is_finite(got) && float_is_finite(want))
        return fabs((double)got - want) <= tolerance.absolute + tolerance.relative * fabsf(want);
    uint32_t bits[2];
    memcpy(&bits[0], &got, sizeof got);
    memcpy(&bits[1], &want, sizeof want);
    return bits[0] == bits[1] && (bits[0] & 0x007fffff) == 0;
}

bool row_is_right(const struct row_check *checked, int row, int want_row)
{
    const struct rows got = slice(on_host(checked->got), row, 1);
    const struct rows want = slice(on_host(checked->want), want_row, 1);
    if (!checked->tolerance)
        return memcmp(got.data, want.data, row_size(got)) == 0;
    for (int column = 0; column < got.columns; column++)
        if (!float_is_within(got.floats[column], want.floats[column], *checked->tolerance))
            return false;
    return true;
}

static void note_tolerance(struct tally *tally, struct row_tolerance tolerance)
{
    tally->inexact = true;
    if (tolerance.absolute > tally->loosest.absolute)
        tally->loosest.absolute = tolerance.absolute;
    if (tolerance.relative > tally->loosest.relative)
        tally->loosest.relative = tolerance.relative;
}

void tally_check(struct tally *tally, const struct row_check *checked)
{
    const struct rows got = checked->got, want = checked->want;
    const int *map = checked->map;
    const long trial = tally->trials[0] + tally->trials[1] + 1;
    const size_t size = row_size(got);
    if (size != row_size(want) || size < MIN_ROW_SIZE || got.count > MAX_ROWS - tally->now.rows)
        stop(EXIT_ERROR, "cannot check %d rows of %zu bytes against rows of %zu bytes", got.count,
             size, row_size(want));
    if (checked->tolerance)
        note_tolerance(tally, *checked->tolerance);
    bool equal[MAX_ROWS];
#pragma omp parallel for num_threads(threads_for(got)) schedule(static, 1)
    for (int row = 0; row < got.count; row++) {
        const int source = map ? map[row] : row;
        equal[row] = source >= 0 && source < want.count && row_is_right(checked, row, source);
    }
    for (int row = 0; row < got.count; row++, tally->now.rows++) {
        const int source = map ? map[row] : row;
        const bool is_valid = checked->valid ? checked->valid[row] : source >= 0;
        if (source >= want.count || (source < 0 && is_valid))
            stop(EXIT_ERROR, "row %d is to equal row %d, which does not exist", row, source);
        tally->now.checked += source >= 0;
        if (source < 0 || equal[row])
            continue;
        tally->now.wrong_valid += is_valid;
        tally->wrong_padding_rows += !is_valid;
        if (!tally->first_wrong_trial)
            tally->first_wrong_trial = trial;
        tally->first_wrong_rows[tally->now.rows] |= tally->first_wrong_trial == trial;
    }
}

void tally_trial(struct tally *tally, bool replay)
{
    if (!tally->now.checked)
        stop(EXIT_ERROR, "a trial checked no row");
    if (replay && !tally->now.launches)
        stop(EXIT_ERROR, "a replay trial launched no graph");
    tally->trials[replay]++;
    tally->wrong_trials[replay] += tally->now.wrong_valid > 0;
    tally->wrong_rows += tally->now.wrong_valid;
    memset(&tally->now, 0, sizeof tally->now);
}

const char *describe_check(const struct tally *tally)
{
    static char description[96];
    const char *where = tally->on_host ? ", on the host" : "";
    if (tally->inexact)
        snprintf(description, sizeof description, "within %g + %g * |expected|%s",
                 tally->loosest.absolute, tally->loosest.relative, where);
    else
        snprintf(description, sizeof description, "exact%s", where);
    return description;
}
