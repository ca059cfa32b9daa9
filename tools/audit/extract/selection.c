/* Which launch a bundle is extracted from, and which of its nodes. */
#include "extraction.h"

#include "audit/recording/names.h"

#include <assert.h>
#include <string.h>

void cannot_bundle(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *reason = text_of_list(format, arguments);
    va_end(arguments);
    die("cannot bundle this: %s. Nothing was written. `wrongrows audit --record FILE -- COMMAND` "
        "saves the audit's recording, which you can send instead",
        reason);
}

void require_small(uint64_t bytes)
{
    if (bytes > (uint64_t)MAX_BUNDLE_GIB << 30)
        cannot_bundle("it would hold %.1f GiB, and the limit is %d GiB", (double)bytes / (1 << 30),
                      MAX_BUNDLE_GIB);
}

struct spans selection_memory(const struct node_selection *selection, unsigned parts)
{
    struct address_map set = {0};
    for (uint32_t node = 1; node <= selection->launch.graph->node_count; node++)
        if (selection->parts[node] & parts)
            add_spans(&set, footprint(&selection->launch, node, false));
    return take_spans(&set);
}

/* What the task is, if it cannot be saved; or NULL. */
static const char *obstacle(const struct process *process, const struct task *task)
{
    const char *name = process->texts.items[task->name];
    if (task->kind == TASK_OPAQUE)
        return printable(name);
    if (task->kind == TASK_HOST)
        return "a host function";
    if (task->kind == TASK_ALLOC || task->kind == TASK_FREE)
        return "a node that allocates or frees";
    if (task->kind == TASK_COPY &&
        (task->to_space == SPACE_PAGEABLE || task->from_space == SPACE_PAGEABLE))
        return "a copy of pageable memory";
    if (task->kind == TASK_KERNEL && is_collective(name))
        return text_of("a collective, %s", printable(short_name(name)));
    return task->kind == TASK_KERNEL && !task->arguments ? "a kernel with unknown arguments" : NULL;
}

static struct node_selection checked(struct node_selection selection)
{
    const struct launch *launch = &selection.launch;
    if (launch->process->on_model)
        cannot_bundle("the program ran on the CPU model, which has no machine code to save");
    for (uint32_t node = 1; node <= launch->graph->node_count; node++) {
        const char *what = obstacle(launch->process, launch_task(launch, node));
        if (selection.parts[node] && what)
            cannot_bundle(
                "node %u of graph %u%s is %s", node, launch->graph->number,
                selection.parts[node] == LEADS_UP ? ", which leads up to the finding," : "", what);
    }
    const uint64_t size = spans_size(spans_pages(selection_memory(&selection, KEPT)));
    if (!size)
        cannot_bundle("graph %u touches no memory", launch->graph->number);
    require_small(size);
    return selection;
}

struct node_selection select_whole(struct launch launch)
{
    struct node_selection selection = {
        .launch = launch, .parts = allocate(launch.graph->node_count + 1, sizeof *selection.parts)};
    for (uint32_t node = 1; node <= launch.graph->node_count; node++)
        selection.parts[node] = KEPT;
    return checked(selection);
}

/* A programmatic dependent may be several nodes after its producer. Those between are kept too. */
static void keep_between(struct node_selection *selection, const bool *is_ancestor)
{
    const struct graph *graph = selection->launch.graph;
    for (uint32_t i = 0; i < graph->node_count; i++) {
        const uint32_t number = graph->sorted[i];
        const struct node *node = &graph->nodes.items[number];
        for (size_t e = 0; is_ancestor[number] && e < node->edges.count; e++)
            if (selection->parts[node->edges.items[e].from] == KEPT)
                selection->parts[number] = KEPT;
    }
}

/* By node: whether a path of edges leads from it to a kept node. */
static const bool *ancestors_of_kept(const struct node_selection *selection)
{
    const struct graph *graph = selection->launch.graph;
    bool *is_ancestor = allocate(graph->node_count + 1, sizeof *is_ancestor);
    for (uint32_t i = graph->node_count; i-- > 0;) {
        const uint32_t number = graph->sorted[i];
        const struct node *node = &graph->nodes.items[number];
        if (selection->parts[number] == KEPT || is_ancestor[number])
            for (size_t e = 0; e < node->edges.count; e++)
                is_ancestor[node->edges.items[e].from] = true;
    }
    return is_ancestor;
}

