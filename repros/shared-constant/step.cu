/*
 * Shared constant: a filter copies its weights, or taps, to __constant__ memory before its launch.
 *
 * Symptom: each filter is right alone. On two streams, one gets the other's taps.
 * Rule:    a __constant__ variable has one copy on the device, which all streams share.
 */
#include "step.h"

static __constant__ uint32_t weights[MOST_TAPS];

static __global__ void convolve(uint32_t *to, const uint32_t *from, int count)
{
    const int row = blockIdx.x, column = threadIdx.x;
    uint32_t sum = 0;
    for (int tap = 0; tap < count; tap++)
        sum += weights[tap] * from[row * COLUMNS + (column + tap) % COLUMNS];
    to[row * COLUMNS + column] = sum;
}

static void blur_and_sharpen(struct state *s, cudaStream_t stream)
{
    const int count = s->blur.columns;
    CHECK(cudaEventRecord(s->forked, stream));
    CHECK(cudaStreamWaitEvent(s->side, s->forked, 0));
    const size_t size = total_size(s->blur);
    CHECK(cudaMemcpyToSymbolAsync(weights, s->blur.data, size, 0, cudaMemcpyDefault, s->side));
    convolve<<<ROWS, COLUMNS, 0, s->side>>>(s->blurred.words, s->image.words, count);
    CHECK(cudaEventRecord(s->joined, s->side));

    /* BUG: the second filter's taps go up early, into the array that the first one is using. */
    CHECK(cudaMemcpyToSymbolAsync(weights, s->sharpen.data, size, 0, cudaMemcpyDefault, stream));
    CHECK(cudaStreamWaitEvent(stream, s->joined, 0));
    convolve<<<ROWS, COLUMNS, 0, stream>>>(s->output.words, s->blurred.words, count);
}

void step(struct state *s, struct trial *trial)
{
    graph_run(trial, 0, blur_and_sharpen, s);
}
