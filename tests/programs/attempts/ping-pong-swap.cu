#include "attempts.h"

#include "../../../repros/ping-pong-swap/step.cu" // NOLINT(bugprone-suspicious-include)

WRONG(has_one_row_checked)
{
    graph_run(
        trial, 0,
        [](struct state *state, cudaStream_t stream) {
            for (int i = 0; i < SWEEPS; i++) {
                sweep<<<1, COLUMNS, 0, stream>>>(state->next.words, state->current.words,
                                                 state->force.words);
                CHECK(cudaMemcpyAsync(state->current.data, state->next.data,
                                      total_size(state->next), cudaMemcpyDeviceToDevice, stream));
            }
        },
        s);
    s->current.count = s->solution.count = 1;
}

WRONG(uploads_the_hosts_solution)
{
    graph_run(
        trial, 0,
        [](struct state *state, cudaStream_t stream) {
            CHECK(cudaMemcpyAsync(state->current.data, state->solution.host,
                                  total_size(state->current), cudaMemcpyHostToDevice, stream));
        },
        s);
}
