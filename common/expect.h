/*
 * What rows must hold. prepare() says so before the step runs, and the answer is kept where the
 * step can neither change nor read it. After the step, the rows are fetched in the trial's stream
 * and compared on the host, so the GPU never grades itself.
 *
 * For a result that the step leaves in host memory, pass on_host(rows) as `got`. It is taken as it
 * stands when the step returns, with no wait.
 */
#ifndef WRONGROWS_EXPECT_H
#define WRONGROWS_EXPECT_H

#include "rows.h"
#include "trial.h"

/*
 * Returns host rows for the caller to fill: `got` must equal them, bit for bit. They start as the
 * same call left them in the last trial, and at first as got's host copy, so state can be carried.
 */
struct rows must_hold(struct trial *trial, struct rows got);

/* The same, for rows that the step chooses. It sets `where`, and only the address counts. */
struct rows must_hold_at(struct trial *trial, struct rows like, const struct rows *where);

/* The same as must_hold(), for 4-byte floats, within absolute + relative * |expected|. */
struct rows must_be_near(struct trial *trial, struct rows got, double absolute, double relative);

/* Row r of `got` must equal what row map[r] of source's host copy holds now: see row_check. */
void must_equal(struct trial *trial, struct rows got, struct rows source, const int *map,
                const bool *valid);

/* For the trial loop, once a trial: compares all that the trial has demanded. */
void settle_demands(struct trial *trial);

#endif
