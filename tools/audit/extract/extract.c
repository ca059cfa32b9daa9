#include "extraction.h"

#include "audit/report/graphviz.h"
#include "system/files.h"
#include "system/page.h"

#include <string.h>

static void check_usage(const struct extract_options *options)
{
    if (options->finding && options->graph)
        die("give --finding or --graph, and not both");
    if (options->graph && options->trace.launches)
        die("--graph saves one launch, so it takes no --launches; --skip chooses which");

    if (options->subject.backend == BACKEND_MODEL ||
        (has_ending(options->subject.command.items[0], ".cu") && !gpu_is_present()))
        die("a bundle is extracted from a program on a GPU, since the CPU model has no machine "
            "code");
}

static struct snapshot snapshot_of_finding(const struct subject *subject,
                                           const struct extract_options *options,
                                           struct report *report)
{
    const struct recording *recording = record_subject(
        subject, collector_to_audit(options->subject.backend, options->trace, false));
    *report = report_of(recording, NULL, (struct ignores){0});
    report_print(report, stderr);
    struct node_selection selection = select_finding(report, options->finding);
    complain(text_of("running the command again, to save launch %ld of graph %u",
                     (long)selection.launch.earlier + 1, selection.launch.graph->number));
    const struct snapshot snapshot = take_snapshot(subject, options, &selection);
    map_clear(&selection.launch.memory);
    return snapshot;
}

static struct pack pack_kept(const struct snapshot *snapshot, const struct extract_options *options)
{
    const struct spans spans = selection_memory(&snapshot->selection, KEPT);
    if (!selection_memory(&snapshot->selection, LEADS_UP).count)
        return pack_write(snapshot, KEPT, &snapshot->before, spans);
    struct address_map advanced = advance(snapshot, options);
    const struct pack pack = pack_write(snapshot, KEPT, &advanced, spans);
    map_clear(&advanced);
    return pack;
}

/* Of that finding alone. A bundle is whole without it. */
static bool draw(struct report report, struct reported reported, const char *folder)
{
    reported.cause = NULL;
    report.findings.items = &reported;
    report.findings.count = 1;
    report.errors = report.possible = 0;
    return find_program("dot") && !draw_report(&report, joined(folder, "/", PICTURE_NAME));
}

int extract_bundle(const struct extract_options *options)
{
    check_usage(options);
    require_output(options);
    require_compiler();
    const struct subject subject = subject_prepare(&options->subject, AUDIT_SCHEDULE);
    struct report report = {0};
    struct snapshot snapshot = options->graph ? take_snapshot(&subject, options, NULL)
                                              : snapshot_of_finding(&subject, options, &report);
    const struct pack pack = pack_kept(&snapshot, options);
    const struct verification verification = verify(&pack, options);

    struct strings names = STRINGS("replay.c");
    for (size_t i = 0; i < pack.files.count; i++)
        APPEND(names, pack.files.items[i].name);
    if (snapshot.selection.reported && draw(report, *snapshot.selection.reported, pack.folder))
        APPEND(names, PICTURE_NAME);
    const char *text = report_file_text(&pack, &verification, names);
    write_in(pack.folder, "report.md", text, strlen(text));
    APPEND(names, "report.md");
    publish(pack.folder, names, options);

    struct page page = page_on(stdout, false);
    page_verbatim(&page, verification.transcript);
    page_paragraph(&page, PLAIN, verification.verdict);
    page_paragraph(&page, PLAIN,
                   text_of("Wrote %s, with %s. It holds your data and compiled kernels: read its "
                           "report.md before you share it. To build and run it, in that folder:",
                           options->output, counted((long)pack.nodes.count, "node")));
    page_verbatim(&page, all_commands(&snapshot.selection));
    snapshot_free(&snapshot);
    if (verification.failed)
        die("the run for the report failed");
    return EXIT_CLEAN;
}
