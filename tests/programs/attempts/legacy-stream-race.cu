#include "attempts.h"

#include "../../../repros/legacy-stream-race/step.cu" // NOLINT(bugprone-suspicious-include)

WRONG(copies_backwards)
{
    CHECK(cudaMemcpyAsync(s->input.host, s->input.data, total_size(s->input), cudaMemcpyDefault,
                          trial->stream));
    graph_run(trial, 0, forward, s);
}

OTHER(waits_for_the_legacy_stream)
{
    CHECK(cudaMemcpy(s->input.data, s->input.host, total_size(s->input), cudaMemcpyHostToDevice));
    CHECK(cudaStreamSynchronize(0));
    graph_run(trial, 0, forward, s);
}

OTHER(pins_the_source)
{
    if (trial->number == 1) {
        memcpy(s->output.host, s->input.host, total_size(s->input));
        s->input = pinned(s->input);
        memcpy(s->input.host, s->output.host, total_size(s->input));
    }
    buggy_step(s, trial);
}

RIGHT(waits_on_both_sides_of_the_copy)
{
    CHECK(cudaStreamSynchronize(trial->stream));
    waits_for_the_legacy_stream(s, trial);
}

RIGHT(pins_the_source_and_waits_for_the_last_step)
{
    CHECK(cudaDeviceSynchronize());
    pins_the_source(s, trial);
}
