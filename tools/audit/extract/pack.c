/* Writing the files of a replayer: its source, its memory and its cubins. */
#include "extraction.h"

#include "audit/extract/replay/format.h"
#include "system/files.h"
#include "system/temporary.h"

#include <assert.h>
#include <errno.h>
#include <string.h>

bool has_fix(const struct node_selection *selection)
{
    return selection->earlier != selection->later;
}

const char *run_command_line(bool fixed)
{
    return fixed ? "./fixed" : "./replay";
}

const char *build_command(bool fixed)
{
    return text_of("cc -O2%s replay.c -I\"$CUDA_HOME/include\" -L\"$CUDA_HOME/lib64/stubs\" -lcuda "
                   "-o %s",
                   fixed ? " -DFIXED" : "", run_command_line(fixed) + 2);
}

struct strings all_commands(const struct node_selection *selection)
{
    struct strings commands = STRINGS("CUDA_HOME=${CUDA_HOME:-/usr/local/cuda}");
    for (int fixed = 0; fixed <= has_fix(selection); fixed++) {
        APPEND(commands, build_command(fixed));
        APPEND(commands, run_command_line(fixed));
    }
    return commands;
}

void write_in(const char *folder, const char *name, const void *bytes, size_t size)
{
    const char *fault = file_write(joined(folder, "/", name), bytes, size);
    if (fault)
        die("%s", fault);
}

/*
 * Lists the nodes in the order of capture, which is that of their numbers. A graph that was made by
 * hand may have an edge that leads backwards, and then a topological order is used. The two nodes
 * of an `unordered` finding have no edge between them, so their numbers always serve.
 */
static void list_nodes(struct pack *pack)
{
    const struct node_selection *selection = &pack->snapshot->selection;
    const struct graph *graph = selection->launch.graph;
    bool forward = true;
    for (uint32_t node = 1; node <= graph->node_count; node++) {
        const struct node *its = &graph->nodes.items[node];
        for (size_t e = 0; e < its->edges.count; e++)
            forward &= its->edges.items[e].from < node;
    }
    forward |= pack->part == KEPT && selection->reported &&
               selection->reported->finding.kind == FINDING_UNORDERED;
    for (uint32_t i = 0; i < graph->node_count; i++) {
        const uint32_t node = forward ? i + 1 : graph->sorted[i];
        const struct task *task = launch_task(&selection->launch, node);
        if (selection->parts[node] != pack->part || !does_work(task))
            continue;
        APPEND(pack->nodes, node);
        if (task->kind == TASK_KERNEL)
            add_once(&pack->cubins, snapshot_cubin(pack->snapshot, node));
    }
}

static void put_record(FILE *out, struct record record, const unsigned char *bytes)
{
    fwrite(&record, sizeof record, 1, out);
    if (bytes)
        fwrite(bytes, 1, record.size, out);
}

static void put_arguments(const struct pack *pack, FILE *out)
{
    for (size_t i = 0; i < pack->nodes.count; i++) {
        const uint32_t node = pack->nodes.items[i];
        const char *arguments = launch_task(&pack->snapshot->selection.launch, node)->arguments;
        while (arguments && *arguments) {
            size_t size;
            const unsigned char *bytes = next_argument(&arguments, &size);
            put_record(out, (struct record){ARGUMENT, node, size}, bytes);
        }
    }
}

/* A page at a time, so that zeros and what the launch left alone take no room. */
static void put_span(struct span span, const struct address_map *image,
                     const struct address_map *results, FILE *out)
{
    static const unsigned char zeros[SPAN_PAGE];
    for (struct span piece; span.low < span.high; span.low = piece.high) {
        piece = (struct span){span.low,
                              span.high - span.low < SPAN_PAGE ? span.high : span.low + SPAN_PAGE};
        const unsigned char *before = image_at(image, &piece);
        const unsigned char *after = results ? image_at(results, &piece) : before;
        assert(before && after); /* take_snapshot has checked that no byte is missing */
        const size_t size = piece.high - piece.low;
        if (memcmp(before, zeros, size) != 0)
            put_record(out, (struct record){BEFORE, piece.low, size}, before);
        if (memcmp(after, before, size) != 0)
            put_record(out, (struct record){AFTER, piece.low, size}, after);
    }
}

static void write_memory(const struct pack *pack, const struct address_map *image,
                         struct spans spans)
{
    const char *path = joined(pack->folder, "/", "memory.bin");
    const struct address_map *results =
        pack->snapshot->selection.reported ? NULL : &pack->snapshot->after;
    FILE *out = fopen(path, "wb");
    if (!out)
        die("cannot write %s: %s", path, strerror(errno));
    put_arguments(pack, out);
    for (size_t i = 0, next = 0; i < pack->pages.count; i++) {
        const struct span range = pack->pages.items[i];
        put_record(out, (struct record){RANGE, range.low, range.high - range.low}, NULL);
        for (; next < spans.count && spans.items[next].low < range.high; next++)
            put_span(spans.items[next], image, results, out);
    }
    const bool failed = ferror(out);
    if (fclose(out) != 0 || failed)
        die("cannot write %s: %s; set TMPDIR to a folder with more room", path, strerror(errno));
}

static void list_file(struct pack *pack, const char *name)
{
    size_t size;
    const unsigned char *bytes = file_map(joined(pack->folder, "/", name), &size);
    APPEND(pack->files, ((struct packed_file){name, size, checksum(bytes, size)}));
}

struct pack pack_write(const struct snapshot *snapshot, enum part part,
                       const struct address_map *image, struct spans spans)
{
    struct pack pack = {snapshot, part, temporary_folder(), .pages = spans_pages(spans)};
    list_nodes(&pack);
    uint64_t total = spans_size(pack.pages);
    for (size_t i = 0, size; i < pack.cubins.count; i++) {
        file_map(pack.cubins.items[i], &size);
        total += size;
    }
    if (part == KEPT)
        require_small(total);
    write_memory(&pack, image, spans);
    list_file(&pack, "memory.bin");
    for (size_t i = 0, size; i < pack.cubins.count; i++) {
        const unsigned char *bytes = file_map(pack.cubins.items[i], &size);
        write_in(pack.folder, text_of(CUBIN_NAME, i + 1), bytes, size);
        list_file(&pack, text_of(CUBIN_NAME, i + 1));
    }
    const char *source = pack_source(&pack);
    write_in(pack.folder, "replay.c", source, strlen(source));
    return pack;
}
