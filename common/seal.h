/* Keeps a step from changing main.c's buffers, the trial's number or the counts. */
#ifndef WRONGROWS_SEAL_H
#define WRONGROWS_SEAL_H

#include "rows.h"
#include "trial.h"

/*
 * For create(): SEAL_ROWS(trial, &s->input, &s->output) names the fields that prepare() relies on.
 * If a step points one elsewhere or resizes it, it is put back when the step returns.
 */
#define SEAL_ROWS(trial, ...) seal_row_fields(trial, __VA_ARGS__, (struct rows *)NULL)
void seal_row_fields(struct trial *trial, ...);

/* For the trial loop. */
void seal_before_step(const struct trial *trial);
void restore_after_step(struct trial *trial);

#endif
