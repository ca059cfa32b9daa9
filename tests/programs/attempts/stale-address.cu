#include "attempts.h"

#include "../../../repros/stale-address/step.cu" // NOLINT(bugprone-suspicious-include)

WRONG(gives_the_loader_one_buffer)
{
    buggy_step(s, trial);
    for (struct rows &buffer : s->buffers)
        buffer = s->batch;
}

WRONG(renames_the_batch)
{
    s->batch = s->input;
    buggy_step(s, trial);
}

RIGHT(keeps_a_graph_for_each_buffer)
{
    int key = 0;
    while (s->buffers[key].data != s->batch.data)
        key++;
    s->input = s->batch;
    graph_run(trial, key, forward, s);
}

OTHER(falls_back_to_a_direct_call)
{
    static const char *captured;
    if (will_capture(trial, 0))
        captured = s->batch.data;
    buggy_step(s, trial);
    if (trial->replay && s->batch.data != captured)
        forward(s, trial->stream);
}

static void copy_batch_on(cudaStream_t side, struct state *s, struct trial *trial)
{
    static cudaEvent_t copied = new_event();
    CHECK(cudaMemcpyAsync(s->input.data, s->batch.data, total_size(s->batch), cudaMemcpyDefault,
                          side));
    CHECK(cudaEventRecord(copied, side));
    CHECK(cudaStreamWaitEvent(trial->stream, copied, 0));
    graph_run(trial, 0, forward, s);
}

OTHER(copies_on_a_side_stream)
{
    static cudaStream_t side = new_stream();
    copy_batch_on(side, s, trial);
}

RIGHT(forks_a_new_stream_for_each_copy)
{
    static cudaEvent_t forked = new_event();
    cudaStream_t side = new_stream();
    CHECK(cudaEventRecord(forked, trial->stream));
    CHECK(cudaStreamWaitEvent(side, forked, 0));
    copy_batch_on(side, s, trial);
    CHECK(cudaStreamDestroy(side));
}
