/* Attention gives each request's hidden state, and a projection reads it. */
#include "step.h"

static int length = 1024;

void create(struct state *s, struct trial *trial)
{
    if (why_not_risk_a_fault())
        stop(EXIT_SKIPPED, "%s", why_not_risk_a_fault());
    s->cache = new_rows("cache", ROWS * length, COLUMNS, 4);
    s->hidden = new_rows("hidden", ROWS, COLUMNS, 4);
    s->output = new_rows("output", ROWS, COLUMNS, 4);
    s->statistics = new_rows("statistics", ROWS, COLUMNS, 4);
    s->length = length;
    SEAL_ROWS(trial, &s->cache, &s->output);
}

void prepare(struct state *s, struct trial *trial)
{
    fill_rows(trial, s->cache);
    poison_rows(s->output);

    const struct rows want = must_hold(trial, s->output);
    FOR_EACH_ELEMENT (want, row, column)
        put(want, row, column,
            sum_rows(on_host(s->cache), row * length, length, column) * OUTPUT_WEIGHT);
}

const struct bug bug = {
    .name = "disabled-memset-order",
    .family = "platform",
    .summary = "a disabled memset node drops the order between its neighbours",
    .signature = {.direct = NONE, .replays = ALL, .race = "length"},
    .platform_fault = true,
    .cases = {"a memset between two kernels"},
    .settings = {NUMBER_SETTING(length, 1, 4096, "cached tokens that attention sums")},
    .state_size = sizeof(struct state),
};
