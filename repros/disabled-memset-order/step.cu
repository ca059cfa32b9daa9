/*
 * Disabled node: the graph has a memset that this run does not need, between two kernels.
 *
 * Symptom: with the memset node disabled, the second kernel no longer waits for the first.
 * Rule:    by cudaGraphNodeSetEnabled's documentation a disabled node acts as an empty node, and an
 *          empty node keeps the order.
 * Note:    a fault of the driver, so the fixed variant is a way round it. It was seen on one driver
 *          only, 580.178.04.
 * Warning: on that driver such a graph can also end its process with an unspecified launch failure,
 *          so it runs only with WRONGROWS_MAY_FAULT=1.
 */
#include "step.h"

static __global__ void attend(uint32_t *hidden, const uint32_t *cache, int length)
{
    const int request = blockIdx.x, column = threadIdx.x;
    uint32_t sum = 0;
    for (int token = 0; token < length; token++)
        sum += cache[(request * length + token) * COLUMNS + column];
    hidden[request * COLUMNS + column] = sum;
}

static __global__ void project(uint32_t *output, const uint32_t *hidden)
{
    const int i = blockIdx.x * COLUMNS + threadIdx.x;
    output[i] = hidden[i] * OUTPUT_WEIGHT;
}

static void layer(struct state *s, cudaStream_t stream)
{
    attend<<<ROWS, COLUMNS, 0, stream>>>(s->hidden.words, s->cache.words, s->length);
    CHECK(cudaMemsetAsync(s->statistics.words, 0, sizeof(uint32_t) * ROWS * COLUMNS, stream));
    project<<<ROWS, COLUMNS, 0, stream>>>(s->output.words, s->hidden.words);
}

void step(struct state *s, struct trial *trial)
{
    /* BUG: with the memset disabled, the driver forgets that project() comes after attend(). */
    if (will_capture(trial, 0)) {
        cudaGraph_t graph = graph_capture(trial, layer, s);
        cudaGraphNode_t nodes[3];
        size_t count = 3;
        CHECK(cudaGraphInstantiate(&trial->graphs[0], graph));
        CHECK(cudaGraphGetNodes(graph, nodes, &count));
        for (size_t i = 0; i < count; i++) {
            cudaGraphNodeType type;
            CHECK(cudaGraphNodeGetType(nodes[i], &type));
            if (type == cudaGraphNodeTypeMemset)
                CHECK(cudaGraphNodeSetEnabled(trial->graphs[0], nodes[i], 0));
        }
        CHECK(cudaGraphDestroy(graph));
    }
    graph_run(trial, 0, layer, s);
}
