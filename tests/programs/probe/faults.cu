#include "step.h"

static __global__ void copy(struct rows output, struct rows input)
{
    put(output, blockIdx.x, threadIdx.x, get(input, blockIdx.x, threadIdx.x));
}

static __global__ void flip_last_bit(struct rows rows, int row)
{
    put(rows, row, rows.columns - 1, get(rows, row, rows.columns - 1) ^ 1);
}

static void work(struct state *s, cudaStream_t stream)
{
    const int rows = s->fault == UNWRITTEN_ROW ? ROWS - 1 : ROWS;
    const int threads = s->fault == BAD_LAUNCH ? 2048 : s->input.columns;
    copy<<<rows, threads, 0, stream>>>(s->output, s->input);
    if (s->fault == BAD_LAUNCH)
        CHECK(cudaGetLastError());
    if (s->fault == LAST_BIT)
        flip_last_bit<<<1, 1, 0, stream>>>(s->output, 5);
    if (s->fault == STRAY_WRITE)
        flip_last_bit<<<1, 1, 0, stream>>>(s->cache, s->stray_row);
}

static void nothing(struct state *, cudaStream_t)
{
}

void step(struct state *s, struct trial *trial)
{
    if (s->fault == SKIP)
        stop(EXIT_SKIPPED, "asked to");
    if (s->fault == CHANGED_INPUT)
        s->input.host[total_size(s->input) - 1] ^= 1;
    if (s->fault == REFILLED_INPUT) {
        fill_rows(trial, s->input);
        CHECK(cudaDeviceSynchronize());
    }
    if (s->fault == UNCHECKED_CALL)
        cudaSetDevice(9999);
    if (s->fault == NO_GRAPH || s->fault == EMPTY_GRAPH)
        work(s, trial->stream);
    if (s->fault != NO_GRAPH)
        graph_run(trial, s->fault == GRAPH_PER_TRIAL ? 32 * trial->number : 0,
                  s->fault == EMPTY_GRAPH ? nothing : work, s);
}
