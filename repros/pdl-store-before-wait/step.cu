/*
 * A store before the wait: with programmatic dependent launch (PDL), a kernel may start while its
 * producer still runs. This one uses that time to clear a buffer for the next step.
 *
 * Symptom: the sums lack their last terms, though every load of a result comes after the wait.
 * Rule:    until its wait, a dependent must not store to what its producer reads or writes.
 */
#include "step.h"

static __global__ void add_up(uint32_t *sums, const uint32_t *partials, int terms)
{
    const int row = blockIdx.x, column = threadIdx.x;
    cudaTriggerProgrammaticLaunchCompletion();
    uint32_t sum = 0;
#pragma unroll 1 /* one load at a time, so that `terms` sets how long the producer runs */
    for (int term = 0; term < terms; term++)
        sum += partials[(row * terms + term) * COLUMNS + column];
    sums[row * COLUMNS + column] = sum;
}

static __global__ void finish(uint32_t *output, const uint32_t *sums, uint32_t *partials, int terms)
{
    const int row = blockIdx.x, column = threadIdx.x;
    /* BUG: clears the partial sums while the producer may still be reading them. */
    for (int term = 0; term < terms; term++)
        partials[(row * terms + term) * COLUMNS + column] = 0;
    cudaGridDependencySynchronize();
    output[row * COLUMNS + column] = sums[row * COLUMNS + column] * WEIGHT;
}

static void reduce(struct state *s, cudaStream_t stream)
{
    cudaLaunchAttribute overlap = {};
    overlap.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    overlap.val.programmaticStreamSerializationAllowed = 1;
    add_up<<<ROWS, COLUMNS, 0, stream>>>(s->sums.words, s->partials.words, s->terms);
    const cudaLaunchConfig_t config = {ROWS, COLUMNS, 0, stream, &overlap, 1};
    CHECK(cudaLaunchKernelEx(&config, finish, s->output.words, s->sums.words, s->partials.words,
                             s->terms));
}

void step(struct state *s, struct trial *trial)
{
    if (trial->number == 1)
        require_pdl((const void *)finish);
    graph_run(trial, 0, reduce, s);
}
