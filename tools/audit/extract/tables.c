/* replay.c: the tables of one bundle, among the files of tools/audit/extract/replay/. */
#include "audit/recording/names.h"
#include "extraction.h"
#include "system/files.h"

#include <inttypes.h>
#include <string.h>

/* In quotes. A question mark could start a trigraph. */
static const char *literal(const char *text)
{
    struct capture capture;
    FILE *out = capture_begin(&capture);
    for (const unsigned char *at = (const unsigned char *)text; *at; at++)
        fprintf(out, *at < ' ' || *at > '~' || strchr("\"\\?", *at) ? "\\%03o" : "%c", *at);
    return text_of("\"%s\"", capture_end(&capture));
}

/* Without a header's guard, or the lines that include the other parts. */
static void print_part(const char *name, FILE *out)
{
    const struct strings lines = split(
        file_read(home_path(joined("src/tools/audit/extract/replay", "/", name)), NULL), '\n');
    bool after_blank = true;
    for (size_t i = 0; i < lines.count; i++) {
        const char *line = lines.items[i];
        if (strstr(line, " WRONGROWS_REPLAY") || same(line, "#endif") ||
            strstr(line, "#include \"") || (after_blank && !*line))
            continue;
        fprintf(out, "%s\n", line);
        after_blank = !*line;
    }
    fputs(after_blank ? "" : "\n", out);
}

static const char *triple(const uint32_t numbers[3])
{
    return text_of("{%u, %u, %u}", numbers[0], numbers[1], numbers[2]);
}

static void print_kernel(const struct pack *pack, struct packed_node packed, FILE *out)
{
    const struct task *task = packed_task(packed);
    const struct saved_node *saved = &packed.side->nodes[packed.node];
    fprintf(out, "KERNEL,\n     .grid = %s, .block = %s", triple(task->grid), triple(task->block));
    if (saved->cluster[0])
        fprintf(out, ", .cluster = %s", triple(saved->cluster));
    if (saved->shared_bytes)
        fprintf(out, ", .shared_bytes = %u", saved->shared_bytes);
    fprintf(out, "%s, .cubin = %zu,\n     .symbol = %s",
            saved->cooperative ? ", .cooperative = 1" : "",
            index_of(pack->cubins, saved_cubin(pack->extraction, saved->cubin)) + 1,
            literal(packed.side->launch.process->texts.items[task->name]));
}

static void print_transfer(const struct task *task, const struct saved_node *saved, FILE *out)
{
    const bool flat = task->to.rows == 1;
    fprintf(out,
            "%s,\n     .width = %" PRIu64 ", .rows = %" PRIu64 ", .to = %#" PRIx64
            ", .to_pitch = %" PRIu64 ",\n     ",
            task->kind == TASK_COPY ? "COPY" : "MEMSET", task->to.width, task->to.rows,
            task->to.address, flat ? task->to.width : task->to.pitch);
    if (task->kind == TASK_COPY)
        fprintf(out, ".from = %#" PRIx64 ", .from_pitch = %" PRIu64, task->from.address,
                flat ? task->from.width : task->from.pitch);
    else
        fprintf(out, ".value = %#x, .element_size = %u", task->value, saved->element_size);
}

static void print_nodes(const struct pack *pack, FILE *out)
{
    fputs("const struct node nodes[] = {\n", out);
    for (size_t i = 0; i < pack->nodes.count; i++) {
        const struct packed_node packed = pack->nodes.items[i];
        const struct launch *launch = &packed.side->launch;
        const struct participant participant =
            participant_of(launch->process, launch_operation(launch, packed.node), ROLE_RUNS);
        fprintf(out, "    {%u, %s, %s, ", packed.number, literal(short_name(participant.name)),
                literal(participant.location));
        if (participant.kind == TASK_KERNEL)
            print_kernel(pack, packed, out);
        else
            print_transfer(packed_task(packed), &packed.side->nodes[packed.node], out);
        fputs("},\n", out);
    }
    fputs("    {0},\n};\n\n", out);
}

static void print_constants(const struct pack *pack, FILE *out)
{
    fputs("struct constant constants[] = {\n", out);
    for (size_t i = 0; i < pack->constants.count; i++) {
        const struct packed_constant *constant = &pack->constants.items[i];
        fprintf(out, "    {%s, .cubin = %zu, .saved_at = %#" PRIx64 ", .size = %" PRIu64 "},\n",
                literal(constant->name), constant->cubin, constant->memory.address,
                constant->memory.size);
    }
    fputs("    {0},\n};\n\n", out);
}

/*
 * Prints the edges into `to`. The replayer leaves out nodes that do no work, such as events, so the
 * search goes on backwards through those: kernel 1 -> event 2 -> kernel 3 prints the edge 1 -> 3.
 * Only an edge that leads straight into `to` can stay programmatic. `visited` holds, for each node,
 * the last `to` whose search reached it.
 */
static void print_edges_into(const struct side *side, uint32_t to, uint32_t *visited, bool fixed,
                             FILE *out)
{
    LIST_OF(uint32_t) open = {0};
    APPEND(open, to);
    for (size_t i = 0; i < open.count; i++) {
        const struct node *node = &side->launch.graph->nodes.items[open.items[i]];
        for (size_t e = 0; e < node->edges.count; e++) {
            const struct edge edge = node->edges.items[e];
            if (side->parts[edge.from] != KEPT || visited[edge.from] == to)
                continue;
            visited[edge.from] = to;
            if (does_work(launch_task(&side->launch, edge.from)))
                fprintf(out, "    {%u, %u, %s},\n", edge.from, to,
                        edge.programmatic && edge.to == to && !fixed ? "true" : "false");
            else
                APPEND(open, edge.from);
        }
    }
}

