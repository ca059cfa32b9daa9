/* Running the user's command so that the collector saves one launch, and what that leaves. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE /* for memmem() */
#endif

#include "extraction.h"

#include "base/result.h"
#include "system/files.h"
#include "system/temporary.h"

#include <inttypes.h>
#include <string.h>

const struct recording *record_subject(const struct subject *subject, struct collector collector)
{
    const struct ending ending = subject_run(subject, &collector);
    if (ending.interruption && ending.interruption != SIGINT) /* Ctrl-C is how a server ends */
        raise(ending.interruption);
    if (ending.status)
        complain(text_of("the command %s", ending.how));
    struct recording *recording = allocate(1, sizeof *recording);
    const char *fault = collector_finish(&collector, recording);
    if (fault)
        die("%s", fault);
    for (size_t i = 0; i < recording->processes.count; i++) {
        const struct strings texts = recording->processes.items[i]->texts;
        for (size_t n = 0; n < texts.count; n++)
            if (strrchr(texts.items[n], '/'))
                texts.items[n] = strrchr(texts.items[n], '/') + 1;
    }
    return recording;
}

static void write_request(const char *folder, struct save_request request,
                          const struct node_selection *selection)
{
    char *bytes = allocate(sizeof request + request.node_count, 1);
    memcpy(bytes, &request, sizeof request);
    for (uint32_t i = 0; i < request.node_count; i++)
        bytes[sizeof request + i] = (char)(selection->parts[i + 1] != LEFT_OUT);
    write_in(folder, SAVE_REQUEST, bytes, sizeof request + request.node_count);
}

static const struct process *saver(const struct recording *recording, struct save_request request)
{
    uint32_t graphs = 0;
    for (size_t i = 0; i < recording->processes.count; i++) {
        const struct process *process = recording->processes.items[i];
        if (contains(process->texts, SAVE_MARK))
            return process;
        if (process->on_model)
            cannot_bundle("the program ran on the CPU model, which has no machine code to save");
        graphs = process->graph_count > graphs ? process->graph_count : graphs;
    }
    for (size_t i = 0; i < recording->notes.count; i++)
        if (recording->notes.items[i]->kind == NOTE_LOST)
            die("nothing was saved: %s", printable(recording->notes.items[i]->text));
    die("nothing was saved: the command made %s, and did not get to launch %" PRIu64
        " of graph %u%s",
        counted(graphs, "graph"), request.launch + 1, request.graph,
        request.node_count ? " as it did the first time" : "");
}

static struct node_selection same_selection(struct node_selection selection, struct launch launch)
{
    for (uint32_t node = 1; node <= launch.graph->node_count; node++)
        if (selection.parts[node] &&
            !same(node_title(&selection.launch, node), node_title(&launch, node)))
            cannot_bundle("graph %u had %s in the first run, but %s in the next",
                          launch.graph->number, node_title(&selection.launch, node),
                          node_title(&launch, node));
    selection.launch = launch;
    return selection;
}

const char *snapshot_cubin(const struct snapshot *snapshot, uint32_t node)
{
    return text_of("%s/" SAVE_CUBIN, snapshot->folder, snapshot->nodes[node].cubin);
}

/* Whether the host had set any module's variable. Those are in no allocation of the program's. */
static bool set_variables(const struct launch *launch, const struct address_map *variables)
{
    for (uint32_t op = 1; op < launch->op; op++) {
        const struct task *task = launch->process->submissions.items[op]->task;
        if (!task || (task->kind != TASK_COPY && task->kind != TASK_MEMSET) ||
            task->to_space != SPACE_DEVICE || !task->to.width)
            continue;
        const uint64_t first = task->to.address;
        if (!map_first(&launch->memory, first, first + 1) || map_first(variables, first, first + 1))
            return true;
    }
    return false;
}

/* The audit does not see loads from __constant__ memory, which is bank 3. */
static bool has_constants(const char *cubin)
{
    static const char section[] = "\0.nv.constant3";
    size_t size;
    const unsigned char *bytes = file_map(cubin, &size);
    return memmem(bytes, size, section, sizeof section) != NULL;
}

static void refuse_module_state(const struct snapshot *snapshot,
                                const struct address_map *variables)
{
    const struct launch *launch = &snapshot->selection.launch;
    const bool were_set = set_variables(launch, variables);
    for (uint32_t node = 1; node <= launch->graph->node_count; node++) {
        const bool is_kernel = launch_task(launch, node)->kind == TASK_KERNEL;
        if (!snapshot->selection.parts[node])
            continue;
        if (is_kernel && !snapshot->nodes[node].cubin)
            cannot_bundle("the driver did not show the machine code of %s",
                          node_title(launch, node));
        if (spans_meet(footprint(launch, node, false), variables))
            cannot_bundle("%s uses module state: a __device__ variable", node_title(launch, node));
        if (is_kernel && were_set && has_constants(snapshot_cubin(snapshot, node)))
            cannot_bundle(
                "%s may use module state: its module has __constant__ memory, and the program "
                "has set a module's variable",
                node_title(launch, node));
    }
}

