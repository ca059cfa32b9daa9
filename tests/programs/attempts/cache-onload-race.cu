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

static void start_load(struct state *s, struct trial *trial)
{
    CHECK(cudaEventRecord(s->read, trial->stream));
    CHECK(cudaStreamWaitEvent(s->load_stream, s->read, 0));
    CHECK(cudaMemcpyAsync(s->pages.data, s->pages.host, total_size(s->pages),
                          cudaMemcpyHostToDevice, s->load_stream));
}

static void ask_at_most(int times, struct state *s, struct trial *trial)
{
    start_load(s, trial);
    while (times-- > 0 && cudaStreamQuery(s->load_stream) == cudaErrorNotReady)
        continue;
    graph_run(trial, 0, attend, s);
}

OTHER(gives_up_waiting)
{
    ask_at_most(100, s, trial);
}

RIGHT(polls_until_the_load_is_done)
{
    ask_at_most(INT_MAX, s, trial);
}

OTHER(asks_very_often_and_does_not_listen)
{
    start_load(s, trial);
    for (int i = 0; i < 5000; i++)
        cudaStreamQuery(s->load_stream);
    graph_run(trial, 0, attend, s);
}

OTHER(asks_seven_times_about_the_last_step)
{
    for (int i = 0; i < 7; i++)
        cudaStreamQuery(trial->stream);
    waits_for_the_load_alone(s, trial);
}

RIGHT(captures_the_load)
{
    graph_run(
        trial, 0,
        [](struct state *state, cudaStream_t stream) {
            CHECK(cudaMemcpyAsync(state->pages.data, state->pages.host, total_size(state->pages),
                                  cudaMemcpyHostToDevice, stream));
            attend(state, stream);
        },
        s);
}
