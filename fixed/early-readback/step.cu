/*
 * Early read-back: the host queues a copy of the tokens into pinned memory, and reads them at once.
 *
 * Symptom: each request gets the last step's tokens, with or without a graph.
 * Rule:    an asynchronous copy to pinned memory has only been queued when the call returns.
 */
#include "step.h"

static __global__ void sample(uint32_t *tokens, const uint32_t *hidden, const uint32_t *weights,
                              int terms)
{
    const int i = blockIdx.x * COLUMNS + threadIdx.x;
    uint32_t sum = hidden[i];
    for (int term = 0; term < terms; term++)
        sum += weights[term * COLUMNS + threadIdx.x];
    tokens[i] = sum;
}

static void decode(struct state *s, cudaStream_t stream)
{
    sample<<<ROWS, COLUMNS, 0, stream>>>(s->tokens.words, s->hidden.words, s->weights.words,
                                         s->weights.count);
    CHECK(cudaMemcpyAsync(s->tokens.host, s->tokens.data, total_size(s->tokens),
                          cudaMemcpyDeviceToHost, stream));
}

void step(struct state *s, struct trial *trial)
{
    graph_run(trial, 0, decode, s);
    /* FIX: wait for the copy, then read. */
    CHECK(cudaStreamSynchronize(trial->stream));
    memcpy(s->replies.host, s->tokens.host, total_size(s->tokens));
}
