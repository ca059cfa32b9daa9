/* report.md, for a bundle that was extracted from a program. */
#include "extraction.h"

#include "audit/recording/names.h"
#include "system/files.h"
#include "system/page.h"
#include "system/version.h"

#include <inttypes.h>
#include <string.h>
#include <sys/utsname.h>
#include <time.h>

static void print_finding(struct page *page, const struct extraction *extraction, bool has_picture)
{
    const struct finding *finding = &extraction->reported->finding;
    const struct launch *launch = &extraction->sides[0].launch;
    const char *where =
        extraction->side_count == 2 || launch->direct
            ? ""
            : text_of(" in launch %" PRIu64 " of a graph of %s", launch->earlier + 1,
                      counted(launch->graph->node_count, "node"));
    page_paragraph(page, PLAIN,
                   text_of("The audit of wrongrows found this%s (%s: %s).", where,
                           level_word(finding->level), kind_word(finding->kind)));
    struct grid grid = grid_with("Access|Operation|Position|Origin");
    for (const struct participant *participant = finding->participants;
         participant < finding->participants + finding->participant_count; participant++) {
        grid_row(&grid, PLAIN, role_word(participant->role));
        grid_cell(&grid, PLAIN, short_name(participant->name));
        grid_cell(&grid, PLAIN, participant_position(finding->process, participant));
        grid_cell(&grid, PLAIN, participant_origin(participant));
    }
    page_grid(page, &grid);
    const struct waits waits = waits_to_show(extraction->reported);
    for (size_t i = 0; i < waits.count; i++) {
        struct wait wait = waits.items[i];
        wait.before = without_folder(wait.before);
        wait.awaited = without_folder(wait.awaited);
        page_paragraph(page, PLAIN, text_of("A missing wait: %s.", wait_text(&wait)));
    }
    if (finding->doubt)
        page_paragraph(page, PLAIN, text_of("It was only possible: %s.", finding->doubt));
    if (has_picture)
        fputs("\n![The nodes and their conflict](" PICTURE_NAME ")\n", page->out);
}

static const char *expectation(const struct pack *pack)
{
    const enum shape shape = pack->extraction->shape;
    if (shape == WHOLE_LAUNCH)
        return "Every trial leaves the bytes that the program's own launch left. Memory that "
               "differs between plain replays, as sums by float atomics do, is noise and is not "
               "judged.";
    if (shape == ONE_OPERATION)
        return "The same memory gives the same result in every trial. No result is known to be "
               "right, so each is compared with a first run.";
    if (shape == STREAMS)
        return "The result is that of the two operations in the order in which the program issued "
               "them. The direct calls take that order, in one stream. But the program does not "
               "make the second wait for the first. So each replay issues them in two streams, and "
               "holds the first stream back, as earlier work in it could. -DFIXED adds the missing "
               "wait.";
    return text_of("The result is that of node %u and then node %u, the program's order, which "
                   "the direct calls take. %s",
                   pack->nodes.items[0].number, pack->nodes.items[pack->nodes.count - 1].number,
                   shape == BRANCHES
                       ? "The program's graph allows the other order too, and the replays force "
                         "it. -DFIXED adds the missing edge instead."
                       : "The replays have a programmatic edge, and -DFIXED makes it a full one.");
}

static const char *purpose(const struct pack *pack, const char *name)
{
    if (same(name, "replay.c"))
        return text_of("the program, with a table of %s",
                       counted((long)pack->nodes.count, "operation"));
    if (same(name, "memory.bin"))
        return pack->extraction->reported
                   ? "the kernels' arguments, and the memory just before the operations"
                   : "the kernels' arguments, and the memory before and after the launch";
    return same(name, PICTURE_NAME) ? "the picture" : "the machine code of a whole module";
}

