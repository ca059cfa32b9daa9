#include "instruments.h"

#include <string.h>

#include "base/text.h"
#include "buffers.h"
#include "checked.h"
#include "describe.h"

/* All that one trial produced, end to end. */
struct checked_bytes {
    char *bytes;
    size_t size, capacity;
};

static struct trial twin_trial;
static struct state *twin;
static struct checked_bytes direct, replayed;
static long replays, differing, first_differing;

/* The watched pool, and for each of its blocks a copy that outlives the step. */
static struct {
    struct pool *pool, *copies;
    bool held[POOL_BLOCKS], copied[POOL_BLOCKS];
} kept;

static void append(struct checked_bytes *outcome, const char *bytes, size_t size)
{
    if (outcome->size + size > outcome->capacity) {
        outcome->capacity = 2 * (outcome->size + size);
        outcome->bytes = reallocate(outcome->bytes, outcome->capacity);
    }
    memcpy(outcome->bytes + outcome->size, bytes, size);
    outcome->size += size;
}

void differential_watch_pool(struct pool *pool)
{
    kept.pool = pool;
    if (!kept.copies) {
        kept.copies = allocate(1, sizeof *kept.copies);
        pool_create(kept.copies, pool->blocks[0]);
    }
}

/* Holding a temporary is what a debugging script does, and it stops the pool reusing the block. */
void differential_hold_block(struct pool *pool, int block)
{
    if (pool != kept.pool)
        return;
    pool->references[block]++;
    kept.held[block] = true;
}

void differential_copy_blocks(cudaStream_t stream)
{
    for (int i = 0; kept.pool && i < POOL_BLOCKS; i++) {
        if (!kept.held[i])
            continue;
        CHECK(cudaMemcpyAsync(kept.copies->blocks[i].data, kept.pool->blocks[i].data,
                              total_size(kept.pool->blocks[i]), cudaMemcpyDeviceToDevice, stream));
        pool_release(kept.pool, kept.pool->blocks[i], stream);
        kept.held[i] = false;
        kept.copied[i] = true;
    }
}

static void append_temporaries(struct checked_bytes *outcome, cudaStream_t stream)
{
    for (int i = 0; i < POOL_BLOCKS; i++) {
        if (!kept.copied[i])
            continue;
        const struct rows copy = download_rows(kept.copies->blocks[i], stream);
        append(outcome, copy.host, total_size(copy));
        poison_rows(kept.copies->blocks[i]);
    }
}

void start_differential(int case_index)
{
    memset(&kept, 0, sizeof kept);
    replays = differing = first_differing = 0;
    twin = new_state();
    start_case(twin, &twin_trial, case_index);
}

void run_direct_twin(void)
{
    direct.size = replayed.size = 0;
    start_trial(twin, &twin_trial, false);
    step(twin, &twin_trial);
    finish_trial(&twin_trial);
    append_temporaries(&direct, twin_trial.stream);
}

bool is_direct_twin(const struct trial *trial)
{
    return trial == &twin_trial;
}

void differential_row(const struct trial *trial, const struct checked_row *checked)
{
    append(is_direct_twin(trial) ? &direct : &replayed, row_bytes(checked->got, checked->row),
           row_size(checked->got));
}

void differential_compare(const struct trial *trial)
{
    if (!trial->replay)
        return;
    append_temporaries(&replayed, trial->stream);
    replays++;
    if (direct.size == replayed.size && memcmp(direct.bytes, replayed.bytes, direct.size) == 0)
        return;
    if (differing++ == 0)
        first_differing = trial->number;
}

void record_differential(struct result *result)
{
    if (replays == 0) {
        result->differential = "cannot watch this run: it has no replay to compare";
        return;
    }
    result->differing_replays = differing;
    result->differential =
        differing ? text_of("%ld/%ld replays differ from a direct call, first in trial %ld",
                            differing, replays, first_differing)
                  : text_of("all %ld replays equal a direct call", replays);
    if (kept.pool)
        result->differential =
            text_of("%s, with the pool's temporaries kept for comparison", result->differential);
}
