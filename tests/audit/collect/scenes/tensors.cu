/* Mistakes in the life of a buffer, each with its fix, and correct programs that look like them. */
#include "scenes.h"

enum { STEPS = 8 };

static __global__ void sum_rows(int *sums, const int *rows)
{
    atomicAdd(&sums[threadIdx.x], rows[blockIdx.x * THREADS + threadIdx.x]);
}

static __global__ void store_by_exchange(int *to)
{
    atomicExch(&to[threadIdx.x], 7);
}

static __global__ void store_by_swap(int *to)
{
    for (int seen = 0, old; (old = atomicCAS(&to[threadIdx.x], seen, 7)) != seen;)
        seen = old;
}

static __global__ void scale(int *to, const int *from, const int *weights)
{
    const int i = blockIdx.x * THREADS + threadIdx.x;
    to[i] = from[i] * weights[i];
}

static __global__ void read_through(int *to, int *const *table)
{
    const int i = blockIdx.x * THREADS + threadIdx.x;
    to[i] = (*table)[i];
}

static void upload(int *to, int step)
{
    int batch[COUNT];
    for (int i = 0; i < COUNT; i++)
        batch[i] = step + i;
    CHECK(cudaMemcpyAsync(to, batch, BYTES, cudaMemcpyHostToDevice, first));
    CHECK(cudaStreamSynchronize(first));
}

static cudaGraphExec_t graph_that_adds(int *to, const int *from)
{
    begin_capture();
    add(to, from, first);
    return instantiate(end_capture());
}

static cudaGraphExec_t graph_that_scales(int *to, const int *from, const int *weights)
{
    begin_capture();
    scale<<<BLOCKS, THREADS, 0, first>>>(to, from, weights);
    return instantiate(end_capture());
}

/* The free comes after the launches that are traced, and the address is in use again. */
static void regrown(void)
{
    int *input = new_ints(), *workspace, *other;
    CHECK(cudaMallocAsync(&workspace, BYTES, first));
    cudaGraphExec_t exec = graph_that_adds(workspace, input);
    replay(exec, STEPS);
    if (!fixed)
        CHECK(cudaFreeAsync(workspace, first));
    CHECK(cudaMallocAsync(&other, BYTES, first));
    replay(exec, 1);
}

static void used_after_free(void)
{
    int *output = new_ints(), *temporary;
    CHECK(cudaMallocAsync(&temporary, BYTES, first));
    add(temporary, output, first);
    if (!fixed)
        CHECK(cudaFreeAsync(temporary, first));
    add(output, temporary, first);
}

static void rebound(void)
{
    int *captured = new_ints(), *output = new_ints();
    cudaGraphExec_t exec = graph_that_adds(output, captured);
    for (int step = 0; step < STEPS; step++) {
        upload(fixed ? captured : new_ints(), step);
        replay(exec, 1);
    }
}

static void not_cleared(void)
{
    int *rows = new_ints(), *output = new_ints(), *sums;
    begin_capture();
    CHECK(cudaMallocAsync(&sums, THREADS * sizeof(int), first));
    if (fixed)
        CHECK(cudaMemsetAsync(sums, 0, THREADS * sizeof(int), first));
    sum_rows<<<BLOCKS, THREADS, 0, first>>>(sums, rows);
    CHECK(cudaMemcpyAsync(output, sums, THREADS * sizeof(int), cudaMemcpyDeviceToDevice, first));
    CHECK(cudaFreeAsync(sums, first));
    replay(instantiate(end_capture()), STEPS);
}

static void filled_by(void (*store)(int *to))
{
    int *fresh, values[THREADS];
    CHECK(cudaMalloc(&fresh, sizeof values));
    store<<<1, THREADS, 0, first>>>(fresh);
    CHECK(cudaMemcpyAsync(values, fresh, sizeof values, cudaMemcpyDeviceToHost, first));
    CHECK(cudaStreamSynchronize(first));
}

static void filled_by_exchange(void)
{
    filled_by(store_by_exchange);
}

static void filled_by_swap(void)
{
    filled_by(store_by_swap);
}

/* All four buffers have one size, and one helper makes and fills them. */
static void needless_upload(void)
{
    int *input = new_ints(), *weights = new_ints(), *output = new_ints(), *mask = new_ints();
    upload(weights, 0);
    cudaGraphExec_t exec = graph_that_scales(output, input, weights);
    for (int step = 0; step < STEPS; step++) {
        upload(input, step);
        upload(mask, step);
        replay(exec, 1);
    }
}

static void double_buffer(void)
{
    int *inputs[] = {new_ints(), new_ints()}, *weights = new_ints(), *output = new_ints();
    upload(weights, 0);
    cudaGraphExec_t execs[] = {graph_that_scales(output, inputs[0], weights),
                               graph_that_scales(output, inputs[1], weights)};
    for (int step = 0; step < 2 * STEPS; step++) {
        upload(inputs[(step + 1) % 2], step);
        replay(execs[step % 2], 1);
    }
}

/* The graph finds each step's new buffer through a table. */
static void pointer_table(void)
{
    int *output = new_ints(), **table = (int **)new_ints(), *batch = NULL;
    begin_capture();
    read_through<<<BLOCKS, THREADS, 0, first>>>(output, table);
    cudaGraphExec_t exec = instantiate(end_capture());
    for (int step = 0; step < STEPS; step++) {
        int *old = batch;
        batch = new_ints();
        CHECK(cudaFree(old));
        CHECK(cudaMemcpyAsync(table, &batch, sizeof batch, cudaMemcpyHostToDevice, first));
        upload(batch, step);
        replay(exec, 1);
    }
}

const struct scene tensors[] = {{"regrown", regrown},
                                {"used-after-free", used_after_free},
                                {"rebound", rebound},
                                {"not-cleared", not_cleared},
                                {"filled-by-exchange", filled_by_exchange},
                                {"filled-by-swap", filled_by_swap},
                                {"needless-upload", needless_upload},
                                {"double-buffer", double_buffer},
                                {"pointer-table", pointer_table},
                                {NULL, NULL}};
