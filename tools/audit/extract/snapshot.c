/* Running the user's command so that the collector saves the chosen calls, and what that leaves. */
#include "extraction.h"

#include "audit/memory/extent.h"
#include "audit/order/order.h"
#include "base/result.h"
#include "system/files.h"
#include "system/temporary.h"

#include <inttypes.h>
#include <string.h>

static const struct recording *record_subject(const struct subject *subject,
                                              struct collector collector)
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
    return recording;
}

const char *without_folder(const char *location)
{
    return strrchr(location, '/') ? strrchr(location, '/') + 1 : location;
}

static void remove_folders(const struct recording *recording)
{
    for (size_t i = 0; i < recording->processes.count; i++) {
        const struct strings texts = recording->processes.items[i]->texts;
        for (size_t n = 0; n < texts.count; n++)
            texts.items[n] = without_folder(texts.items[n]);
    }
}

struct first_run audit_subject(const struct subject *subject, const struct extract_options *options)
{
    struct first_run run = {.lists = temporary_folder()};
    struct trace_options trace = options->trace;
    trace.keep_all = true;
    struct collector collector = collector_to_audit(options->subject.backend, trace, false);
    APPEND(collector.environment, text_of(LIST_FOLDER "=%s", run.lists));
    const struct recording *recording = record_subject(subject, collector);
    run.report = report_of(recording, NULL, (struct ignores){0});
    report_print(&run.report, stderr);
    remove_folders(recording);
    return run;
}

/* ---- The request */

static struct call_id id_of(const struct launch *launch, const char *lists)
{
    if (!launch->direct)
        return (struct call_id){launch->graph->number, launch->earlier};
    const struct strings names = folder_names(lists);
    for (size_t i = 0; i < names.count; i++) {
        if (!contains(launch->process->texts, names.items[i]))
            continue;
        size_t size;
        const struct listed_call *calls = file_map(joined(lists, "/", names.items[i]), &size);
        for (size_t n = 0; n < size / sizeof *calls; n++)
            if (calls[n].op == launch->op)
                return calls[n].id;
    }
    cannot_bundle("%s comes from a call that cannot be saved", node_title(launch, 1));
}

/* What a first direct operation leaves shows whether other work changes that before the second. */
static bool needs_results(const struct extraction *extraction, size_t side)
{
    return extraction->shape == WHOLE_LAUNCH ||
           (side + 1 < extraction->side_count && extraction->sides[side].launch.direct);
}

static void write_request(const char *folder, struct save_request request,
                          const struct extraction *choice)
{
    size_t size = sizeof request;
    char *bytes = allocate(size + request.calls[0].node_count + request.calls[1].node_count, 1);
    memcpy(bytes, &request, size);
    for (size_t i = 0; i < request.call_count; i++)
        for (uint32_t node = 1; node <= request.calls[i].node_count; node++)
            bytes[size++] = (char)(choice->sides[i].parts[node] != LEFT_OUT);
    write_in(folder, SAVE_REQUEST, bytes, size);
}

static const struct process *saver(const struct recording *recording, struct save_request request,
                                   const struct extraction *choice)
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
    if (choice)
        die("nothing was saved: the command did not get to the finding as it did the first time");
    die("nothing was saved: the command made %s, and did not get to launch %" PRIu64
        " of graph %" PRIu64,
        counted(graphs, "graph"), request.calls[0].id.earlier + 1, request.calls[0].id.site);
}

/* ---- What was saved */

const char *saved_cubin(const struct extraction *extraction, uint32_t cubin)
{
    return text_of("%s/" SAVE_CUBIN, extraction->folder, cubin);
}

struct call_file {
    struct saved_call call;
    struct saved_node *nodes; /* by node */
    struct saved_memory *memories;
};

static struct call_file read_call(const char *folder, size_t index)
{
    const char *path = text_of("%s/" SAVE_CALL, folder, index);
    size_t size = 0;
    const unsigned char *bytes = file_exists(path) ? file_map(path, &size) : NULL;
    struct call_file file = {0};
    if (size >= sizeof file.call)
        memcpy(&file.call, bytes, sizeof file.call);
    const size_t nodes_size = file.call.node_count * sizeof *file.nodes,
                 memories_size = file.call.memory_count * sizeof *file.memories;
    if (!bytes || size != sizeof file.call + nodes_size + memories_size)
        die("a call was not saved whole; set TMPDIR to a folder with more room");
    file.nodes = allocate(file.call.node_count + 1, sizeof *file.nodes);
    file.memories = allocate(file.call.memory_count + 1, sizeof *file.memories);
    memcpy(file.nodes + 1, bytes + sizeof file.call, nodes_size);
    memcpy(file.memories, bytes + sizeof file.call + nodes_size, memories_size);
    return file;
}

