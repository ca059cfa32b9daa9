/*
 * The report as a Graphviz picture. Each finding has a panel with its operations, their neighbours,
 * and the nodes at which their branches part and meet. Any other path is one dotted edge.
 */
#include "audit/order/order.h"
#include "audit/recording/names.h"
#include "report.h"

#include <string.h>

enum { MAX_PANELS = 4, WHOLE_GRAPH = 16, MAX_BOXES = 24, LABEL_WIDTH = 44, LABEL_LINES = 3 };

struct panel {
    FILE *out;
    size_t number;
    const struct process *process;
    const struct finding *finding; /* NULL for a picture of a graph alone */
    struct operation operations[2 * MAX_BOXES];
    size_t count;
};

/* As lines of a DOT string, cut short if it is very long. */
static const char *label(const char *text, size_t width)
{
    const struct strings lines = wrap(printable(text), width);
    struct capture capture;
    FILE *out = capture_begin(&capture);
    for (size_t i = 0; i < lines.count && i < LABEL_LINES; i++) {
        for (const char *at = lines.items[i]; *at; at++)
            if (*at == '&') /* Graphviz reads entities even here */
                fputs("&amp;", out);
            else
                fprintf(out, "%s%c", *at == '"' || *at == '\\' ? "\\" : "", *at);
        fputs(i + 1 == LABEL_LINES && lines.count > LABEL_LINES ? "...\\n" : "\\n", out);
    }
    return capture_end(&capture);
}

static size_t box_of(const struct panel *panel, struct operation operation)
{
    size_t i = 0;
    while (i < panel->count && !same_operation(panel->operations[i], operation))
        i++;
    return i;
}

static void include(struct panel *panel, struct operation operation)
{
    if (box_of(panel, operation) == panel->count && panel->count < LENGTH(panel->operations))
        panel->operations[panel->count++] = operation;
}

static const struct graph *graph_of(const struct panel *panel, struct operation operation)
{
    return operation.node ? panel->process->submissions.items[operation.op]->graph : NULL;
}

static const struct edge *edge_between(const struct graph *graph, uint32_t from, uint32_t to)
{
    const struct node *node = &graph->nodes.items[to];
    for (size_t i = 0; i < node->edges.count; i++)
        if (node->edges.items[i].from == from)
            return &node->edges.items[i];
    return NULL;
}

static bool precedes(const struct panel *panel, struct operation a, struct operation b)
{
    if (!a.op || !b.op)
        return false;
    return ordered_before(panel->process, a, b) ||
           (a.op == b.op && a.node && b.node && edge_between(graph_of(panel, a), a.node, b.node));
}

/* The nearest operation on each side in a direct operation's stream. */
static void include_stream_neighbours(struct panel *panel, struct operation operation)
{
    struct submission *const *submissions = panel->process->submissions.items;
    for (int direction = -1; direction <= 1; direction += 2)
        for (uint32_t op = operation.op + direction;
             op > 0 && op < panel->process->submissions.count; op += direction)
            if (submissions[op]->stream == submissions[operation.op]->stream) {
                include(panel, (struct operation){op, 0});
                break;
            }
}

static void include_neighbours(struct panel *panel, struct operation operation)
{
    enum { EACH_SIDE = 2 };
    const struct graph *graph = graph_of(panel, operation);
    if (!graph) {
        if (operation.op)
            include_stream_neighbours(panel, operation);
        return;
    }
    for (uint32_t node = 1, before = 0, after = 0; node <= graph->node_count; node++)
        if (graph->node_count <= WHOLE_GRAPH ||
            (edge_between(graph, node, operation.node) && before++ < EACH_SIDE) ||
            (edge_between(graph, operation.node, node) && after++ < EACH_SIDE))
            include(panel, (struct operation){operation.op, node});
}

static void include_fork_and_join(struct panel *panel, struct operation a, struct operation b)
{
    const struct graph *graph = graph_of(panel, a);
    struct operation fork = {0}, join = {0};
    for (uint32_t i = 0; i < graph->node_count && !join.op; i++) {
        const struct operation operation = {a.op, graph->sorted[i]};
        if (precedes(panel, operation, a) && precedes(panel, operation, b))
            fork = operation;
        if (precedes(panel, a, operation) && precedes(panel, b, operation))
            join = operation;
    }
    if (fork.op)
        include(panel, fork);
    if (join.op)
        include(panel, join);
}

static void draw_box(const struct panel *panel, size_t box)
{
    const struct operation operation = panel->operations[box];
    const struct participant *named = NULL;
    for (size_t i = 0; panel->finding && i < panel->finding->participant_count && !named; i++)
        if (same_operation(panel->finding->participants[i].operation, operation))
            named = &panel->finding->participants[i];
    fprintf(panel->out, "    n%zu_%zu [label=\"", panel->number, box);
    if (!named && !task_of(panel->process, operation)) {
        fprintf(panel->out, "launch of graph %u\"];\n",
                panel->process->submissions.items[operation.op]->graph->number);
        return;
    }
    const struct participant participant =
        named ? *named : participant_of(panel->process, operation, ROLE_RUNS);
    const char *position = participant_position(panel->process, &participant),
               *location = short_location(participant.location);
    const char *file = strlen(location) > LABEL_WIDTH ? strrchr(location, '/') : NULL;
    fprintf(
        panel->out, "%s%s%s\"%s];\n", label(short_name(participant.name), LABEL_WIDTH),
        label(named ? joined(position, ": ", role_word(participant.role)) : position, LABEL_WIDTH),
        label(file ? file + 1 : location, LABEL_WIDTH),
        named ? ", color=\"#c62828\", fillcolor=\"#ffebee\", penwidth=2" : "");
}

