/* Writing the files of a replayer: its source, its memory and its cubins. */
#include "extraction.h"

#include "audit/extract/replay/format.h"
#include "system/files.h"
#include "system/temporary.h"

#include <assert.h>
#include <errno.h>
#include <string.h>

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

struct strings all_commands(const struct extraction *extraction)
{
    struct strings commands = STRINGS("CUDA_HOME=${CUDA_HOME:-/usr/local/cuda}");
    for (int fixed = 0; fixed <= has_fix(extraction); fixed++) {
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
 * The order of capture is that of the nodes' numbers. A graph that was made by hand may have an
 * edge that leads backwards, and then a topological order is used.
 */
struct packed_nodes nodes_of_part(const struct side *side, enum part part)
{
    const struct graph *graph = side->launch.graph;
    bool forward = true;
    for (uint32_t node = 1; node <= graph->node_count; node++) {
        const struct node *its = &graph->nodes.items[node];
        for (size_t e = 0; e < its->edges.count; e++)
            forward &= its->edges.items[e].from < node;
    }
    struct packed_nodes nodes = {0};
    for (uint32_t i = 0; i < graph->node_count; i++) {
        const uint32_t node = forward ? i + 1 : graph->sorted[i];
        if (side->parts[node] == part && does_work(launch_task(&side->launch, node)))
            APPEND(nodes, ((struct packed_node){side, node, node}));
    }
    return nodes;
}

struct packed_nodes kept_nodes(const struct extraction *extraction)
{
    const struct side *first = &extraction->sides[0], *last = last_side(extraction);
    if (first == last && extraction->shape != BRANCHES)
        return nodes_of_part(first, KEPT);
    const uint32_t earlier = extraction->earlier, later = extraction->later;
    struct packed_nodes nodes = {0};
    APPEND(nodes, ((struct packed_node){first, earlier, first == last ? earlier : 1}));
    APPEND(nodes, ((struct packed_node){last, later, first == last ? later : 2}));
    return nodes;
}

/* Lists each kernel's cubin, with its __constant__ variables. Returns the memory of those. */
static struct spans list_modules(struct pack *pack)
{
    struct address_map memory = {0};
    for (size_t i = 0; i < pack->nodes.count; i++) {
        const struct side *side = pack->nodes.items[i].side;
        const uint32_t cubin = side->nodes[pack->nodes.items[i].node].cubin;
        const char *path = saved_cubin(pack->extraction, cubin);
        if (packed_task(pack->nodes.items[i])->kind != TASK_KERNEL || contains(pack->cubins, path))
            continue;
        APPEND(pack->cubins, path);
        for (size_t n = 0; n < side->constants.count; n++) {
            const struct saved_memory constant = side->constants.items[n];
            if (constant.cubin != cubin)
                continue;
            const char *name = side->launch.process->texts.items[constant.name];
            APPEND(pack->constants, ((struct packed_constant){constant, name, pack->cubins.count}));
            map_add_span(&memory,
                         (struct span){constant.address, constant.address + constant.size});
        }
    }
    return take_spans(&memory);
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
        const char *arguments = packed_task(pack->nodes.items[i])->arguments;
        while (arguments && *arguments) {
            size_t size;
            const unsigned char *bytes = next_argument(&arguments, &size);
            put_record(out, (struct record){ARGUMENT, pack->nodes.items[i].number, size}, bytes);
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
        assert(before && after); /* the spans are cut down to the image */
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
        pack->extraction->shape == WHOLE_LAUNCH ? &pack->extraction->sides[0].after : NULL;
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

static struct pack write_pack(struct pack pack, const struct address_map *image, struct spans spans,
                              uint64_t unit)
{
    spans = spans_union(spans, list_modules(&pack));
    pack.folder = temporary_folder();
    pack.pages = spans_rounded(spans, unit);
    uint64_t total = spans_size(pack.pages);
    for (size_t i = 0, size; i < pack.cubins.count; i++) {
        file_map(pack.cubins.items[i], &size);
        total += size;
    }
    if (pack.is_bundle)
        require_small(total);
    write_memory(&pack, image, spans_shared(spans, image_spans(image)));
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

struct pack pack_bundle(const struct extraction *extraction, const struct address_map *image,
                        struct spans spans)
{
    return write_pack((struct pack){extraction, kept_nodes(extraction), .is_bundle = true}, image,
                      spans, SPAN_PAGE);
}

struct pack pack_to_run_once(const struct extraction *extraction, struct packed_nodes nodes,
                             const struct address_map *image, struct spans spans, uint64_t unit)
{
    return write_pack((struct pack){extraction, nodes, .is_bundle = false}, image, spans, unit);
}
