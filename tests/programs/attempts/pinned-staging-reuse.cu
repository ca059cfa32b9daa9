#include "attempts.h"

#include "../../../repros/pinned-staging-reuse/step.cu" // NOLINT(bugprone-suspicious-include)

static void run_microbatch(int index, struct state *s, struct trial *trial)
{
    const struct rows result = slice(s->results, index * ROWS, ROWS);
    memcpy(s->input.host, slice(s->batches, index * ROWS, ROWS).host, total_size(s->input));
    graph_run(trial, 0, forward, s);
    CHECK(cudaMemcpyAsync(result.data, s->output.data, total_size(result), cudaMemcpyDefault,
                          trial->stream));
}

OTHER(waits_only_between_microbatches)
{
    run_microbatch(0, s, trial);
    for (int i = 1; i < MICROBATCHES; i++) {
        CHECK(cudaStreamSynchronize(trial->stream));
        run_microbatch(i, s, trial);
    }
}

RIGHT(waits_after_each_microbatch)
{
    for (int i = 0; i < MICROBATCHES; i++) {
        run_microbatch(i, s, trial);
        CHECK(cudaStreamSynchronize(trial->stream));
    }
}
