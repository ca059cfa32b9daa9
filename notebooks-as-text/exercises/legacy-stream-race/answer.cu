#include "step.h"

static __global__ void project(uint32_t *output, const uint32_t *input)
{
    const int i = blockIdx.x * COLUMNS + threadIdx.x;
    output[i] = input[i] * WEIGHT;
}

static void forward(struct state *s, cudaStream_t stream)
{
    project<<<s->input.count, COLUMNS, 0, stream>>>(s->output.words, s->input.words);
}

void step(struct state *s, struct trial *trial)
{
    const struct rows in = s->input;
    /* FIX: the copy runs on the legacy stream, so that stream waits for the last step. */
    cudaEvent_t event = new_event();
    CHECK(cudaEventRecord(event, trial->stream));
    CHECK(cudaStreamWaitEvent(cudaStreamLegacy, event, 0));
    CHECK(cudaMemcpy(in.data, in.host, total_size(in), cudaMemcpyHostToDevice));
    /* FIX: and the step's stream waits for the copy. */
    CHECK(cudaEventRecord(event, cudaStreamLegacy));
    CHECK(cudaStreamWaitEvent(trial->stream, event, 0));
    CHECK(cudaEventDestroy(event));
    graph_run(trial, 0, forward, s);
}
