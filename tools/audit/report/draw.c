/*
 * The report as a picture, with a timeline for each finding. Every position is worked out here, in
 * points from the top left, and Graphviz only renders them.
 *
 *   the calls' source | the host | gap | lane 1 | gap | lane 2 | gap
 *
 * A row has one box, so a line can cross any lane sideways. It goes down in a gap or an empty lane.
 */
#include "excerpt.h"
#include "timeline.h"

#include <string.h>

#define RED "\"#c62828\""

enum { MAX_PANELS = 4 };
enum { SOURCE_COLUMNS = 58, BOX_COLUMNS = 36, TITLE_COLUMNS = 90 };
enum { CODE_CHARACTER = 6, TEXT_LINE = 12, BOX_WIDTH = 216, GAP = 68, SPACE = 16, HEAD = 7 };

struct point {
    long x, y;
};

struct panel {
    FILE *out;
    size_t number;
    struct timeline timeline;
    const char **sources; /* for each row, as a DOT string */
    long *tops;           /* for each row, and then the bottom of the last */
    long source_width, host_width;
};

/* As part of a DOT string, cut short if it is long. */
static const char *escaped(const char *text, size_t columns)
{
    struct capture capture;
    FILE *out = capture_begin(&capture);
    for (const char *at = clipped(printable(text), columns); *at; at++)
        if (*at == '&') /* Graphviz reads entities even here */
            fputs("&amp;", out);
        else
            fprintf(out, "%s%c", *at == '"' || *at == '\\' ? "\\" : "", *at);
    return capture_end(&capture);
}

static long lane_width(const struct panel *panel, size_t lane)
{
    return lane == HOST_LANE ? panel->host_width : BOX_WIDTH;
}

static long lane_middle(const struct panel *panel, size_t lane)
{
    if (lane == HOST_LANE)
        return panel->source_width + panel->host_width / 2;
    return panel->source_width + panel->host_width + (long)lane * (GAP + BOX_WIDTH) - BOX_WIDTH / 2;
}

static long panel_width(const struct panel *panel)
{
    return lane_middle(panel, panel->timeline.lanes.count) - BOX_WIDTH / 2;
}

static long box_height(const struct moment *moment)
{
    return (long)moment->texts.count * TEXT_LINE + 8;
}

static struct point box_middle(const struct panel *panel, size_t row)
{
    return (struct point){lane_middle(panel, panel->timeline.moments.items[row].lane),
                          (panel->tops[row] + panel->tops[row + 1]) / 2};
}

static void put_node(const struct panel *panel, const char *name, struct point middle,
                     struct point size, const char *label, const char *style)
{
    fprintf(panel->out,
            "  p%zu_%s [label=\"%s\", pos=\"%ld,%ld\", width=%ld.%03ld, height=%ld.%03ld, %s];\n",
            panel->number, name, label, middle.x, -middle.y, size.x / 72, size.x % 72 * 1000 / 72,
            size.y / 72, size.y % 72 * 1000 / 72, style);
}

/* On one line. A file that has changed since the run is not quoted. */
static const char *statement_at(const char *location, time_t recorded)
{
    const struct excerpt excerpt = excerpt_at(location);
    const char *code = "";
    for (size_t i = 0; i < excerpt.lines.count && (!recorded || excerpt.modified <= recorded);
         i++) {
        const char *line = excerpt.lines.items[i];
        code = joined(code, i ? " " : "", line + strspn(line, " "));
    }
    return code;
}

static void find_sources(struct panel *panel, time_t recorded)
{
    const struct timeline *timeline = &panel->timeline;
    panel->sources = allocate(timeline->moments.count, sizeof *panel->sources);
    size_t widest = 0;
    for (size_t row = 0; row < timeline->moments.count; row++) {
        const struct moment *moment = &timeline->moments.items[row];
        const char *where = file_and_line(moment->location),
                   *code = statement_at(moment->location, recorded);
        if (moment->kind == MOMENT_REMARK)
            where = text_of("%s (%s)", where, moment->texts.items[0]);
        panel->sources[row] = text_of("%s\\l", escaped(where, SOURCE_COLUMNS));
        if (*code)
            panel->sources[row] =
                text_of("%s%s\\l", panel->sources[row], escaped(code, SOURCE_COLUMNS));
        widest = strlen(where) > widest ? strlen(where) : widest;
        widest = strlen(code) > widest ? strlen(code) : widest;
        if (moment->lane == HOST_LANE && moment->kind != MOMENT_REMARK)
            panel->host_width = BOX_WIDTH;
    }
    widest = widest < SOURCE_COLUMNS ? widest : SOURCE_COLUMNS;
    panel->source_width = (long)(widest + 6) * CODE_CHARACTER;
    if (!panel->host_width && panel->source_width < BOX_WIDTH)
        panel->source_width = BOX_WIDTH;
}

