#include "choice.h"

#include "audit/recording/names.h"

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

struct spans cut_memory(const struct cut *cut, unsigned parts)
{
    struct spans spans = {0};
    for (uint32_t node = 1; node <= cut->launch.graph->node_count; node++)
        if (cut->parts[node] & parts)
            spans_extend(&spans, footprint(&cut->launch, node, false));
    spans_tidy(&spans);
    return spans;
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

static struct cut checked(struct cut cut)
{
    const struct launch *launch = &cut.launch;
    if (launch->process->on_model)
        cannot_bundle("the program ran on the CPU model, which has no machine code to save");
    for (uint32_t node = 1; node <= launch->graph->node_count; node++) {
        const char *what = obstacle(launch->process, launch_task(launch, node));
        if (cut.parts[node] && what)
            cannot_bundle("node %u of graph %u%s is %s", node, launch->graph->number,
                          cut.parts[node] == LEADS_UP ? ", which leads up to the finding," : "",
                          what);
    }
    const uint64_t size = spans_size(spans_pages(cut_memory(&cut, KEPT)));
    if (!size)
        cannot_bundle("graph %u touches no memory", launch->graph->number);
    require_small(size);
    return cut;
}

struct cut cut_whole(struct launch launch)
{
    struct cut cut = {.launch = launch,
                      .parts = allocate(launch.graph->node_count + 1, sizeof *cut.parts)};
    for (uint32_t node = 1; node <= launch.graph->node_count; node++)
        cut.parts[node] = KEPT;
    return checked(cut);
}

/* A programmatic dependent may be several nodes after its producer. Those between are kept too. */
static void keep_between(struct cut *cut, const bool *is_ancestor)
{
    const struct graph *graph = cut->launch.graph;
    for (uint32_t i = 0; i < graph->node_count; i++) {
        const uint32_t number = graph->sorted[i];
        const struct node *node = &graph->nodes.items[number];
        for (size_t e = 0; is_ancestor[number] && e < node->edges.count; e++)
            if (cut->parts[node->edges.items[e].from] == KEPT)
                cut->parts[number] = KEPT;
    }
}

/* Of the nodes before the kept ones, only those matter whose writes reach them. */
static void choose_parts(struct cut *cut)
{
    const struct graph *graph = cut->launch.graph;
    bool *is_ancestor = allocate(graph->node_count + 1, sizeof *is_ancestor);
    cut->parts = allocate(graph->node_count + 1, sizeof *cut->parts);
    cut->parts[cut->earlier] = cut->parts[cut->later] = KEPT;
    for (uint32_t i = graph->node_count; i-- > 0;) {
        const uint32_t number = graph->sorted[i];
        const struct node *node = &graph->nodes.items[number];
        for (size_t e = 0; (cut->parts[number] || is_ancestor[number]) && e < node->edges.count;
             e++)
            is_ancestor[node->edges.items[e].from] = true;
    }
    keep_between(cut, is_ancestor);
    struct spans needed = cut_memory(cut, KEPT);
    for (uint32_t i = graph->node_count; i-- > 0;) {
        const uint32_t node = graph->sorted[i];
        const enum task_kind kind = launch_task(&cut->launch, node)->kind;
        if (!is_ancestor[node] || cut->parts[node] ||
            (kind != TASK_HOST && kind != TASK_OPAQUE &&
             !spans_meet(footprint(&cut->launch, node, true), needed)))
            continue;
        cut->parts[node] = LEADS_UP;
        spans_extend(&needed, footprint(&cut->launch, node, false));
        spans_tidy(&needed);
    }
}

static struct operation operation_of(const struct finding *finding, bool last)
{
    return finding->participants[last ? finding->participant_count - 1 : 0].operation;
}

static bool is_in_launch(const struct finding *finding)
{
    return (finding->kind == FINDING_UNORDERED || finding->kind == FINDING_BLOCKS ||
            finding->kind == FINDING_EARLY_LOAD) &&
           operation_of(finding, false).node &&
           operation_of(finding, false).op == operation_of(finding, true).op;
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

struct cut cut_finding(const struct report *report, long number)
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
    const bool swapped = finding->kind == FINDING_EARLY_LOAD || a.node > b.node;
    struct cut cut = {.launch = launch_at(finding->process, a.op),
                      .earlier = swapped ? b.node : a.node,
                      .later = swapped ? a.node : b.node,
                      .reported = &report->findings.items[index]};
    choose_parts(&cut);
    return checked(cut);
}
