/* Each step prefills a new request with no graph, and then decodes. One prompt is long. */
#include "step.h"

static int long_prompt = 5;

void create(struct state *s, struct trial *trial)
{
    s->prompt = new_rows("prompt", ROWS * LONG, COLUMNS, 4);
    s->keys = new_rows("keys", ROWS, COLUMNS, 4);
    s->tokens = new_rows("tokens", ROWS, COLUMNS, 4);
    s->logits = new_rows("logits", ROWS, COLUMNS, 4);
    SEAL_ROWS(trial, &s->prompt, &s->keys, &s->tokens, &s->logits);

    /* Like a framework's allocator, the pool keeps freed memory mapped, so nothing faults. */
    cudaMemPool_t pool;
    uint64_t keep_all = UINT64_MAX;
    int device;
    CHECK(cudaGetDevice(&device));
    CHECK(cudaDeviceGetDefaultMemPool(&pool, device));
    CHECK(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep_all));
}

void prepare(struct state *s, struct trial *trial)
{
    const int length = trial->number == long_prompt ? LONG : SHORT;
    s->prompt_length = length;
    fill_rows(trial, s->prompt);
    fill_rows(trial, s->tokens);
    poison_rows(s->keys);
    poison_rows(s->logits);

    const struct rows keys = must_hold(trial, s->keys), logits = must_hold(trial, s->logits);
    FOR_EACH_ELEMENT (keys, row, column) {
        put(keys, row, column, WEIGHT * sum_rows(on_host(s->prompt), row * length, length, column));
        put(logits, row, column, WEIGHT * get(on_host(s->tokens), row, column));
    }
}

const struct bug bug = {
    .name = "workspace-regrown",
    .family = "lifetime",
    .summary = "a workspace grows, and the graph writes the freed one",
    .signature = {.direct = NONE, .replays = SOME},
    .sources = {"https://github.com/flashinfer-ai/flashinfer/issues/4398",
                "https://github.com/flashinfer-ai/flashinfer/pull/4827"},
    .cases = {"one long prompt"},
    .settings = {NUMBER_SETTING(long_prompt, 1, 1000000, "the trial that has the long prompt")},
    .state_size = sizeof(struct state),
    .rechecks = {"--set long_prompt=2", "--set long_prompt=6"},
};