/* A recording that is nearly full drops lines, and its later operations then have other numbers. */
static struct launch launch_of_call(const struct process *process, struct saved_call call)
{
    const struct submission *found =
        call.op < process->submissions.count ? process->submissions.items[call.op] : NULL;
    if (!found || (found->task ? 1 : found->graph->node_count) != call.node_count)
        cannot_bundle("the call to save comes so late that the recording had no room for it");
    return launch_at(process, call.op);
}

/* The side of the first run, as the saving run has it. */
static struct side same_side(const struct side *first, struct launch launch)
{
    for (uint32_t node = 1; node <= launch.graph->node_count; node++)
        if (first->parts[node] &&
            !same(node_title(&first->launch, node), node_title(&launch, node)))
            cannot_bundle("the first run had %s, where the next had %s",
                          node_title(&first->launch, node), node_title(&launch, node));
    return (struct side){.launch = launch, .parts = first->parts};
}

/* A program whose work depends on timing may have paired the two calls with others this time. */
static void require_same_race(const struct extraction *saved, const struct recording *recording)
{
    const struct launch *first = &saved->sides[0].launch, *second = &saved->sides[1].launch;
    order_build(recording);
    const bool unordered = first->op < second->op &&
                           !ordered_before(first->process, launch_operation(first, saved->earlier),
                                           launch_operation(second, saved->later));
    if (!unordered || !spans_shared(footprint(first, saved->earlier, ANY_USE),
                                    footprint(second, saved->later, ANY_USE))
                           .count)
        cannot_bundle("%s and %s raced in the first run, but not in the next. The command must do "
                      "the same work each time, up to the finding",
                      node_title(first, saved->earlier), node_title(second, saved->later));
}

/* Free granules above `near`, which become taken. */
static uint64_t take_room(struct address_map *taken, uint64_t near, uint64_t size)
{
    uint64_t low = near / SPAN_GRANULE * SPAN_GRANULE;
    do
        low += SPAN_GRANULE;
    while (map_first(taken, low, low + size + SPAN_GRANULE));
    map_add_span(taken, (struct span){low, low + size});
    return low;
}

/*
 * A replayer cannot have the addresses of the program's stack or heap. So the pageable end of a
 * copy moves to unused addresses near its other end.
 */
static void move_pageable(struct side *side, struct saved_memory *memory, struct address_map *taken)
{
    struct task *copy = allocate(1, sizeof *copy);
    *copy = *side->launch.direct;
    const bool is_source = memory->kind == MEMORY_PAGEABLE_SOURCE;
    memory->address = take_room(taken, (is_source ? copy->to : copy->from).address, memory->size);
    (is_source ? &copy->from : &copy->to)->address = memory->address;
    side->launch.direct = copy;
}

static void refuse_module_state(const struct side *side, const struct address_map *variables)
{
    const struct launch *launch = &side->launch;
    for (uint32_t node = 1; node <= launch->graph->node_count; node++) {
        if (!side->parts[node] || launch_task(launch, node)->kind != TASK_KERNEL)
            continue;
        if (!side->nodes[node].cubin)
            cannot_bundle("the driver did not show the machine code of %s",
                          node_title(launch, node));
        if (spans_meet(footprint(launch, node, ANY_USE), variables))
            cannot_bundle("%s uses module state: a __device__ variable", node_title(launch, node));
    }
}

static void open_side(struct extraction *saved, size_t index, struct call_file file,
                      struct address_map *taken)
{
    if (file.call.bytes > (uint64_t)MAX_SAVED_GIB << 30)
        cannot_bundle("the allocations to extract it from take %.1f GiB, and the limit is %d GiB",
                      (double)file.call.bytes / (1 << 30), MAX_SAVED_GIB);
    struct side *side = &saved->sides[index];
    struct spans layout = {0};
    struct address_map variables = {0};
    side->nodes = file.nodes;
    saved->sm = file.call.sm ? file.call.sm : saved->sm;
    for (struct saved_memory *memory = file.memories;
         memory < file.memories + file.call.memory_count; memory++) {
        if (memory->kind == MEMORY_PAGEABLE_SOURCE || memory->kind == MEMORY_PAGEABLE_TARGET)
            move_pageable(side, memory, taken);
        const struct span span = {memory->address, memory->address + memory->size};
        if (memory->kind == MEMORY_OF_MODULE)
            map_add_span(&variables, span);
        else
            APPEND(layout, span);
        if (memory->kind == MEMORY_CONSTANT) { /* these come last */
            APPEND(side->constants, *memory);
            map_erase(&variables, span);
        }
    }
    refuse_module_state(side, &variables);
    map_clear(&variables);
    side->before = image_open(text_of("%s/" SAVE_BEFORE, saved->folder, index), layout);
    if (needs_results(saved, index))
        side->after = image_open(text_of("%s/" SAVE_AFTER, saved->folder, index), layout);
}

