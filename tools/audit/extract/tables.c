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

static void print_kernel(const struct pack *pack, uint32_t node, FILE *out)
{
    const struct launch *launch = &pack->snapshot->selection.launch;
    const struct task *task = launch_task(launch, node);
    const struct saved_node *saved = &pack->snapshot->nodes[node];
    fprintf(out, "KERNEL,\n     .grid = %s, .block = %s", triple(task->grid), triple(task->block));
    if (saved->cluster[0])
        fprintf(out, ", .cluster = %s", triple(saved->cluster));
    if (saved->shared_bytes)
        fprintf(out, ", .shared_bytes = %u", saved->shared_bytes);
    fprintf(out, "%s, .cubin = %zu,\n     .symbol = %s",
            saved->cooperative ? ", .cooperative = 1" : "",
            index_of(pack->cubins, snapshot_cubin(pack->snapshot, node)) + 1,
            literal(launch->process->texts.items[task->name]));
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
    const struct launch *launch = &pack->snapshot->selection.launch;
    fputs("const struct node nodes[] = {\n", out);
    for (size_t i = 0; i < pack->nodes.count; i++) {
        const uint32_t node = pack->nodes.items[i];
        const struct participant participant =
            participant_of(launch->process, (struct operation){launch->op, node}, ROLE_RUNS);
        fprintf(out, "    {%u, %s, %s, ", node, literal(short_name(participant.name)),
                literal(participant.location));
        if (participant.kind == TASK_KERNEL)
            print_kernel(pack, node, out);
        else
            print_transfer(launch_task(launch, node), &pack->snapshot->nodes[node], out);
        fputs("},\n", out);
    }
    fputs("    {0},\n};\n\n", out);
}

/*
 * Prints the edges into `to`. The replayer leaves out nodes that do no work, such as events, so the
 * search goes on backwards through those: kernel 1 -> event 2 -> kernel 3 prints the edge 1 -> 3.
 * Only an edge that leads straight into `to` can stay programmatic. `visited` holds, for each node,
 * the last `to` whose search reached it.
 */
static void print_edges_into(const struct pack *pack, uint32_t to, uint32_t *visited, bool fixed,
                             FILE *out)
{
    const struct node_selection *selection = &pack->snapshot->selection;
    LIST_OF(uint32_t) open = {0};
    APPEND(open, to);
    for (size_t i = 0; i < open.count; i++) {
        const struct node *node = &selection->launch.graph->nodes.items[open.items[i]];
        for (size_t e = 0; e < node->edges.count; e++) {
            const struct edge edge = node->edges.items[e];
            if (selection->parts[edge.from] != pack->part || visited[edge.from] == to)
                continue;
            visited[edge.from] = to;
            if (does_work(launch_task(&selection->launch, edge.from)))
                fprintf(out, "    {%u, %u, %s},\n", edge.from, to,
                        edge.programmatic && edge.to == to && !fixed ? "true" : "false");
            else
                APPEND(open, edge.from);
        }
    }
}

static void print_own_edges(const struct pack *pack, bool fixed, FILE *out)
{
    uint32_t *visited =
        allocate(pack->snapshot->selection.launch.graph->node_count + 1, sizeof *visited);
    for (size_t i = 0; i < pack->nodes.count; i++)
        print_edges_into(pack, pack->nodes.items[i], visited, fixed, out);
}

static void print_edges(const struct pack *pack, FILE *out)
{
    const struct node_selection *selection = &pack->snapshot->selection;
    fputs("const struct edge edges[] = {\n", out);
    if (pack->part != KEPT || !has_fix(selection)) {
        print_own_edges(pack, false, out);
    } else if (selection->reported->finding.kind == FINDING_UNORDERED) {
        fprintf(out,
                "#ifdef FIXED /* FIX: the edge that the program's graph lacks. */\n"
                "    {%u, %u, false},\n"
                "#else /* BUG: with no edge, this order is legal too. It is forced, so that it "
                "shows. */\n"
                "    {%u, %u, false},\n#endif\n",
                selection->earlier, selection->later, selection->later, selection->earlier);
    } else {
        fputs("#ifdef FIXED /* FIX: full edges. */\n", out);
        print_own_edges(pack, true, out);
        fputs("#else /* BUG: a programmatic edge lets the kernel start, and load, too soon. */\n",
              out);
        print_own_edges(pack, false, out);
        fputs("#endif\n", out);
    }
    fputs("    {0},\n};\n\n", out);
}

static void print_bundle(const struct pack *pack, const char *title, FILE *out)
{
    const struct node_selection *selection = &pack->snapshot->selection;
    fprintf(out,
            "const struct bundle bundle = {%s, \"%s\", .sm = %u, .memory_size = %" PRIu64 "};\n",
            !selection->reported ? "SAME_BYTES"
            : has_fix(selection) ? "SHOW_RACE"
                                 : "SHOW_NODE",
            title, pack->snapshot->sm, spans_size(pack->pages));
}

static void print_files(const struct pack *pack, FILE *out)
{
    const struct node_selection *selection = &pack->snapshot->selection;
    fputs("const struct file files[] = {\n", out);
    for (const struct packed_file *file = pack->files.items;
         file < pack->files.items + pack->files.count; file++)
        fprintf(out, "    {\"%s\", %" PRIu64 ", %#" PRIx64 "},\n", file->name, file->size,
                file->checksum);
    fputs("    {0},\n};\n\n", out);
    if (!has_fix(selection)) {
        print_bundle(pack,
                     selection->reported ? text_of("node %u", selection->earlier)
                                         : text_of("graph %u", selection->launch.graph->number),
                     out);
        return;
    }
    fputs("#ifdef FIXED\n", out);
    print_bundle(pack, text_of("node %u, then node %u", selection->earlier, selection->later), out);
    fputs("#else\n", out);
    print_bundle(pack,
                 selection->reported->finding.kind == FINDING_UNORDERED
                     ? text_of("node %u, then node %u", selection->later, selection->earlier)
                     : text_of("node %u starts early", selection->later),
                 out);
    fputs("#endif\n", out);
}

static void print_heading(const struct node_selection *selection, FILE *out)
{
    if (selection->reported)
        fprintf(out, "/*\n * Extracted from a CUDA graph, in which %s.\n",
                selection->reported->message);
    else
        fputs("/*\n * One launch of a CUDA graph, with the results that it gave.\n", out);
    fputs(" * It makes 3 direct calls and 30 replays, each from the saved memory. It exits with 1 "
          "if bytes\n * are wrong, 2 on an error, and 77 if it cannot tell. In this folder:\n *\n",
          out);
    fprintf(out, " *   %s\n", join(all_commands(selection), "\n *   "));
    fputs(" */\n#define _POSIX_C_SOURCE 200809L\n\n", out);
}

const char *pack_source(const struct pack *pack)
{
    struct capture capture;
    FILE *out = capture_begin(&capture);
    print_heading(&pack->snapshot->selection, out);
    print_part("format.h", out);
    print_part("replay.h", out);
    fputs("/* The tables. */\n\n", out);
    print_nodes(pack, out);
    print_edges(pack, out);
    print_files(pack, out);
    fputc('\n', out);
    print_part(pack->part == KEPT ? "trials.c" : "advance.c", out);
    print_part("gpu.c", out);
    print_part("files.c", out);
    return capture_end(&capture);
}
