/*
 * Workspace regrown: a library replaces its workspace when a call needs a larger one.
 *
 * Symptom: all is right until one long prompt. After it, replays corrupt an unrelated buffer.
 * Rule:    a graph keeps its workspace's address. That memory must last as long as the graph.
 */
#include "step.h"

static __global__ void scale(uint32_t *workspace, const uint32_t *input)
{
    const int i = blockIdx.x * COLUMNS + threadIdx.x;
    workspace[i] = input[i] * WEIGHT;
}

static __global__ void add_up(uint32_t *output, const uint32_t *workspace, int length)
{
    const int row = blockIdx.x, column = threadIdx.x;
    uint32_t sum = 0;
    for (int term = 0; term < length; term++)
        sum += workspace[(row * length + term) * COLUMNS + column];
    output[row * COLUMNS + column] = sum;
}

static void reserve_workspace(struct state *s, int length, cudaStream_t stream)
{
    if (length <= s->workspace_length)
        return;
    uint32_t *old = s->workspace;
    CHECK(cudaMallocAsync(&s->workspace, length * total_size(s->keys), stream));
    s->workspace_length = length;
    if (old)
        CHECK(cudaFreeAsync(old, stream));
}

static void decode(struct state *s, cudaStream_t stream)
{
    scale<<<ROWS * SHORT, COLUMNS, 0, stream>>>(s->workspace, s->tokens.words);
    add_up<<<ROWS, COLUMNS, 0, stream>>>(s->logits.words, s->workspace, SHORT);
}

void step(struct state *s, struct trial *trial)
{
    cudaStream_t stream = trial->stream;
    /* FIX: reserve for the longest prompt before the capture, so the workspace never moves. */
    reserve_workspace(s, LONG, stream);

    uint32_t *keys; /* the new request's, which it holds while the others decode */
    CHECK(cudaMallocAsync(&keys, total_size(s->keys), stream));
    scale<<<ROWS * s->prompt_length, COLUMNS, 0, stream>>>(s->workspace, s->prompt.words);
    add_up<<<ROWS, COLUMNS, 0, stream>>>(keys, s->workspace, s->prompt_length);

    graph_run(trial, 0, decode, s);

    CHECK(
        cudaMemcpyAsync(s->keys.data, keys, total_size(s->keys), cudaMemcpyDeviceToDevice, stream));
    CHECK(cudaFreeAsync(keys, stream));
}