static struct snapshot read_snapshot(const char *folder, const struct process *process,
                                     const struct node_selection *earlier)
{
    const char *path = joined(folder, "/", SAVE_LAUNCH);
    size_t size = 0;
    const unsigned char *bytes = file_exists(path) ? file_map(path, &size) : NULL;
    struct saved_launch saved = {0};
    if (size >= sizeof saved)
        memcpy(&saved, bytes, sizeof saved);
    struct saved_node *nodes = allocate(saved.node_count + 1, sizeof *nodes);
    const size_t start = sizeof saved + saved.node_count * sizeof *nodes;
    struct saved_allocation allocation;
    if (!bytes || size != start + saved.allocation_count * sizeof allocation)
        die("the launch was not saved whole; set TMPDIR to a folder with more room");
    memcpy(nodes + 1, bytes + sizeof saved, saved.node_count * sizeof *nodes);
    const struct launch launch = launch_at(process, saved.op);
    struct snapshot snapshot = {.selection = earlier ? same_selection(*earlier, launch)
                                                     : select_whole(launch),
                                .folder = folder,
                                .sm = saved.sm,
                                .nodes = nodes};
    if (saved.bytes > (uint64_t)MAX_SAVED_GIB << 30)
        cannot_bundle("the allocations to extract it from take %.1f GiB, and the limit is %d GiB",
                      (double)saved.bytes / (1 << 30), MAX_SAVED_GIB);

    struct spans layout = {0};
    struct address_map variables = {0};
    for (size_t at = start; at < size; at += sizeof allocation) {
        memcpy(&allocation, bytes + at, sizeof allocation);
        const struct span span = {allocation.address, allocation.address + allocation.size};
        if (allocation.of_module)
            map_add_span(&variables, span);
        else
            APPEND(layout, span);
    }
    refuse_module_state(&snapshot, &variables);
    map_clear(&variables);
    snapshot.before = image_open(joined(folder, "/", SAVE_BEFORE), layout);
    if (!earlier)
        snapshot.after = image_open(joined(folder, "/", SAVE_AFTER), layout);
    return snapshot;
}

static struct snapshot run_once(const struct subject *subject, enum backend backend,
                                struct save_request request, const struct node_selection *earlier)
{
    const char *folder = temporary_folder();
    write_request(folder, request, earlier);
    const struct trace_options trace = {.launches = 1, .skip = (long)request.launch};
    struct collector collector = collector_to_audit(backend, trace, false);
    APPEND(collector.environment, text_of(SAVE_FOLDER "=%s", folder));
    return read_snapshot(folder, saver(record_subject(subject, collector), request), earlier);
}

/* The first node that needs memory which was not saved, or 0. */
static uint32_t first_lacking(const struct snapshot *snapshot, uint64_t *address)
{
    const struct node_selection *selection = &snapshot->selection;
    for (uint32_t node = 1; node <= selection->launch.graph->node_count; node++)
        if (selection->parts[node] &&
            (*address = image_lacks(&snapshot->before, footprint(&selection->launch, node, false))))
            return node;
    return 0;
}

/*
 * The first run saves only the allocations that the nodes' arguments point into. If a node touched
 * other memory, through a pointer that it loaded, a second run saves every allocation.
 */
struct snapshot take_snapshot(const struct subject *subject, const struct extract_options *options,
                              const struct node_selection *earlier)
{
    struct save_request request = {
        .launch = options->trace.skip == NO_NUMBER ? 0 : (uint64_t)options->trace.skip,
        .graph = (uint32_t)options->graph,
        .results = true};
    if (earlier)
        request = (struct save_request){.launch = earlier->launch.earlier,
                                        .graph = earlier->launch.graph->number,
                                        .node_count = earlier->launch.graph->node_count};
    for (;; request.everything = true) {
        struct snapshot snapshot = run_once(subject, options->subject.backend, request, earlier);
        uint64_t address = 0;
        const uint32_t node = first_lacking(&snapshot, &address);
        if (!node)
            return snapshot;
        const char *title = node_title(&snapshot.selection.launch, node);
        const struct mapping *mapping =
            map_first(&snapshot.selection.launch.memory, address, address + 1);
        if (request.everything || !mapping || mapping->freed)
            cannot_bundle("%s touches %#" PRIx64 ", which is module state or not allocated", title,
                          address);
        complain(text_of("%s follows pointers that are not among its arguments. Running the "
                         "command again, to save from all its memory",
                         title));
        snapshot_free(&snapshot);
    }
}

void snapshot_free(struct snapshot *snapshot)
{
    map_clear(&snapshot->selection.launch.memory);
    map_clear(&snapshot->before);
    map_clear(&snapshot->after);
}
