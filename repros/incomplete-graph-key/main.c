/* Each head's row must be the sum of a view of its cache. The view grows every eighth token. */
#include "step.h"

enum { GROWTH = 8 };

void create(struct state *s, struct trial *trial)
{
    s->cache = new_rows("cache", HEADS * MAX_LENGTH, COLUMNS, 4);
    s->output = new_rows("output", HEADS, COLUMNS, 4);
    SEAL_ROWS(trial, &s->cache, &s->output);
}

void prepare(struct state *s, struct trial *trial)
{
    const int length = ((trial->number - 1) % MAX_LENGTH / GROWTH + 1) * GROWTH;
    const struct operation now = {s->output.words, s->cache.words, HEADS, length};
    s->now = now;
    fill_rows(trial, s->cache);
    poison_rows(s->output);

    const struct rows want = must_hold(trial, s->output);
    FOR_EACH_ELEMENT (want, head, column)
        put(want, head, column, sum_rows(on_host(s->cache), head * MAX_LENGTH, length, column));
}

const struct bug bug = {
    .name = "incomplete-graph-key",
    .family = "frozen",
    .summary = "the test for a changed graph leaves out a shape",
    .signature = {.direct = NONE, .replays = SOME},
    .sources = {"https://github.com/ikawrakow/ik_llama.cpp/pull/2096",
                "https://github.com/ggml-org/llama.cpp/pull/18561"},
    .cases = {"growing cache view"},
    .state_size = sizeof(struct state),
    .rechecks = {"--replays 100"}, /* until the view has shrunk */
};
