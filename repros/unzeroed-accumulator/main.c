/* A layer with a temporary, and then a split-K product that allocates its own sums. */
#include "step.h"

void create(struct state *s, struct trial *trial)
{
    s->input = new_rows("input", ROWS, COLUMNS, 4);
    s->hidden = new_rows("hidden", ROWS, COLUMNS, 4);
    s->output = new_rows("output", ROWS, COLUMNS, 4);
    s->weights = new_rows("weights", SPLITS, COLUMNS, 4);
    SEAL_ROWS(trial, &s->input, &s->weights, &s->output);
}

void prepare(struct state *s, struct trial *trial)
{
    fill_rows(trial, s->input);
    fill_rows(trial, s->weights);
    poison_rows(s->output);

    const struct rows want = must_hold(trial, s->output);
    FOR_EACH_ELEMENT (want, row, column) {
        const uint32_t hidden = get(on_host(s->input), row, column) * UP_WEIGHT * DOWN_WEIGHT;
        const uint32_t weight = sum_rows(on_host(s->weights), 0, SPLITS, column);
        put(want, row, column, hidden * weight * OUTPUT_WEIGHT);
    }
}

const struct bug bug = {
    .name = "unzeroed-accumulator",
    .family = "lifetime",
    .summary = "a kernel adds to what its block's last owner left",
    .signature = {.direct = ALL, .replays = ALL},
    .sources = {"https://github.com/ByteDance-Seed/Triton-distributed/issues/182",
                "https://github.com/ByteDance-Seed/Triton-distributed/pull/184"},
    .cases = {"split-K after a layer"},
    .state_size = sizeof(struct state),
};