static void draw_background(const struct panel *panel)
{
    const struct timeline *timeline = &panel->timeline;
    const long width = panel_width(panel), top = panel->tops[0],
               bottom = panel->tops[timeline->moments.count];
    for (size_t row = 0; row < timeline->moments.count; row++) {
        const char *fill = timeline->moments.items[row].in_capture ? "#fff3d6"
                           : row % 2                               ? "#ffffff"
                                                                   : "#f4f5f7";
        put_node(
            panel, text_of("source%zu", row), (struct point){width / 2, box_middle(panel, row).y},
            (struct point){width, panel->tops[row + 1] - panel->tops[row]}, panel->sources[row],
            text_of("fontname=Courier, fillcolor=\"%s\", fontcolor=%s", fill,
                    timeline->moments.items[row].is_named ? RED : "gray20"));
    }
    for (size_t lane = 0; lane < timeline->lanes.count; lane++) {
        const bool has_boxes = lane_width(panel, lane) > 0;
        const long x = has_boxes ? lane_middle(panel, lane) : panel->source_width / 2;
        put_node(panel, text_of("lane%zu", lane), (struct point){x, top - TEXT_LINE},
                 (struct point){BOX_WIDTH, TEXT_LINE}, timeline->lanes.items[lane],
                 "fontname=\"Helvetica-Bold\", fontsize=11");
        if (has_boxes)
            put_node(panel, text_of("line%zu", lane), (struct point){x, (top + bottom) / 2},
                     (struct point){2, bottom - top}, "", "fillcolor=gray80");
    }
}

static void draw_box(const struct panel *panel, size_t row)
{
    const struct moment *moment = &panel->timeline.moments.items[row];
    const char *label = "";
    for (size_t i = 0; i < moment->texts.count; i++)
        label = text_of("%s%s\\n", label, escaped(moment->texts.items[i], BOX_COLUMNS));
    const char *style =
        moment->is_named ? "style=\"rounded,filled\", penwidth=2, fillcolor=\"#ffebee\", color=" RED
        : moment->kind == MOMENT_WORK
            ? "style=\"rounded,filled\", penwidth=1, fillcolor=\"#e8f0fe\""
        : moment->kind == MOMENT_CALL ? "style=\"rounded,filled\", penwidth=1"
                                      : "fontname=\"Helvetica-Oblique\", fontcolor=gray40";
    put_node(panel, text_of("%zu", row), box_middle(panel, row),
             (struct point){BOX_WIDTH, box_height(moment)}, label, style);
}

static bool is_empty_between(const struct panel *panel, size_t lane, struct arrow arrow)
{
    for (size_t row = arrow.from + 1; row < arrow.to; row++)
        if (panel->timeline.moments.items[row].lane == lane)
            return false;
    return true;
}

struct path {
    struct point corners[4];
    size_t count;
};

/* An arrow goes straight down where it can. A conflict keeps to the gap, to be told from order. */
static struct path path_of(const struct panel *panel, struct arrow arrow)
{
    const struct moment *from = &panel->timeline.moments.items[arrow.from],
                        *to = &panel->timeline.moments.items[arrow.to];
    const struct point a = box_middle(panel, arrow.from), b = box_middle(panel, arrow.to);
    const struct point a_bottom = {a.x, a.y + box_height(from) / 2},
                       b_top = {b.x, b.y - box_height(to) / 2};
    const long leaving = b.x >= a.x ? 1 : -1, entering = b.x > a.x ? -1 : 1;
    const long a_side = a.x + leaving * BOX_WIDTH / 2, b_side = b.x + entering * BOX_WIDTH / 2;
    const bool is_conflict = arrow.kind == ARROW_CONFLICT;
    if (!is_conflict && a.x == b.x && is_empty_between(panel, to->lane, arrow))
        return (struct path){{a_bottom, b_top}, 2};
    if (!is_conflict && a.x != b.x && is_empty_between(panel, from->lane, arrow))
        return (struct path){{a_bottom, {a.x, b.y}, {b_side, b.y}}, 3};
    if (!is_conflict && a.x != b.x && is_empty_between(panel, to->lane, arrow))
        return (struct path){{{a_side, a.y}, {b.x, a.y}, b_top}, 3};
    const long x = b_side + entering * (is_conflict ? GAP / 2 : 2 * HEAD);
    const long shift = !is_conflict ? 0 : arrow.from == arrow.to ? -SPACE + 2 : -HEAD;
    const long end = arrow.from == arrow.to ? b.y - shift : b.y + shift;
    return (struct path){{{a_side, a.y + shift}, {x, a.y + shift}, {x, end}, {b_side, end}}, 4};
}

