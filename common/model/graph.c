/* Makes, clones and destroys graphs and their nodes. */
#include "graph.h"

#include "block.h"
#include "observe.h"

#include <stdlib.h>
#include <string.h>

void model_push(struct nodes *nodes, cudaGraphNode_t node)
{
    nodes->at = model_grow(nodes->at, nodes->count, sizeof(cudaGraphNode_t));
    nodes->at[nodes->count++] = node;
}

bool model_among(struct nodes nodes, cudaGraphNode_t node)
{
    FOR_EACH_NODE (other, nodes)
        if (other == node)
            return true;
    return false;
}

/* Removes a node that is there, and keeps the order of the rest. */
static void model_remove(struct nodes *nodes, cudaGraphNode_t node)
{
    size_t place = --nodes->count;

    while (nodes->at[place] != node)
        place--;
    memmove(nodes->at + place, nodes->at + place + 1,
            (nodes->count - place) * sizeof(cudaGraphNode_t));
}

bool model_nodes_in(cudaGraph_t graph, const cudaGraphNode_t *nodes, size_t count)
{
    const uint64_t seen = model_serial();

    for (size_t i = 0; i < count; i++) {
        if (!nodes || !model_exists(nodes[i], OBJECT_NODE) || nodes[i]->graph != graph ||
            nodes[i]->mark == seen)
            return false;
        nodes[i]->mark = seen;
    }
    return true;
}

cudaGraph_t model_graph_new(void)
{
    return model_new(OBJECT_GRAPH, sizeof(struct CUgraph_st));
}

static void drop_work(struct work *work)
{
    if (work->kind == WORK_CHILD)
        model_graph_free(work->child);
    if (work->kind == WORK_ALLOC || work->kind == WORK_FREE)
        model_hold(work, -1);
    model_work_free(work);
}

void model_set_work(cudaGraphNode_t node, const struct work *work)
{
    struct work old = node->work;

    node->work = model_work_keep(work);
    if (work->kind == WORK_CHILD) {
        node->work.child = model_graph_clone(work->child);
        node->work.child->owned = true;
    }
    if (work->kind == WORK_ALLOC || work->kind == WORK_FREE) {
        node->graph->has_memory = true;
        model_hold(work, 1);
    }
    /* A program may go on using what cudaGraphKernelNodeGetParams gave it, with the same kernel. */
    if (node->arguments && old.kernel == work->kernel) {
        const void *fresh = node->work.from;

        node->work.from = memcpy((void *)old.from, fresh, old.size);
        old.from = fresh;
    } else {
        free(node->arguments);
        node->arguments = NULL;
    }
    drop_work(&old);
    MODEL_TELL(node_set, (node));
}

void model_add_edge(cudaGraphNode_t from, cudaGraphNode_t to)
{
    model_push(&from->after, to);
    model_push(&to->before, from);
}

void model_remove_edge(cudaGraphNode_t from, cudaGraphNode_t to)
{
    model_remove(&from->after, to);
    model_remove(&to->before, from);
    if (model_among(to->producers, from))
        model_remove(&to->producers, from);
}

cudaGraphNode_t model_graph_add(cudaGraph_t graph, const struct work *work,
                                const cudaGraphNode_t *after, size_t count)
{
    cudaGraphNode_t node = model_new(OBJECT_NODE, sizeof *node);

    node->graph = graph;
    node->index = graph->nodes.count;
    model_push(&graph->nodes, node);
    model_set_work(node, work);
    for (size_t i = 0; i < count; i++)
        model_add_edge(after[i], node);
    return node;
}

cudaGraph_t model_graph_clone(cudaGraph_t graph)
{
    cudaGraph_t clone = model_graph_new();

    clone->original = graph->object.serial;
    FOR_EACH_NODE (node, graph->nodes) {
        node->twin = model_graph_add(clone, &node->work, NULL, 0);
        node->twin->original = node->object.serial;
    }
    FOR_EACH_NODE (node, graph->nodes) {
        FOR_EACH_NODE (earlier, node->before)
            model_add_edge(earlier->twin, node->twin);
        FOR_EACH_NODE (producer, node->producers)
            model_push(&node->twin->producers, producer->twin);
    }
    return clone;
}

cudaGraphNode_t model_find_clone(cudaGraph_t clone, cudaGraphNode_t node)
{
    if (!model_exists(node, OBJECT_NODE))
        return NULL;
    /* It is in the same place, unless nodes have been destroyed since. */
    for (size_t i = 0; i < clone->nodes.count; i++) {
        cudaGraphNode_t other = clone->nodes.at[(node->index + i) % clone->nodes.count];

        if (other->original == node->object.serial)
            return other;
    }
    return NULL;
}

static void free_node(cudaGraphNode_t node)
{
    drop_work(&node->work);
    free(node->before.at);
    free(node->after.at);
    free(node->producers.at);
    free(node->arguments);
    model_delete(node);
}

void model_graph_free(cudaGraph_t graph)
{
    FOR_EACH_NODE (node, graph->nodes)
        free_node(node);
    free(graph->nodes.at);
    free(graph->order.at);
    model_delete(graph);
}

cudaError_t cudaGraphCreate(cudaGraph_t *graph, unsigned flags)
{
    if (!graph || flags)
        return model_result(cudaErrorInvalidValue);
    *graph = model_graph_new();
    return model_result(cudaSuccess);
}

cudaError_t cudaGraphClone(cudaGraph_t *clone, cudaGraph_t graph)
{
    if (!clone || !model_exists(graph, OBJECT_GRAPH))
        return model_result(cudaErrorInvalidValue);
    if (graph->has_memory)
        return model_result(cudaErrorNotSupported);
    *clone = model_graph_clone(graph);
    return model_result(cudaSuccess);
}

cudaError_t cudaGraphNodeFindInClone(cudaGraphNode_t *found, cudaGraphNode_t node,
                                     cudaGraph_t clone)
{
    if (!found || !model_exists(clone, OBJECT_GRAPH) || !(node = model_find_clone(clone, node)))
        return model_result(cudaErrorInvalidValue);
    *found = node;
    return model_result(cudaSuccess);
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph)
{
    if (!model_exists(graph, OBJECT_GRAPH) || graph->owned || graph->origin)
        return model_result(cudaErrorInvalidValue);
    model_graph_free(graph);
    return model_result(cudaSuccess);
}

cudaError_t cudaGraphDestroyNode(cudaGraphNode_t node)
{
    if (!model_exists(node, OBJECT_NODE) || node->graph->origin)
        return model_result(cudaErrorInvalidValue);
    if (node->graph->has_memory)
        return model_result(cudaErrorNotSupported);

    struct nodes *nodes = &node->graph->nodes;

    while (node->before.count > 0)
        model_remove_edge(node->before.at[node->before.count - 1], node);
    while (node->after.count > 0)
        model_remove_edge(node, node->after.at[node->after.count - 1]);
    model_remove(nodes, node);
    for (size_t i = node->index; i < nodes->count; i++)
        nodes->at[i]->index = i;
    free_node(node);
    return model_result(cudaSuccess);
}
