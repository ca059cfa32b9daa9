/*
 * Executable graphs. A launch issues the nodes' work again, with their arguments and addresses, and
 * ordered only by their edges. None of the host code around that work runs again.
 */
#include "block.h"
#include "graph.h"
#include "observe.h"

#include <stdlib.h>

/* Puts a node in its graph's order, after all that it depends on. False if there is a cycle. */
static bool place(cudaGraphNode_t last, uint64_t started, uint64_t placed)
{
    struct nodes pending = {0};
    bool cycle = false;

    for (model_push(&pending, last); pending.count > 0 && !cycle;) {
        cudaGraphNode_t node = pending.at[pending.count - 1];

        if (node->mark == started)
            model_push(&node->graph->order, node);
        if (node->mark == started || node->mark == placed) {
            node->mark = placed;
            pending.count--;
            continue;
        }
        node->mark = started;
        FOR_EACH_NODE (earlier, node->before) {
            cycle |= earlier->mark == started;
            model_push(&pending, earlier);
        }
    }
    free(pending.at);
    return !cycle;
}

/* Keeps the order in which the nodes were added, where the edges allow it. */
static bool sort(cudaGraph_t graph)
{
    const uint64_t started = model_serial(), placed = model_serial();

    FOR_EACH_NODE (node, graph->nodes)
        if (!place(node, started, placed) ||
            (node->work.kind == WORK_CHILD && !sort(node->work.child)))
            return false;
    return true;
}

static cudaError_t instantiate(cudaGraphExec_t *exec, cudaGraph_t graph, unsigned long long flags)
{
    const unsigned long long known =
        cudaGraphInstantiateFlagAutoFreeOnLaunch | cudaGraphInstantiateFlagUseNodePriority;
    const cudaError_t error = model_forbidden_during(CAPTURES_STRICT);

    if (error)
        return error;
    if (!exec || (flags & ~known) || !model_exists(graph, OBJECT_GRAPH))
        return cudaErrorInvalidValue;
    /* Two of them would allocate the same addresses. */
    if (graph->has_memory && model_exists(graph->latest_exec, OBJECT_EXEC) &&
        graph->latest_exec->graph->original == graph->object.serial)
        return cudaErrorNotSupported;

    cudaGraph_t clone = model_graph_clone(graph);

    if (!sort(clone)) {
        model_graph_free(clone);
        return cudaErrorInvalidValue;
    }
    *exec = graph->latest_exec = model_new(OBJECT_EXEC, sizeof **exec);
    (*exec)->graph = clone;
    (*exec)->auto_free = flags & cudaGraphInstantiateFlagAutoFreeOnLaunch;
    MODEL_TELL(instantiated, (*exec));
    return cudaSuccess;
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t *exec, cudaGraph_t graph,
                                          unsigned long long flags)
{
    return model_result(instantiate(exec, graph, flags));
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t *exec, cudaGraph_t graph, unsigned long long flags)
{
    return cudaGraphInstantiateWithFlags(exec, graph, flags);
}

/* Does not wait: launches that are in the queue still run. */
cudaError_t cudaGraphExecDestroy(cudaGraphExec_t exec)
{
    const cudaError_t error = model_exists(exec, OBJECT_EXEC)
                                  ? model_forbidden_during(CAPTURES_STRICT)
                                  : cudaErrorInvalidValue;

    if (!error) {
        model_graph_free(exec->graph);
        model_delete(exec);
    }
    return model_result(error);
}

static ticket issue_graph(cudaGraph_t graph, ticket start);

static ticket issue_node(cudaGraphNode_t node, ticket after, ticket producer)
{
    const struct work *work = &node->work;
    const bool has_event = work->event && model_exists(work->event, OBJECT_EVENT);

    if (node->disabled || work->kind == WORK_JOIN || (work->event && !has_event))
        return after;
    if (work->kind == WORK_CHILD)
        return issue_graph(work->child, after);
    if (work->kind == WORK_WAIT)
        return model_join(after, model_event_work(work->event));
    if (work->kind == WORK_RECORD) {
        model_record(work->event, after);
        return after;
    }

    const ticket issued = model_enqueue(work, after, producer);

    if (work->kind == WORK_ALLOC || work->kind == WORK_FREE)
        model_launched(work, issued);
    return issued;
}

/* The queue lets a kernel overtake one producer, so it is the newest. NULL if there is none. */
static cudaGraphNode_t overlapped_by(cudaGraphNode_t node)
{
    cudaGraphNode_t newest = NULL;

    FOR_EACH_NODE (producer, node->producers)
        if (!producer->disabled && (!newest || producer->index > newest->index))
            newest = producer;
    return node->disabled ? NULL : newest;
}

static ticket issue_graph(cudaGraph_t graph, ticket start)
{
    ticket end = graph->order.count > 0 ? 0 : start;

    FOR_EACH_NODE (node, graph->order) {
        cudaGraphNode_t overlapped = overlapped_by(node);
        ticket after = node->before.count > 0 ? 0 : start, producer = 0;

        FOR_EACH_NODE (earlier, node->before) {
            if (earlier == overlapped)
                producer = earlier->issued;
            else
                after = model_join(after, earlier->issued);
        }
        node->issued = issue_node(node, after, producer);
        if (node->after.count == 0)
            end = model_join(end, node->issued);
    }
    return end;
}

/* All are in the queue by now, so a kernel that spins on another branch still lets it run. */
static void run_one_by_one(cudaGraph_t graph)
{
    ticket previous = 0;

    FOR_EACH_NODE (node, graph->order) {
        cudaGraphNode_t producer = overlapped_by(node);

        if (model_schedule == SCHEDULE_IN_ORDER || !producer || producer->issued != previous)
            model_keep_up(previous);
        if (node->work.kind == WORK_CHILD)
            run_one_by_one(node->work.child);
        previous = node->issued;
    }
    model_keep_up(previous);
}

static cudaError_t use(cudaGraphExec_t exec, cudaStream_t *stream)
{
    const cudaError_t error =
        model_exists(exec, OBJECT_EXEC) ? model_use_stream(stream) : cudaErrorInvalidValue;

    if (!error && (*stream)->capture)
        return model_invalidate((*stream)->capture, cudaErrorStreamCaptureUnsupported);
    return error;
}

/* There is nothing to upload. */
cudaError_t cudaGraphUpload(cudaGraphExec_t exec, cudaStream_t stream)
{
    return model_result(use(exec, &stream));
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t exec, cudaStream_t stream)
{
    const cudaError_t error = use(exec, &stream);

    if (error || !model_may_launch(exec))
        return model_result(error ? error : cudaErrorInvalidValue);
    MODEL_TELL(launch, (stream, exec));

    /* An executable graph never overlaps itself, whichever streams it is launched on. */
    const ticket start = model_join(model_stream_tail(stream), exec->last_launch);

    exec->last_launch = issue_graph(exec->graph, start);
    model_stream_follow(stream, exec->last_launch);
    if (exec->one_by_one || model_schedule == SCHEDULE_IN_ORDER)
        run_one_by_one(exec->graph);
    if (model_schedule == SCHEDULE_REPLAYS)
        model_keep_up(exec->last_launch);
    return model_result(cudaSuccess);
}
