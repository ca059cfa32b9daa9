/*
 * Unzeroed accumulator: a split-K product allocates its sums, and adds into them.
 *
 * Symptom: the product can pass its own test, on memory that happens to be zero. In a model, its
 *          result is off by whatever was in the block before, with or without a graph.
 * Rule:    an allocation holds its last owner's data. Clear what a kernel adds to.
 */
#include "step.h"

static __global__ void project(uint32_t *to, const uint32_t *from, uint32_t weight)
{
    const int i = blockIdx.x * COLUMNS + threadIdx.x;
    to[i] = from[i] * weight;
}

static __global__ void accumulate(uint32_t *sums, const uint32_t *hidden, const uint32_t *weights)
{
    const int i = blockIdx.x * COLUMNS + threadIdx.x, split = blockIdx.y;
    atomicAdd(&sums[i], hidden[i] * weights[split * COLUMNS + threadIdx.x]);
}

static void forward(struct state *s, cudaStream_t stream)
{
    const size_t size = total_size(s->hidden);
    uint32_t *activations, *sums;
    CHECK(cudaMallocAsync(&activations, size, stream));
    project<<<ROWS, COLUMNS, 0, stream>>>(activations, s->input.words, UP_WEIGHT);
    project<<<ROWS, COLUMNS, 0, stream>>>(s->hidden.words, activations, DOWN_WEIGHT);
    CHECK(cudaFreeAsync(activations, stream));

    CHECK(cudaMallocAsync(&sums, size, stream));
    /* FIX: the sums start at zero, whoever had the block before. */
    CHECK(cudaMemsetAsync(sums, 0, size, stream));
    accumulate<<<dim3(ROWS, SPLITS), COLUMNS, 0, stream>>>(sums, s->hidden.words, s->weights.words);
    project<<<ROWS, COLUMNS, 0, stream>>>(s->output.words, sums, OUTPUT_WEIGHT);
    CHECK(cudaFreeAsync(sums, stream));
}

void step(struct state *s, struct trial *trial)
{
    graph_run(trial, 0, forward, s);
}