/*
 * Keeps the finding's nodes, and finds those that lead up to them.
 *
 * A snapshot has the memory from before the whole launch, and the bundle needs it from just before
 * the kept nodes. So some of their ancestors must run first, but only those whose writes reach
 * them. This walks the graph backwards with the set of bytes that are needed. An ancestor that
 * writes a needed byte leads up, and all that it touches is then needed too.
 *
 * Take the chain 1: B = f(A), 2: X = g(Y), 3: C = h(B), and a kept node 4 that reads C. Node 3
 * writes C, so it leads up, and B is needed. Node 2 is left out. Node 1 writes B, so it leads up.
 */
static void choose_parts(struct node_selection *selection)
{
    const struct launch *launch = &selection->launch;
    const struct graph *graph = launch->graph;
    assert(selection->earlier >= 1 && selection->earlier <= graph->node_count);
    assert(selection->later >= 1 && selection->later <= graph->node_count);
    selection->parts = allocate(graph->node_count + 1, sizeof *selection->parts);
    selection->parts[selection->earlier] = selection->parts[selection->later] = KEPT;
    const bool *is_ancestor = ancestors_of_kept(selection);
    keep_between(selection, is_ancestor);
    struct address_map needed = {0};
    add_spans(&needed, selection_memory(selection, KEPT));
    for (uint32_t i = graph->node_count; i-- > 0;) {
        const uint32_t node = graph->sorted[i];
        if (!is_ancestor[node] || selection->parts[node] == KEPT)
            continue;
        const enum task_kind kind = launch_task(launch, node)->kind;
        const bool may_write_anything = kind == TASK_HOST || kind == TASK_OPAQUE;
        if (may_write_anything || spans_meet(footprint(launch, node, true), &needed)) {
            selection->parts[node] = LEADS_UP;
            add_spans(&needed, footprint(launch, node, false));
        }
    }
    map_clear(&needed);
}

static struct operation operation_of(const struct finding *finding, bool last)
{
    return finding->participants[last ? finding->participant_count - 1 : 0].operation;
}

static bool is_in_launch(const struct finding *finding)
{
    const bool one_launch_shows_it =
        finding->kind == FINDING_UNORDERED || finding->kind == FINDING_BLOCKS ||
        finding->kind == FINDING_EARLY_LOAD || finding->kind == FINDING_EARLY_STORE;
    if (!one_launch_shows_it)
        return false;
    const struct operation first = operation_of(finding, false), last = operation_of(finding, true);
    return first.node && first.op == last.op;
}

static size_t first_in_graph(const struct report *report)
{
    size_t index = 0;
    while (index < report->findings.count && !is_in_launch(&report->findings.items[index].finding))
        index++;
    if (!report->findings.count && report_exit_code(report) == EXIT_ERROR)
        die("nothing was audited, or data was lost, so there is no finding to bundle");
    if (!report->findings.count)
        die("the audit found nothing, so there is no finding to bundle. --graph N saves a whole "
            "launch");
    if (index == report->findings.count)
        return 0;
    if (report->findings.items[index].finding.level != LEVEL_ERROR)
        die("the audit found no error inside a graph. --finding %zu bundles what is only possible",
            index + 1);
    return index;
}

struct node_selection select_finding(const struct report *report, long number)
{
    if ((size_t)number > report->findings.count)
        die("there is no finding %ld: the audit made %s", number,
            counted((long)report->findings.count, "finding"));
    const size_t index = number ? (size_t)number - 1 : first_in_graph(report);
    const struct finding *finding = &report->findings.items[index].finding;
    if (!is_in_launch(finding))
        cannot_bundle("finding %zu (%s) is outside any graph, or not wholly inside one launch",
                      index + 1, kind_word(finding->kind));
    const struct operation a = operation_of(finding, false), b = operation_of(finding, true);
    const bool swapped = finding->kind == FINDING_EARLY_LOAD ||
                         finding->kind == FINDING_EARLY_STORE || a.node > b.node;
    struct node_selection selection = {.launch = launch_at(finding->process, a.op),
                                       .earlier = swapped ? b.node : a.node,
                                       .later = swapped ? a.node : b.node,
                                       .reported = &report->findings.items[index]};
    choose_parts(&selection);
    return checked(selection);
}