static long sign(long value)
{
    return (value > 0) - (value < 0);
}

/* Graphviz wants a spline. */
static const char *spline_of(struct path path)
{
    const char *text = text_of("%ld,%ld", path.corners[0].x, -path.corners[0].y);
    for (size_t i = 1; i < path.count; i++) {
        const struct point p = path.corners[i - 1], q = path.corners[i];
        text = text_of("%s %ld,%ld %ld,%ld %ld,%ld", text, p.x, -p.y, q.x, -q.y, q.x, -q.y);
    }
    return text;
}

static void put_edge(const struct panel *panel, struct arrow arrow, const char *position)
{
    static const char *const styles[] = {[ARROW_DIRECT] = "style=solid",
                                         [ARROW_PROGRAMMATIC] = "arrowhead=empty",
                                         [ARROW_INDIRECT] = "style=dotted",
                                         [ARROW_CONFLICT] =
                                             ("style=dashed, penwidth=2, dir=none, color=" RED)};
    fprintf(panel->out, "  p%zu_%zu -> p%zu_%zu [%s, pos=\"%s\"];\n", panel->number, arrow.from,
            panel->number, arrow.to, styles[arrow.kind], position);
}

static void draw_arrow(const struct panel *panel, struct arrow arrow)
{
    struct path path = path_of(panel, arrow);
    const struct point tip = path.corners[path.count - 1], before = path.corners[path.count - 2];
    path.corners[path.count - 1] = (struct point){tip.x - HEAD * sign(tip.x - before.x),
                                                  tip.y - HEAD * sign(tip.y - before.y)};
    put_edge(panel, arrow, text_of("e,%ld,%ld %s", tip.x, -tip.y, spline_of(path)));
    if (arrow.kind == ARROW_PROGRAMMATIC)
        put_node(panel, text_of("edge%zu_%zu", arrow.from, arrow.to),
                 (struct point){tip.x - 44, tip.y - HEAD - 2}, (struct point){1, 1}, "programmatic",
                 "style=solid");
}

/* From the first row that the finding names to the last. One row conflicts only between blocks. */
static void draw_conflict(const struct panel *panel, const struct finding *finding)
{
    struct arrow arrow = {.from = SIZE_MAX, .kind = ARROW_CONFLICT};
    for (size_t row = 0; row < panel->timeline.moments.count; row++)
        if (panel->timeline.moments.items[row].is_named) {
            arrow.from = arrow.from == SIZE_MAX ? row : arrow.from;
            arrow.to = row;
        }
    if (arrow.from >= arrow.to && finding->kind != FINDING_BLOCKS)
        return;
    const struct path path = path_of(panel, arrow);
    const struct point *corner = path.corners,
                       label = {corner[1].x, (corner[1].y + corner[2].y) / 2};
    const struct path above = {{corner[0], corner[1], {label.x, label.y - HEAD}}, 3},
                      below = {{{label.x, label.y + HEAD}, corner[2], corner[3]}, 3};
    put_edge(panel, arrow, joined(spline_of(above), ";", spline_of(below)));
    put_node(panel, "conflict", label, (struct point){GAP - 6, 2L * HEAD},
             finding->bytes ? size_text(finding->bytes) : "conflict",
             "fontsize=9, fontcolor=white, fillcolor=" RED);
}

