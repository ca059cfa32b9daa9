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

struct bundle_draft {
    struct extraction extraction;
    struct pack pack;
    struct verification verification;
};

static void pack_and_verify(struct bundle_draft *draft, const struct extract_options *options)
{
    const struct extraction *extraction = &draft->extraction;
    struct start start = find_start(extraction, options);
    struct spans spans = kept_memory(extraction);
    if (has_fix(extraction))
        spans = spans_union(spans, try_wrong_order(extraction, &start.image, options));
    draft->pack = pack_bundle(extraction, &start.image, spans);
    draft->verification = verify(&draft->pack, &start, options);
    map_clear(&start.image);
}

/* Tries the finding's choices, until the wrong order makes a difference. */
static void draft_finding(struct bundle_draft *draft, const struct subject *subject,
                          const struct first_run *first, const struct extract_options *options)
{
    const struct choices choices = select_finding(&first->report, options->finding);
    for (size_t i = 0; i < choices.count && (i == 0 || draft->verification.clean); i++) {
        if (i > 0)
            complain("that race gave no wrong byte, so another of the same finding is tried");
        extraction_free(&draft->extraction);
        draft->extraction = save_choice(subject, options, first, &choices.items[i]);
        pack_and_verify(draft, options);
    }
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
    struct first_run first = {0};
    struct bundle_draft draft = {0};
    if (options->graph) {
        draft.extraction = save_whole(&subject, options);
        pack_and_verify(&draft, options);
    } else {
        first = audit_subject(&subject, options);
        draft_finding(&draft, &subject, &first, options);
    }
    const struct pack *pack = &draft.pack;
    const struct reported *reported = draft.extraction.reported;

    struct strings names = STRINGS("replay.c");
    for (size_t i = 0; i < pack->files.count; i++)
        APPEND(names, pack->files.items[i].name);
    if (reported && draw(first.report, *reported, pack->folder))
        APPEND(names, PICTURE_NAME);
    const char *text = report_file_text(pack, &draft.verification, names);
    write_in(pack->folder, "report.md", text, strlen(text));
    APPEND(names, "report.md");
    publish(pack->folder, names, options);

    struct page page = page_on(stdout, false);
    page_verbatim(&page, draft.verification.transcript);
    page_paragraph(&page, PLAIN, draft.verification.verdict);
    page_paragraph(&page, PLAIN,
                   text_of("Wrote %s, with %s. It holds your data and compiled kernels: read its "
                           "report.md before you share it. To build and run it, in that folder:",
                           options->output, counted((long)pack->nodes.count, "operation")));
    page_verbatim(&page, all_commands(&draft.extraction));
    extraction_free(&draft.extraction);
    if (draft.verification.failed)
        die("the run for the report failed");
    return EXIT_CLEAN;
}