static void print_own_edges(const struct pack *pack, bool fixed, FILE *out)
{
    const struct side *side = &pack->extraction->sides[0];
    if (pack->extraction->side_count == 2) {
        fprintf(out, "    {1, 2, %s},\n", fixed ? "false" : "true");
        return;
    }
    uint32_t *visited = allocate(side->launch.graph->node_count + 1, sizeof *visited);
    for (size_t i = 0; i < pack->nodes.count; i++)
        print_edges_into(side, pack->nodes.items[i].node, visited, fixed, out);
}

static void print_edges(const struct pack *pack, FILE *out)
{
    const struct extraction *extraction = pack->extraction;
    fputs("const struct edge edges[] = {\n", out);
    if (extraction->shape == BRANCHES) {
        fprintf(out,
                "#ifdef FIXED /* FIX: the edge that the program's graph lacks. */\n"
                "    {%u, %u, false},\n"
                "#else /* BUG: with no edge, this order is legal too. It is forced, so that it "
                "shows. */\n"
                "    {%u, %u, false},\n#endif\n",
                extraction->earlier, extraction->later, extraction->later, extraction->earlier);
    } else if (extraction->shape == EARLY_START) {
        fputs("#ifdef FIXED /* FIX: full edges. */\n", out);
        print_own_edges(pack, true, out);
        fputs("#else /* BUG: a programmatic edge lets the kernel start, and load, too soon. */\n",
              out);
        print_own_edges(pack, false, out);
        fputs("#endif\n", out);
    } else {
        print_own_edges(pack, false, out);
    }
    fputs("    {0},\n};\n\n", out);
}

static void print_files(const struct pack *pack, FILE *out)
{
    fputs("const struct file files[] = {\n", out);
    for (const struct packed_file *file = pack->files.items;
         file < pack->files.items + pack->files.count; file++)
        fprintf(out, "    {\"%s\", %" PRIu64 ", %#" PRIx64 "},\n", file->name, file->size,
                file->checksum);
    fputs("    {0},\n};\n\n", out);
}

static const char *title_of(const struct pack *pack, bool fixed)
{
    const struct extraction *extraction = pack->extraction;
    const uint32_t first = pack->nodes.items[0].number,
                   last = pack->nodes.items[pack->nodes.count - 1].number;
    switch (extraction->shape) {
    case WHOLE_LAUNCH:
        return text_of("graph %u", extraction->sides[0].launch.graph->number);
    case ONE_OPERATION:
        return text_of("node %u", first);
    case STREAMS:
        return fixed ? "two streams, with the wait" : "two streams, with no wait";
    default:
        if (extraction->shape == EARLY_START && !fixed)
            return text_of("node %u starts early", last);
        return text_of("node %u, then node %u", fixed ? first : last, fixed ? last : first);
    }
}

static void print_variant(const struct pack *pack, bool fixed, FILE *out)
{
    const struct extraction *extraction = pack->extraction;
    fprintf(out,
            "const struct bundle bundle = {%s, \"%s\", .sm = %u, .memory_size = %" PRIu64 "};\n",
            extraction->shape == WHOLE_LAUNCH ? "SAME_BYTES"
            : has_fix(extraction)             ? "SHOW_RACE"
                                              : "SHOW_NODE",
            title_of(pack, fixed), extraction->sm, spans_size(pack->pages));
}

static void print_variants(const struct pack *pack, FILE *out)
{
    const bool has_two = has_fix(pack->extraction);
    if (has_two) {
        fputs("#ifdef FIXED\n", out);
        print_variant(pack, true, out);
        fputs("#else\n", out);
    }
    print_variant(pack, false, out);
    fputs(has_two ? "#endif\n\n" : "\n", out);
}

static void print_heading(const struct extraction *extraction, FILE *out)
{
    if (extraction->reported)
        fprintf(out, "/*\n * Extracted from a CUDA program, in which %s.\n",
                extraction->reported->message);
    else
        fputs("/*\n * One launch of a CUDA graph, with the results that it gave.\n", out);
    fputs(" * It makes 3 direct calls and 30 replays, each from the saved memory. It exits with 1 "
          "if bytes\n * are wrong, 2 on an error, and 77 if it cannot tell. In this folder:\n *\n",
          out);
    fprintf(out, " *   %s\n", join(all_commands(extraction), "\n *   "));
    fputs(" */\n#define _POSIX_C_SOURCE 200809L\n\n", out);
}

const char *pack_source(const struct pack *pack)
{
    const bool in_streams = pack->extraction->shape == STREAMS;
    struct capture capture;
    FILE *out = capture_begin(&capture);
    print_heading(pack->extraction, out);
    print_part("format.h", out);
    print_part("replay.h", out);
    fputs("/* The tables. */\n\n", out);
    print_nodes(pack, out);
    if (pack->is_bundle && !in_streams)
        print_edges(pack, out);
    print_constants(pack, out);
    print_files(pack, out);
    print_variants(pack, out);
    if (pack->is_bundle)
        print_part(in_streams ? "streams.c" : "graph.c", out);
    print_part(pack->is_bundle ? "trials.c" : "once.c", out);
    print_part("gpu.c", out);
    print_part("files.c", out);
    return capture_end(&capture);
}
