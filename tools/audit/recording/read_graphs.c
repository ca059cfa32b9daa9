/* The graphs of a recording. Nothing is allocated for a node until its own line comes. */
#include "reading.h"

void read_graph(struct reading *reading)
{
    struct process *process = reading->process;
    struct growing_graph *growing = slab_take(&reading->slab, sizeof *growing);
    struct graph *graph = &growing->graph;
    graph->number = take_number(&reading->fields, "the graph", 1, reading->graphs.count);
    graph->node_count = take_number(&reading->fields, "the number of nodes", 0, INT32_MAX);
    graph->capture = take_number(&reading->fields, "the capture", 0, process->captures.count - 1);
    if (reading->fields.problem)
        return;
    graph->line = reading->line;
    graph->index = process->graphs.count;
    APPEND(graph->nodes, (struct node){0});
    APPEND(process->graphs, graph);
    if (graph->number == reading->graphs.count)
        APPEND(reading->graphs, growing);
    reading->graphs.items[graph->number] = growing;
    process->graph_count = reading->graphs.count - 1;
}

static struct growing_graph *take_graph(struct reading *reading)
{
    return reading->graphs.items[take_defined(reading, "the graph", reading->graphs.count)];
}

void read_node(struct reading *reading)
{
    struct growing_graph *growing = take_graph(reading);
    if (!growing)
        return;
    struct graph *graph = &growing->graph;
    const size_t last = graph->nodes.count - (graph->nodes.count > graph->node_count);
    const uint32_t number = take_number(&reading->fields, "the node", 1, last);
    const struct version version = {reading->process->submissions.count, take_task(reading)};
    if (reading->fields.problem)
        return;
    if (number == graph->nodes.count)
        APPEND(graph->nodes, (struct node){.range = reading->labels.range});
    APPEND(reading->process->node_settings,
           ((struct node_setting){reading->line, graph->index, number, version.task}));
    struct node *node = &graph->nodes.items[number];
    const struct task *old =
        node->versions.count ? node->versions.items[node->versions.count - 1].task : NULL;
    if (old == version.task)
        return;
    growing->kernels += (version.task->kind == TASK_KERNEL) - (old && old->kind == TASK_KERNEL);
    growing->revision++;
    APPEND(node->versions, version);
}

void read_edge(struct reading *reading)
{
    struct growing_graph *growing = take_graph(reading);
    if (!growing)
        return;
    struct graph *graph = &growing->graph;
    struct edge edge;
    edge.from = take_defined(reading, "the edge's first node", graph->nodes.count);
    edge.to = take_defined(reading, "the edge's second node", graph->nodes.count);
    edge.programmatic = TAKE_CHOICE(&reading->fields, "the dependency", "full", "programmatic");
    if (graph->sorted)
        refuse(&reading->fields, "graph %u gets an edge after it was launched", graph->number);
    if (!reading->fields.problem)
        APPEND(graph->nodes.items[edge.to].edges, edge);
}

/* A topological sort, depth first, which keeps the nodes' own order where it is legal. */
static const uint32_t *sorted_nodes(const struct graph *graph)
{
    enum { NEW, OPEN, PLACED };
    struct visit {
        uint32_t state, edge, caller;
    } *visits = allocate(graph->nodes.count, sizeof *visits);
    uint32_t *sorted = allocate(graph->nodes.count, sizeof *sorted), count = 0;
    for (uint32_t first = 1; first <= graph->node_count; first++) {
        for (uint32_t at = visits[first].state == NEW ? first : 0; at;) {
            const struct node *node = &graph->nodes.items[at];
            struct visit *visit = &visits[at];
            visit->state = visit->edge < node->edges.count ? OPEN : PLACED;
            if (visit->state == PLACED) {
                sorted[count++] = at;
                at = visit->caller;
                continue;
            }
            const uint32_t from = node->edges.items[visit->edge++].from;
            if (visits[from].state == OPEN)
                return NULL;
            if (visits[from].state == NEW) {
                visits[from].caller = at;
                at = from;
            }
        }
    }
    return sorted;
}

struct growing_graph *take_launched_graph(struct reading *reading)
{
    struct growing_graph *growing = take_graph(reading);
    if (!growing || growing->graph.sorted)
        return growing;
    struct graph *graph = &growing->graph;
    if (graph->nodes.count <= graph->node_count) {
        refuse(&reading->fields, "graph %u is launched with %zu of its %u nodes", graph->number,
               graph->nodes.count - 1, graph->node_count);
        return NULL;
    }
    graph->sorted = sorted_nodes(graph);
    if (!graph->sorted)
        refuse(&reading->fields, "the edges of graph %u form a cycle", graph->number);
    return graph->sorted ? growing : NULL;
}
