/*
 * A timeline of a graph: the finding's nodes, their neighbours, and the nodes at which their
 * branches part and meet. A graph does not say which stream captured a node, so the lanes are
 * chains of nodes: a node continues a lane whose last node it follows, or else starts a new one.
 */
#include "audit/order/order.h"
#include "audit/recording/names.h"
#include "timeline.h"

enum { WHOLE_GRAPH = 16, NEIGHBOURS_EACH_SIDE = 2 };

struct subgraph {
    const struct process *process;
    uint32_t launch;
    const struct graph *graph;
    bool *is_chosen; /* for each node */
    struct timeline timeline;
};

static struct subgraph begin(const struct process *process, uint32_t launch)
{
    const struct graph *graph = process->submissions.items[launch]->graph;
    return (struct subgraph){.process = process,
                             .launch = launch,
                             .graph = graph,
                             .is_chosen = allocate(graph->node_count + 1, sizeof(bool))};
}

static const struct edge *edge_between(const struct graph *graph, uint32_t from, uint32_t to)
{
    const struct node *node = &graph->nodes.items[to];
    for (size_t i = 0; i < node->edges.count; i++)
        if (node->edges.items[i].from == from)
            return &node->edges.items[i];
    return NULL;
}

static bool is_complete_before(const struct subgraph *part, uint32_t a, uint32_t b)
{
    return ordered_before(part->process, (struct operation){part->launch, a},
                          (struct operation){part->launch, b});
}

/* A row that is no node has node 0. */
static bool precedes(const struct subgraph *part, uint32_t a, uint32_t b)
{
    return a && b && (is_complete_before(part, a, b) || edge_between(part->graph, a, b));
}

static void choose_neighbours(struct subgraph *part, uint32_t middle)
{
    const struct graph *graph = part->graph;
    for (uint32_t node = 1, before = 0, after = 0; node <= graph->node_count; node++)
        if (node == middle || graph->node_count <= WHOLE_GRAPH ||
            (edge_between(graph, node, middle) && before++ < NEIGHBOURS_EACH_SIDE) ||
            (edge_between(graph, middle, node) && after++ < NEIGHBOURS_EACH_SIDE))
            part->is_chosen[node] = true;
}

static void choose_fork_and_join(struct subgraph *part, uint32_t a, uint32_t b)
{
    uint32_t fork = 0, join = 0;
    for (uint32_t i = 0; i < part->graph->node_count && !join; i++) {
        const uint32_t node = part->graph->sorted[i];
        if (precedes(part, node, a) && precedes(part, node, b))
            fork = node;
        if (precedes(part, a, node) && precedes(part, b, node))
            join = node;
    }
    part->is_chosen[fork] = part->is_chosen[join] = true; /* no node is 0 */
}

/* A capture numbers its nodes in the order of the host's calls. A graph built by hand need not. */
static bool has_edges_only_forward(const struct graph *graph)
{
    for (uint32_t node = 1; node <= graph->node_count; node++)
        for (size_t i = 0; i < graph->nodes.items[node].edges.count; i++)
            if (graph->nodes.items[node].edges.items[i].from > node)
                return false;
    return true;
}

static uint32_t node_in(const struct subgraph *part, size_t row)
{
    return part->timeline.moments.items[row].operation.node;
}

static size_t lane_for(struct subgraph *part, uint32_t node)
{
    struct timeline *timeline = &part->timeline;
    for (size_t lane = HOST_LANE + 1; lane < timeline->lanes.count; lane++) {
        size_t last = timeline->moments.count - 1;
        while (timeline->moments.items[last].lane != lane)
            last--;
        if (precedes(part, node_in(part, last), node))
            return lane;
    }
    APPEND(timeline->lanes,
           text_of("graph %u, branch %zu", part->graph->number, timeline->lanes.count));
    return timeline->lanes.count - 1;
}

static void add_node(struct subgraph *part, uint32_t node, const struct finding *finding)
{
    const struct operation operation = {part->launch, node};
    const struct participant participant = participant_of(part->process, operation, ROLE_RUNS);
    struct moment moment = {.kind = MOMENT_WORK,
                            .lane = lane_for(part, node),
                            .operation = operation,
                            .location = participant.location};
    const char *position = text_of("node %u", node);
    for (size_t i = 0; finding && i < finding->participant_count && !moment.is_named; i++)
        if (finding->participants[i].operation.node == node) {
            moment.is_named = true;
            position = joined(position, ": ", role_word(finding->participants[i].role));
        }
    APPEND(moment.texts, short_name(participant.name));
    APPEND(moment.texts, position);
    APPEND(part->timeline.moments, moment);
}

/*
 * When the later of two racing nodes reuses the earlier one's tensor, the release came between
 * their captures. The recording does not place it among the other nodes, so it goes right above the
 * later.
 */
static void add_release_before(struct subgraph *part, uint32_t node, const struct finding *finding)
{
    if (finding->kind != FINDING_UNORDERED || !finding->tensors[1] ||
        node != finding->participants[1].operation.node ||
        finding->tensors[0]->released.operation.op)
        return;
    struct moment moment = {.kind = MOMENT_REMARK,
                            .location =
                                part->process->texts.items[finding->tensors[0]->released.location]};
    APPEND(moment.texts, "frees the bytes for reuse");
    APPEND(part->timeline.moments, moment);
}

/* Adds the order between two rows, unless it goes through a third. */
static void add_arrow(struct subgraph *part, size_t from, size_t to)
{
    const uint32_t a = node_in(part, from), b = node_in(part, to);
    if (!precedes(part, a, b))
        return;
    for (size_t i = from + 1; i < to; i++)
        if (precedes(part, a, node_in(part, i)) && precedes(part, node_in(part, i), b))
            return;
    const struct edge *edge = edge_between(part->graph, a, b);
    const enum arrow_kind kind = !edge                ? ARROW_INDIRECT
                                 : edge->programmatic ? ARROW_PROGRAMMATIC
                                                      : ARROW_DIRECT;
    APPEND(part->timeline.arrows, ((struct arrow){from, to, kind}));
}

static struct timeline finish(struct subgraph *part, const struct finding *finding)
{
    const struct graph *graph = part->graph;
    APPEND(part->timeline.lanes, graph->capture ? "the host, while it captured" : "the host");
    const bool is_in_order = has_edges_only_forward(graph);
    for (uint32_t i = 0; i < graph->node_count; i++) {
        const uint32_t node = is_in_order ? i + 1 : graph->sorted[i];
        if (finding)
            add_release_before(part, node, finding);
        if (part->is_chosen[node])
            add_node(part, node, finding);
    }
    for (size_t to = 0; to < part->timeline.moments.count; to++)
        for (size_t from = 0; from < to; from++)
            add_arrow(part, from, to);
    return part->timeline;
}

struct timeline timeline_of_nodes(const struct finding *finding)
{
    const struct operation first = finding->participants[0].operation,
                           last = finding->participants[finding->participant_count - 1].operation;
    struct subgraph part = begin(finding->process, first.op);
    for (size_t i = 0; i < finding->participant_count; i++)
        choose_neighbours(&part, finding->participants[i].operation.node);
    if (first.node != last.node)
        choose_fork_and_join(&part, first.node, last.node);
    return finish(&part, finding);
}

struct timeline timeline_of_first_nodes(const struct process *process, uint32_t launch)
{
    struct subgraph part = begin(process, launch);
    for (uint32_t i = 0; i < part.graph->node_count && i < MAX_TIMELINE_NODES; i++)
        part.is_chosen[part.graph->sorted[i]] = true;
    return finish(&part, NULL);
}