/* Draws the order between two boxes, unless it goes through a third. */
static void draw_order(const struct panel *panel, size_t from, size_t to)
{
    const struct operation a = panel->operations[from], b = panel->operations[to];
    if (!precedes(panel, a, b))
        return;
    for (size_t i = 0; i < panel->count; i++)
        if (precedes(panel, a, panel->operations[i]) && precedes(panel, panel->operations[i], b))
            return;
    struct submission *const *submissions = panel->process->submissions.items;
    const struct edge *edge =
        a.op == b.op && a.node && b.node ? edge_between(graph_of(panel, a), a.node, b.node) : NULL;
    const bool one_stream = a.op != b.op && submissions[a.op]->stream == submissions[b.op]->stream;
    fprintf(panel->out, "    n%zu_%zu -> n%zu_%zu%s;\n", panel->number, from, panel->number, to,
            edge && edge->programmatic ? " [label=\" programmatic\"]"
            : edge || one_stream       ? ""
                                       : " [style=dotted]");
}

static void draw_conflict(const struct panel *panel)
{
    const struct finding *finding = panel->finding;
    if (finding->participant_count == 1 && finding->kind != FINDING_BLOCKS)
        return;
    const char *text = finding->bytes ? counted((long)finding->bytes, "shared byte") : "";
    if (finding->kind == FINDING_UNORDERED)
        text = joined(text, "\\n", "no order");
    fprintf(panel->out,
            "    n%zu_0 -> n%zu_%zu [label=\" %s\", color=\"#c62828\", fontcolor=\"#c62828\", "
            "style=dashed, penwidth=2, dir=none, constraint=false];\n",
            panel->number, panel->number,
            box_of(panel, finding->participants[finding->participant_count - 1].operation), text);
}

static void draw_panel(const struct panel *panel, const char *title)
{
    fprintf(panel->out, "  subgraph cluster_%zu {\n    label=\"%s\";\n", panel->number,
            label(title, 2 * (size_t)LABEL_WIDTH));
    for (size_t box = 0; box < panel->count; box++)
        draw_box(panel, box);
    for (size_t from = 0; from < panel->count; from++)
        for (size_t to = 0; to < panel->count; to++)
            draw_order(panel, from, to);
    if (panel->finding)
        draw_conflict(panel);
    fputs("  }\n", panel->out);
}

static void draw_finding(const struct reported *reported, size_t number, FILE *out)
{
    const struct finding *finding = &reported->finding;
    struct panel panel = {
        .out = out, .number = number, .process = finding->process, .finding = finding};
    const struct operation first = finding->participants[0].operation,
                           last = finding->participants[finding->participant_count - 1].operation;
    include(&panel, first);
    include(&panel, last);
    if (first.op == last.op && first.node != last.node && first.node && last.node)
        include_fork_and_join(&panel, first, last);
    include_neighbours(&panel, first);
    include_neighbours(&panel, last);
    draw_panel(&panel, text_of("%zu. %s: %s: %s", number, level_word(finding->level),
                               kind_word(finding->kind), reported->message));
}

/* Returns false if the process launched no graph with a node. */
static bool draw_first_graph(const struct process *process, FILE *out)
{
    for (uint32_t op = 1; op < process->submissions.count; op++) {
        const struct graph *graph = process->submissions.items[op]->graph;
        if (!graph || graph->node_count == 0)
            continue;
        struct panel panel = {.out = out, .process = process};
        for (uint32_t i = 0; i < graph->node_count && i < MAX_BOXES; i++)
            include(&panel, (struct operation){op, graph->sorted[i]});
        draw_panel(&panel, text_of("Graph %u: %zu of %s", graph->number, panel.count,
                                   counted(graph->node_count, "node")));
        return true;
    }
    return false;
}

const char *report_dot(const struct report *report)
{
    struct capture capture;
    FILE *out = capture_begin(&capture);
    fputs("digraph audit {\n"
          "  graph [fontname=Helvetica, fontsize=12, color=gray70, nodesep=0.6];\n"
          "  node [fontname=Helvetica, fontsize=10, shape=box, style=\"rounded,filled\", "
          "color=gray50, fillcolor=white];\n"
          "  edge [fontname=Helvetica, fontsize=10, color=gray30];\n",
          out);
    long panels = 0;
    for (size_t i = 0; i < report->findings.count && panels < MAX_PANELS; i++)
        if (is_shown(&report->findings.items[i])) {
            draw_finding(&report->findings.items[i], report->findings.items[i].number, out);
            panels++;
        }
    bool drawn = panels > 0;
    for (size_t i = 0; !drawn && i < report->recording->processes.count; i++)
        drawn = draw_first_graph(report->recording->processes.items[i], out);
    if (!drawn)
        fputs("  \"Nothing to draw: no finding, and no launch of a graph.\";\n", out);
    if (panels < report->errors + report->possible)
        fprintf(out, "  label=\"The first %ld of %ld findings\";\n", panels,
                report->errors + report->possible);
    fputs("}\n", out);
    return capture_end(&capture);
}
