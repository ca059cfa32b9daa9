#include "one_by_one.h"

#include "audit/collect/recorder.h"
#include "audit/reorder/chain.h"

#include <stdlib.h>

/* Returns how many orders the graph's own nodes need, or 0 if it has left them as they were. */
static uint32_t reorder_nodes(cudaGraph_t graph)
{
    const size_t count = graph->nodes.count;
    uint32_t *chain = model_resize(NULL, count * sizeof *chain);
    bool *branched = model_resize(NULL, count * sizeof *branched);
    struct chain_edge *edges = NULL;
    size_t edge_count = 0;

    FOR_EACH_NODE (node, graph->nodes) {
        FOR_EACH_NODE (earlier, node->before) {
            edges = model_grow(edges, edge_count, sizeof *edges);
            edges[edge_count++] =
                (struct chain_edge){(uint32_t)earlier->index, (uint32_t)node->index};
        }
    }

    const uint32_t orders =
        audit_chain((uint32_t)count, edges, edge_count, audit_settings.order, chain, branched);

    for (size_t i = 0; orders > 0 && i < count; i++)
        graph->order.at[i] = graph->nodes.at[chain[i]];
    free(edges);
    free(branched);
    free(chain);
    return orders;
}

/* The same with its children. Each runs whole, in its node's place. */
static uint32_t reorder(cudaGraph_t graph)
{
    uint32_t orders = graph->nodes.count > 0 ? reorder_nodes(graph) : 1;

    FOR_EACH_NODE (node, graph->nodes) {
        const uint32_t inner = node->work.kind == WORK_CHILD ? reorder(node->work.child) : 1;

        if (orders > 0 && (inner == 0 || inner > orders))
            orders = inner;
    }
    return orders;
}

void collector_chain(cudaGraphExec_t exec, uint32_t number, uint32_t nodes)
{
    if (audit_settings.hold)
        return;

    const uint32_t orders = reorder(exec->graph);

    exec->one_by_one = orders > 0;
    if (orders > 0)
        audit_line("chained %u %u %u", number, nodes, orders);
    else
        audit_line("unchained %u it is too large: the limit is %d nodes", number,
                   MAX_CHAINED_NODES);
}
