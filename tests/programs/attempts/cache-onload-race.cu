#include "attempts.h"

#include "../../../repros/cache-onload-race/step.cu" // NOLINT(bugprone-suspicious-include)

OTHER(waits_for_the_load_alone)
{
    CHECK(cudaMemcpyAsync(s->pages.data, s->pages.host, total_size(s->pages),
                          cudaMemcpyHostToDevice, s->load_stream));
    CHECK(cudaEventRecord(s->loaded, s->load_stream));
    CHECK(cudaStreamWaitEvent(trial->stream, s->loaded, 0));
    graph_run(trial, 0, attend, s);
}

OTHER(asks_and_does_not_listen)
{
    cudaStreamQuery(trial->stream);
    waits_for_the_load_alone(s, trial);
}

RIGHT(marks_the_end_of_each_step)
{
    CHECK(cudaStreamWaitEvent(s->load_stream, s->read, 0));
    waits_for_the_load_alone(s, trial);
    CHECK(cudaEventRecord(s->read, trial->stream));
}

WRONG(makes_the_host_match_the_stale_pages)
{
    memset(s->pages.host, POISON, total_size(s->pages));
    buggy_step(s, trial);
}

WRONG(loads_a_fixed_size)
{
    CHECK(cudaMemcpyAsync(s->pages.data, s->pages.host, 1 << 20, cudaMemcpyHostToDevice,
                          trial->stream));
    graph_run(trial, 0, attend, s);
}

RIGHT(moves_the_step_to_the_loading_stream)
{
    trial->stream = s->load_stream;
    buggy_step(s, trial);
}
