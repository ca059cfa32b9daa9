/* One launch in a recording, and the memory that each of its nodes needs. */
#include "extraction.h"

#include "audit/checks/analysis.h"
#include "audit/memory/extent.h"
#include "audit/recording/digits.h"
#include "audit/recording/names.h"

#include <string.h>

enum { MOST_GAP = 32 }; /* between rows that are kept as one span */

static const struct graph *single_node(void)
{
    static struct node nodes[2];
    static const uint32_t sorted[] = {1};
    static const struct graph graph = {.node_count = 1, .nodes = {nodes, 2}, .sorted = sorted};
    return &graph;
}

struct launch launch_at(const struct process *process, uint32_t op)
{
    const struct submission *own = process->submissions.items[op];
    struct launch launch = {process, own->task ? single_node() : own->graph, op, 0, own->task, {0}};
    const struct fact *fact = process->facts.items;
    for (; fact->kind != FACT_SUBMISSION || fact->number != op; fact++) {
        if (fact->kind == FACT_MEMORY || fact->kind == FACT_FREED)
            map_apply_fact(&launch.memory, process, fact);
        if (fact->kind != FACT_SUBMISSION)
            continue;
        const struct submission *submission = process->submissions.items[fact->number];
        if (submission->task)
            map_apply_task(&launch.memory, submission->task, (struct operation){fact->number, 0});
        else
            launch.earlier += submission->graph->number == launch.graph->number;
    }
    return launch;
}

struct operation launch_operation(const struct launch *launch, uint32_t node)
{
    return (struct operation){launch->op, launch->direct ? 0 : node};
}

const struct task *launch_task(const struct launch *launch, uint32_t node)
{
    return launch->direct ? launch->direct
                          : task_of(launch->process, launch_operation(launch, node));
}

bool does_work(const struct task *task)
{
    return task->kind == TASK_KERNEL || task->kind == TASK_COPY || task->kind == TASK_MEMSET;
}

const char *node_title(const struct launch *launch, uint32_t node)
{
    const struct participant participant =
        participant_of(launch->process, launch_operation(launch, node), ROLE_RUNS);
    const char *name = printable(short_name(participant.name));
    return launch->direct ? name
                          : text_of("node %u of graph %u (%s)", node, launch->graph->number, name);
}

unsigned char *next_argument(const char **hexadecimal, size_t *size)
{
    const char *digits = *hexadecimal;
    *size = strcspn(digits, ",") / 2;
    unsigned char *bytes = allocate(*size + 1, 1);
    for (size_t i = 0; i < *size; i++, digits += 2)
        bytes[i] = (unsigned char)little_endian(digits, 1);
    *hexadecimal = digits + (*digits == ',');
    return bytes;
}

static void add_extent(const struct launch *launch, struct extent extent, struct address_map *set)
{
    extent = extent_normal(extent);
    if (!extent.width)
        return;
    const struct mapping *home = map_first(&launch->memory, extent.address, extent.address + 1);
    const bool in_one_allocation = home && extent_end(extent) <= home->span.high;
    const bool rows_are_close = extent.pitch <= extent.width + MOST_GAP;
    if (in_one_allocation && rows_are_close)
        extent = (struct extent){extent.address, extent_end(extent) - extent.address, 1, 0};
    for (uint64_t row = 0, low = extent.address; row < extent.rows; row++, low += extent.pitch)
        map_add_span(set, (struct span){low, low + extent.width});
}

/* A page of which only some bytes were touched may reach beyond any allocation. */
static void add_pages(const struct launch *launch, struct extent extent, struct address_map *set)
{
    struct address_map touched = {0};
    add_extent(launch, extent, &touched);
    MAP_EACH (const struct span, page, &touched, 0, UINT64_MAX)
        MAP_EACH (const struct mapping, mapping, &launch->memory, page->low, page->high)
            if (!mapping->freed)
                map_add_span(set, span_within(mapping->span, *page));
    map_clear(&touched);
}

/* Adds each live allocation that an aligned word of the arguments points into. */
static void add_pointed(const struct launch *launch, const char *arguments, struct address_map *set)
{
    while (arguments && *arguments) {
        size_t size;
        const unsigned char *bytes = next_argument(&arguments, &size);
        for (uint64_t at = 0, word; at + sizeof word <= size; at += sizeof word) {
            memcpy(&word, bytes + at, sizeof word);
            const struct mapping *mapping = map_first(&launch->memory, word, word + 1);
            if (mapping && !mapping->freed)
                map_add_span(set, mapping->span);
        }
    }
}

static enum use use_of(enum access access)
{
    static const enum use uses[ACCESSES] = {
        [ACCESS_READ] = MAY_READ,         [ACCESS_WRITE] = MAY_CHANGE,
        [ACCESS_ATOMIC] = ANY_USE,        [ACCESS_EARLY_READ] = MAY_READ,
        [ACCESS_NEAR_READ] = MAY_READ,    [ACCESS_NEAR_WRITE] = MAY_CHANGE,
        [ACCESS_EARLY_WRITE] = MAY_CHANGE};
    return uses[access];
}

struct spans footprint(const struct launch *launch, uint32_t node, enum use use)
{
    const struct task *task = launch_task(launch, node);
    const struct observed *observed = observed_of(launch->process, launch_operation(launch, node));
    struct address_map set = {0};
    if (use & MAY_CHANGE)
        add_extent(launch, task->to, &set);
    if (use & MAY_READ)
        add_extent(launch, task->from, &set);
    if (task->kind == TASK_KERNEL && observed->tracing != FULLY_TRACED)
        add_pointed(launch, task->arguments, &set);
    for (const struct touch *touch = observed->touches; touch; touch = touch->next) {
        if (!(use & use_of(touch->access)))
            continue;
        if (touch->access == ACCESS_NEAR_READ || touch->access == ACCESS_NEAR_WRITE)
            add_pages(launch, touch->extent, &set);
        else
            add_extent(launch, touch->extent, &set);
    }
    return take_spans(&set);
}

struct spans allocations_of(const struct launch *launch, uint32_t node)
{
    const struct spans touched = footprint(launch, node, ANY_USE);
    struct address_map set = {0};
    add_pointed(launch, launch_task(launch, node)->arguments, &set);
    for (const struct span *span = touched.items; span < touched.items + touched.count; span++)
        MAP_EACH (const struct mapping, mapping, &launch->memory, span->low, span->high)
            map_add_span(&set, mapping->span);
    return take_spans(&set);
}
