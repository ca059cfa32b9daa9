/* One kernel adds up partial sums. Its dependent scales the result, and clears the partial sums. */
#include "step.h"

static int terms = 256;

void create(struct state *s, struct trial *trial)
{
    s->partials = new_rows("partials", ROWS * terms, COLUMNS, 4);
    s->sums = new_rows("sums", ROWS, COLUMNS, 4);
    s->output = new_rows("output", ROWS, COLUMNS, 4);
    s->terms = terms;
    SEAL_ROWS(trial, &s->partials, &s->output);
}

void prepare(struct state *s, struct trial *trial)
{
    fill_rows(trial, s->partials);
    poison_rows(s->sums);
    poison_rows(s->output);

    const struct rows want = must_hold(trial, s->output);
    FOR_EACH_ELEMENT (want, row, column)
        put(want, row, column, WEIGHT * sum_rows(on_host(s->partials), row * terms, terms, column));
    const struct rows cleared = must_hold(trial, s->partials);
    memset(cleared.data, 0, total_size(cleared));
}

const struct bug bug = {
    .name = "pdl-store-before-wait",
    .family = "ordering",
    .summary = "a dependent kernel stores before its wait",
    .signature = {.direct = ALL, .replays = ALL, .race = "terms"},
    .sources = {"https://github.com/pytorch/pytorch/pull/166741"},
    .cases = {"add up, then clear"},
    .settings = {NUMBER_SETTING(terms, 1, 4096, "values that the producer sums for each element")},
    .state_size = sizeof(struct state),
};
