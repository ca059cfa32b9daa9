/* Evicted pages come back from host memory, and each request must read its key from them. */
#include "step.h"

static int kib = 1024;

static void choose_keys(const struct state *s, int *wanted)
{
    for (int request = 0; request < BATCH; request++)
        wanted[request] = (request + 1) * s->pages.count / BATCH - 1;
}

void create(struct state *s, struct trial *trial)
{
    s->cache = pinned(new_cache(BF16));
    s->pages = slice(s->cache, 0, kib * (1024 / (int)row_size(s->cache)));
    s->output = new_keys("output", BATCH, BF16);
    s->wanted = new_ints(BATCH);
    s->load_stream = new_stream();
    s->loaded = new_event();
    s->read = new_event();
    int wanted[BATCH];
    choose_keys(s, wanted);
    upload_ints(s->wanted, wanted, BATCH);
    SEAL_ROWS(trial, &s->cache, &s->pages, &s->output);
}

void prepare(struct state *s, struct trial *trial)
{
    fill_host(trial, s->pages);
    poison_rows(s->pages);
    poison_rows(s->output);
    watch_cache(s->cache, NULL, 0);

    int wanted[BATCH];
    choose_keys(s, wanted);
    must_equal(trial, s->output, s->pages, wanted, NULL);
}

const struct bug bug = {
    .name = "cache-onload-race",
    .family = "incident",
    .summary = "the step reads pages that another stream is loading",
    .signature = {.direct = SOME, .replays = SOME, .race = "kib"},
    .sources = {"https://github.com/vllm-project/vllm/issues/29608"},
    .cases = {"load, then attend"},
    .settings = {NUMBER_SETTING(kib, 8, 2048, "the size of the load, in KiB")},
    .state_size = sizeof(struct state),
    .rechecks = {"--set kib=2048"},
};
