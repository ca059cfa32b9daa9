/* A step works out each request's tokens, reads them back, and puts them in the replies. */
#include "step.h"

static int terms = 8192;
static uint32_t sums[COLUMNS]; /* of the weights, where no step can change them */

void create(struct state *s, struct trial *trial)
{
    s->hidden = new_rows("hidden", ROWS, COLUMNS, 4);
    s->weights = new_rows("weights", terms, COLUMNS, 4);
    s->tokens = pinned(new_rows("tokens", ROWS, COLUMNS, 4));
    s->replies = on_host(new_rows("replies", ROWS, COLUMNS, 4));
    poison_rows(on_host(s->tokens));
    fill_rows(trial, s->weights);
    for (int column = 0; column < COLUMNS; column++)
        sums[column] = sum_rows(on_host(s->weights), 0, terms, column);
    SEAL_ROWS(trial, &s->hidden, &s->replies);
}

void prepare(struct state *s, struct trial *trial)
{
    fill_rows(trial, s->hidden);
    poison_rows(s->replies);

    const struct rows want = must_hold(trial, s->replies);
    FOR_EACH_ELEMENT (want, row, column)
        put(want, row, column, get(on_host(s->hidden), row, column) + sums[column]);
}

const struct bug bug = {
    .name = "early-readback",
    .family = "transfer",
    .summary = "the host reads a copy's target before the copy has run",
    .signature = {.direct = ALL, .replays = ALL, .race = "terms"},
    .sources = {"https://github.com/pytorch/pytorch/issues/86264",
                "https://github.com/stepfun-ai/SteptronOss/pull/38"},
    .cases = {"sampled tokens"},
    .settings = {NUMBER_SETTING(terms, 1, 65536, "values that the layer sums for each element")},
    .state_size = sizeof(struct state),
};