static void add_addresses(struct address_map *taken, const struct launch *launch,
                          struct call_file file)
{
    MAP_EACH (const struct mapping, mapping, &launch->memory, 0, UINT64_MAX)
        map_add_span(taken, mapping->span);
    for (const struct saved_memory *memory = file.memories;
         memory < file.memories + file.call.memory_count; memory++)
        map_add_span(taken, (struct span){memory->address, memory->address + memory->size});
}

static struct extraction run_once(const struct subject *subject, enum backend backend,
                                  struct save_request request, const struct extraction *choice)
{
    const char *folder = temporary_folder();
    write_request(folder, request, choice);
    const struct trace_options trace = {.skip = NO_NUMBER, .keep_all = true};
    struct collector collector = collector_to_audit(backend, trace, false);
    APPEND(collector.environment, text_of(SAVE_FOLDER "=%s", folder));
    const struct recording *recording = record_subject(subject, collector);
    remove_folders(recording);
    const struct process *process = saver(recording, request, choice);

    struct call_file files[MAX_SAVED_CALLS];
    struct extraction saved = choice ? *choice : (struct extraction){0};
    struct address_map taken = {0};
    for (size_t i = 0; i < request.call_count; i++) {
        files[i] = read_call(folder, i);
        const struct launch launch = launch_of_call(process, files[i].call);
        if (choice)
            saved.sides[i] = same_side(&choice->sides[i], launch);
        else
            saved = select_whole(launch);
        add_addresses(&taken, &launch, files[i]);
    }
    if (saved.shape == STREAMS)
        require_same_race(&saved, recording);
    require_small(spans_size(spans_rounded(kept_memory(&saved), SPAN_PAGE)));
    saved.folder = folder;
    for (size_t i = 0; i < request.call_count; i++)
        open_side(&saved, i, files[i], &taken);
    map_clear(&taken);
    return saved;
}

/* Why a node needs a run that saves every allocation, or NULL. Refuses if that would not help. */
static const char *lacks_memory(const struct side *side, bool saved_everything)
{
    for (uint32_t node = 1; node <= side->launch.graph->node_count; node++) {
        const uint64_t address =
            side->parts[node] ? image_lacks(&side->before, footprint(&side->launch, node, ANY_USE))
                              : 0;
        if (!address)
            continue;
        const char *title = node_title(&side->launch, node);
        const struct mapping *mapping = map_first(&side->launch.memory, address, address + 1);
        if (saved_everything || !mapping || mapping->freed)
            cannot_bundle("%s touches %#" PRIx64 ", which is module state or not allocated", title,
                          address);
        return text_of("%s follows pointers that are not among its arguments", title);
    }
    return NULL;
}

/*
 * One run saves only the allocations that the nodes' arguments point into. If a node touched other
 * memory, through a pointer that it loaded, a second run saves every allocation.
 */
static struct extraction save(const struct subject *subject, enum backend backend,
                              struct save_request request, const struct extraction *choice)
{
    for (;; request.everything = true) {
        struct extraction saved = run_once(subject, backend, request, choice);
        const char *lack = NULL;
        for (size_t i = 0; !lack && i < saved.side_count; i++)
            lack = lacks_memory(&saved.sides[i], request.everything);
        if (!lack)
            return saved;
        complain(text_of("%s. Running the command again, to save from all its memory", lack));
        extraction_free(&saved);
    }
}

struct extraction save_choice(const struct subject *subject, const struct extract_options *options,
                              const struct first_run *first, const struct extraction *choice)
{
    struct save_request request = {.call_count = (uint32_t)choice->side_count};
    for (size_t i = 0; i < choice->side_count; i++) {
        const struct launch *launch = &choice->sides[i].launch;
        request.calls[i] = (struct wanted_call){
            id_of(launch, first->lists), launch->graph->node_count, needs_results(choice, i)};
    }
    const char *earlier = node_title(&choice->sides[0].launch, choice->earlier),
               *later = node_title(&last_side(choice)->launch, choice->later);
    complain(text_of("running the command again, to save %s",
                     has_fix(choice) ? joined(earlier, " and ", later) : earlier));
    return save(subject, options->subject.backend, request, choice);
}

struct extraction save_whole(const struct subject *subject, const struct extract_options *options)
{
    const struct call_id id = {(uint64_t)options->graph, options->trace.skip == NO_NUMBER
                                                             ? 0
                                                             : (uint64_t)options->trace.skip};
    const struct save_request request = {.calls = {{id, .results = true}}, .call_count = 1};
    return save(subject, options->subject.backend, request, NULL);
}