/* Draws from `top` down, and returns where the next may start. `finding` may be NULL. */
static long draw_panel(struct panel *panel, const struct report *report, const char *title,
                       const struct finding *finding, long top)
{
    const struct timeline *timeline = &panel->timeline;
    find_sources(panel, report->recorded);
    const struct strings lines = wrap(printable(title), TITLE_COLUMNS);
    for (size_t i = 0; i < lines.count; i++, top += SPACE)
        put_node(panel, text_of("title%zu", i), (struct point){panel_width(panel) / 2, top},
                 (struct point){panel_width(panel), SPACE},
                 text_of("%s\\l", escaped(lines.items[i], SIZE_MAX)), "fontsize=12");
    panel->tops = allocate(timeline->moments.count + 1, sizeof *panel->tops);
    panel->tops[0] = top + SPACE + HEAD;
    for (size_t row = 0; row < timeline->moments.count; row++)
        panel->tops[row + 1] = panel->tops[row] + box_height(&timeline->moments.items[row]) + SPACE;
    draw_background(panel);
    for (size_t row = 0; row < timeline->moments.count; row++)
        if (timeline->moments.items[row].kind != MOMENT_REMARK)
            draw_box(panel, row);
    for (size_t i = 0; i < timeline->arrows.count; i++)
        draw_arrow(panel, timeline->arrows.items[i]);
    if (finding)
        draw_conflict(panel, finding);
    return panel->tops[timeline->moments.count] + 2L * SPACE;
}

/* For the other kinds, what matters is what happened between the capture and the launch. */
static bool is_inside_one_launch(const struct finding *finding)
{
    const enum finding_kind kind = finding->kind;
    bool is_inside = kind == FINDING_UNORDERED || kind == FINDING_BLOCKS ||
                     kind == FINDING_EARLY_LOAD || kind == FINDING_EARLY_STORE ||
                     kind == FINDING_UNINITIALISED;
    for (size_t i = 0; i < finding->participant_count; i++) {
        const struct operation operation = finding->participants[i].operation;
        is_inside =
            is_inside && operation.node && operation.op == finding->participants[0].operation.op;
    }
    return is_inside;
}

static long draw_finding(const struct report *report, const struct reported *reported, long top,
                         FILE *out)
{
    const struct finding *finding = &reported->finding;
    struct panel panel = {.out = out,
                          .number = reported->number,
                          .timeline = is_inside_one_launch(finding) ? timeline_of_nodes(finding)
                                                                    : timeline_of_streams(finding)};
    return draw_panel(&panel, report,
                      text_of("%zu. %s[%s]: %s", reported->number, level_word(finding->level),
                              kind_word(finding->kind), reported->message),
                      finding, top);
}

/* Returns false if the process launched no graph with a node. */
static bool draw_first_graph(const struct report *report, const struct process *process, FILE *out)
{
    for (uint32_t op = 1; op < process->submissions.count; op++) {
        const struct graph *graph = process->submissions.items[op]->graph;
        if (!graph || graph->node_count == 0)
            continue;
        struct panel panel = {.out = out, .timeline = timeline_of_first_nodes(process, op)};
        draw_panel(&panel, report,
                   text_of("Graph %u: %zu of %s", graph->number, panel.timeline.moments.count,
                           counted(graph->node_count, "node")),
                   NULL, 0);
        return true;
    }
    return false;
}

const char *report_dot(const struct report *report)
{
    struct capture capture;
    FILE *out = capture_begin(&capture);
    fputs("digraph audit {\n"
          "  graph [layout=nop2, outputorder=nodesfirst, fontname=Helvetica, fontsize=11];\n"
          "  node [fontname=Helvetica, fontsize=10, shape=box, fixedsize=shape, style=filled, "
          "penwidth=0, color=gray50, fillcolor=white];\n"
          "  edge [color=gray20, arrowsize=0.7];\n",
          out);
    long panels = 0, top = 0;
    for (size_t i = 0; i < report->findings.count && panels < MAX_PANELS; i++)
        if (is_shown(&report->findings.items[i])) {
            top = draw_finding(report, &report->findings.items[i], top, out);
            panels++;
        }
    bool drawn = panels > 0;
    for (size_t i = 0; !drawn && i < report->recording->processes.count; i++)
        drawn = draw_first_graph(report, report->recording->processes.items[i], out);
    if (!drawn)
        fputs("  nothing [label=\"Nothing to draw: no finding, and no launch of a graph.\", "
              "pos=\"0,0\", width=4];\n",
              out);
    if (panels < report->errors + report->possible)
        fprintf(out, "  label=\"The first %ld of %ld findings\";\n", panels,
                report->errors + report->possible);
    fputs("}\n", out);
    return capture_end(&capture);
}
