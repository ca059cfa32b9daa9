/* Records captures, executable graphs and their launches. */
#include "observer.h"

#include "audit/collect/containers.h"
#include "audit/collect/guards.h"
#include "audit/collect/locations.h"
#include "audit/collect/tracing.h"
#include "audit/collect/transfers.h"
#include "audit/reorder/model/one_by_one.h"

/* By the serial of a captured graph or of an executable one. */
static struct hash_table numbers, launches;
static uint32_t open_captures;

void collector_capture(cudaGraph_t graph, bool begins)
{
    static uint32_t count;

    if (begins) {
        open_captures++;
        audit_put(&numbers, graph->object.serial, ++count);
        audit_line("capture %u %d", count, THREAD);
    } else {
        open_captures--;
        audit_line("captured %u", (uint32_t)audit_table_get(&numbers, graph->object.serial));
    }
}

bool collector_capturing(void)
{
    return open_captures > 0;
}

/* A child's nodes lie between two empty ones, so it takes two numbers more than they do. */
static uint32_t numbers_for(cudaGraph_t graph)
{
    uint32_t count = 0;

    FOR_EACH_NODE (node, graph->nodes)
        count += node->work.kind == WORK_CHILD ? 2 + numbers_for(node->work.child) : 1;
    return count;
}

/* A child node keeps the number of its second empty node where others keep their launch's. */
static uint32_t last_number(cudaGraphNode_t node)
{
    return node->work.kind == WORK_CHILD ? node->work.notes.operation : node->work.notes.node;
}

/* Writes each node that is new, or has been changed. Returns the last number that it used. */
static uint32_t write_nodes(uint32_t number, cudaGraph_t graph, uint32_t last)
{
    FOR_EACH_NODE (node, graph->nodes) {
        struct notes *notes = &node->work.notes;
        const bool changed = !notes->node || node->disabled != !!(notes->flags & NOTE_DISABLED);

        notes->node = ++last;
        notes->flags = node->disabled ? NOTE_DISABLED : 0;

        const struct task task = changed ? collector_task(&node->work) : (struct task){0};

        if (changed)
            audit_node(number, last, &task);
        if (node->work.kind != WORK_CHILD)
            continue;
        notes->operation = last = write_nodes(number, node->work.child, last) + 1;
        if (changed)
            audit_node(number, last, &task);
    }
    return last;
}

static void write_edge(uint32_t number, uint32_t from, uint32_t to, bool programmatic)
{
    audit_line("edge %u %u %u %s", number, from, to, programmatic ? "programmatic" : "full");
}

/* `parent` is the child node that holds the graph, or NULL. */
static void write_edges(uint32_t number, cudaGraph_t graph, cudaGraphNode_t parent)
{
    if (parent && graph->nodes.count == 0)
        write_edge(number, parent->work.notes.node, last_number(parent), false);
    FOR_EACH_NODE (node, graph->nodes) {
        FOR_EACH_NODE (earlier, node->before)
            write_edge(number, last_number(earlier), node->work.notes.node,
                       model_among(node->producers, earlier));
        if (parent && node->before.count == 0)
            write_edge(number, parent->work.notes.node, node->work.notes.node, false);
        if (parent && node->after.count == 0)
            write_edge(number, last_number(node), last_number(parent), false);
        if (node->work.kind == WORK_CHILD)
            write_edges(number, node->work.child, node);
    }
}

void collector_instantiated(cudaGraphExec_t exec)
{
    static uint32_t count;

    audit_put(&numbers, exec->object.serial, ++count);
    if (audit_settings.order) {
        collector_chain(exec, count, numbers_for(exec->graph));
        return;
    }
    audit_line("graph %u %u %u", count, numbers_for(exec->graph),
               (uint32_t)audit_table_get(&numbers, exec->graph->original));
    write_nodes(count, exec->graph, 0);
    write_edges(count, exec->graph, NULL);
}

/* The queue takes a copy of each node's work, and so of these notes. */
static void note_launch(cudaGraph_t graph, uint32_t operation, uint32_t stream, bool traced)
{
    FOR_EACH_NODE (node, graph->nodes) {
        struct work *work = &node->work;

        if (work->kind == WORK_CHILD) {
            note_launch(work->child, operation, stream, traced);
            continue;
        }
        work->notes.operation = operation;
        work->notes.flags |=
            (traced ? NOTE_TRACED : 0) | (node->producers.count > 0 ? NOTE_DEPENDENT : 0);
        if (work->kind == WORK_HOST && collector_task(work).kind == TASK_HOST)
            collector_host_function(stream);
        if (work->kind == WORK_COPY) {
            const struct task task = collector_task(work);

            if (traced || audit_settings.values)
                audit_copy_issued(operation, work->notes.node, stream, &task);
            collector_guard(operation, work->notes.node, stream, &task);
        }
    }
}

static void find_signals(cudaGraph_t graph, uint32_t operation, uint32_t stream)
{
    FOR_EACH_NODE (node, graph->nodes) {
        if (node->work.kind == WORK_CHILD) {
            find_signals(node->work.child, operation, stream);
        } else if (audit_has_guards()) {
            const struct task task = collector_task(&node->work);

            audit_lift_if_signal(operation, node->work.notes.node, stream, &task);
        }
    }
}

void collector_launch(cudaStream_t stream, cudaGraphExec_t exec)
{
    const uint32_t number = (uint32_t)audit_table_get(&numbers, exec->object.serial);
    const uint64_t earlier = audit_table_get(&launches, exec->object.serial);

    audit_record_host_accesses();
    audit_put(&launches, exec->object.serial, earlier + 1);
    write_nodes(number, exec->graph, 0);

    const bool traced = audit_trace_graph(number, earlier, collector_stream(stream));
    const uint32_t operation =
        audit_launch(collector_stream(stream), THREAD, audit_caller(), number, traced);

    note_launch(exec->graph, operation, collector_stream(stream), traced);
    find_signals(exec->graph, operation, collector_stream(stream));
}