static void print_contents(struct page *page, const struct pack *pack, struct strings names)
{
    struct grid grid = grid_with("File|Bytes|Holds");
    for (size_t i = 0, size; i < names.count; i++) {
        file_map(joined(pack->folder, "/", names.items[i]), &size);
        grid_row(&grid, PLAIN, names.items[i]);
        grid_cell(&grid, PLAIN, text_of("%zu", size));
        grid_cell(&grid, PLAIN, purpose(pack, names.items[i]));
    }
    page_grid(page, &grid);
    long partly_traced = 0;
    for (size_t i = 0; i < pack->nodes.count; i++) {
        const struct launch *launch = &pack->nodes.items[i].side->launch;
        const struct operation operation = launch_operation(launch, pack->nodes.items[i].node);
        partly_traced += task_of(launch->process, operation)->kind == TASK_KERNEL &&
                         observed_of(launch->process, operation)->tracing != FULLY_TRACED;
    }
    page_paragraph(
        page, PLAIN,
        "Check before you share this folder. memory.bin is your data, such as inputs and "
        "weights. A cubin is compiled code that may be other people's, under their "
        "licence, and it may hold the paths that it was built from.");
    if (partly_traced)
        page_paragraph(page, PLAIN,
                       text_of("The audit traced %s only partly. So memory.bin has each whole "
                               "allocation that the arguments point into, with whatever else was "
                               "there.",
                               counted(partly_traced, "kernel")));
}

static void print_environment(struct page *page, const struct pack *pack)
{
    const struct launch *launch = &pack->extraction->sides[0].launch;
    const struct process *process = launch->process;
    const uint32_t stream = process->submissions.items[launch->op]->stream;
    page_item(page,
              text_of("GPU: %s", process->devices.items[process->streams.items[stream].device]));
    struct utsname system; /* not its release: a home-built kernel's can name its builder */
    if (uname(&system) >= 0)
        page_item(page, text_of("System: %s %s", system.sysname, system.machine));
    char date[16];
    const time_t now = time(NULL);
    strftime(date, sizeof date, "%Y-%m-%d", gmtime(&now));
    page_item(page, text_of("Date: %s", date));
    page_item(page, text_of("Made by: wrongrows %s (commit %s). %s", kit_version, kit_commit,
                            pack->extraction->reported
                                ? "One run of the program was audited, and a later one saved."
                                : "The launch was saved under the audit."));
}

const char *report_file_text(const struct pack *pack, const struct verification *verification,
                             struct strings names)
{
    const struct extraction *extraction = pack->extraction;
    const struct launch *launch = &extraction->sides[0].launch;
    struct capture capture;
    struct page page = {.out = capture_begin(&capture), .markdown = true, .started = true};
    if (extraction->reported) {
        fprintf(page.out, "# In a CUDA %s, %s\n",
                extraction->side_count == 2 || launch->direct ? "program" : "graph",
                extraction->reported->message);
        page_section(&page, "Finding");
        print_finding(&page, extraction, contains(names, PICTURE_NAME));
    } else {
        fprintf(page.out, "# Launch %" PRIu64 " of CUDA graph %u, with its results\n",
                launch->earlier + 1, launch->graph->number);
    }
    page_section(&page, "To reproduce");
    page_paragraph(
        &page, PLAIN,
        text_of("replay.c needs a C compiler, cuda.h from CUDA 12.4 or later, the driver "
                "and %s. In its folder:",
                extraction->sm ? text_of("an SM%u GPU", extraction->sm) : "a GPU"));
    page_verbatim(&page, all_commands(extraction));
    page_paragraph(&page, PLAIN,
                   "It makes 3 direct calls and 30 replays, or as many as its argument says, "
                   "each from the saved memory. It exits with 1 if any byte is wrong, 2 on an "
                   "error, and 77 if it cannot tell.");
    page_section(&page, "Expected");
    page_paragraph(&page, PLAIN, expectation(pack));
    page_section(&page, "Observed");
    page_paragraph(&page, PLAIN, verification->verdict);
    page_verbatim(&page, verification->transcript);
    page_section(&page, "Contents");
    print_contents(&page, pack, names);
    page_section(&page, "Environment");
    print_environment(&page, pack);
    return capture_end(&capture);
}
