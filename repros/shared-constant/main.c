/* One stream blurs an image, and another sharpens the result. Each must use its own taps. */
#include "step.h"

static int taps = 8;

void create(struct state *s, struct trial *trial)
{
    s->image = new_rows("image", ROWS, COLUMNS, 4);
    s->blurred = new_rows("blurred", ROWS, COLUMNS, 4);
    s->output = new_rows("output", ROWS, COLUMNS, 4);
    s->blur = new_rows("blur", 1, taps, 4);
    s->sharpen = new_rows("sharpen", 1, taps, 4);
    s->side = new_stream();
    s->forked = new_event();
    s->joined = new_event();
    SEAL_ROWS(trial, &s->image, &s->blur, &s->sharpen, &s->blurred, &s->output);
}

static void filter(struct rows to, struct rows from, struct rows own_taps)
{
    FOR_EACH_ELEMENT (to, row, column) {
        uint32_t sum = 0;
        for (int tap = 0; tap < taps; tap++)
            sum += get(own_taps, 0, tap) * get(from, row, (column + tap) % COLUMNS);
        put(to, row, column, sum);
    }
}

void prepare(struct state *s, struct trial *trial)
{
    fill_rows(trial, s->image);
    fill_rows(trial, s->blur);
    fill_rows(trial, s->sharpen);
    poison_rows(s->blurred);
    poison_rows(s->output);

    const struct rows blurred = must_hold(trial, s->blurred);
    filter(blurred, on_host(s->image), on_host(s->blur));
    filter(must_hold(trial, s->output), blurred, on_host(s->sharpen));
}

const struct bug bug = {
    .name = "shared-constant",
    .family = "ordering",
    .summary = "two streams load one __constant__ array at once",
    .signature = {.direct = NONE, .replays = SOME, .race = "taps"},
    .sources = {"https://github.com/opencv/opencv/pull/11483",
                "https://github.com/opencv/opencv/pull/2983"},
    .cases = {"blur, then sharpen"},
    .settings = {NUMBER_SETTING(taps, 4, MOST_TAPS, "weights in each filter")},
    .state_size = sizeof(struct state),
};
