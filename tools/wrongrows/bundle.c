#include "audit/extract/extract.h"
#include "system/files.h"
#include "system/page.h"
#include "wrongrows/bundle/issue.h"
#include "wrongrows/cli/command.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void refuse_overwriting(const char *path, const struct options *options)
{
    struct stat node;
    if (!options->force && lstat(path, &node) == 0)
        die("%s exists; choose another folder, or add --force to overwrite it", path);
}

static void save(const char *path, const char *text, const struct options *options)
{
    refuse_overwriting(path, options); /* it may have appeared during the run */
    const char *failure = file_write(path, text, strlen(text));
    if (failure)
        die("%s", failure);
}

static _Noreturn void refuse_broken(const struct entry *bug, const struct bundle *bundle,
                                    struct strings errors)
{
    fprintf(stderr, "%s\n", join(errors, "\n"));
    die("cannot bundle %s: %s, so nothing was written", bug->name,
        bundle->standalone ? "its standalone.cu does not compile"
                           : "its sources do not compile as one file, where main.c must be valid "
                             "C++ too and share no name with step.cu");
}

static int bundle_bug(const char *name, struct options options)
{
    if (options.finding || options.graph || options.trace.launches ||
        options.trace.skip != NO_NUMBER || options.compiler.defines.count ||
        options.compiler.include_folders.count)
        die("--finding, --graph, --launches, --skip, -D and -I go with -- COMMAND, not with a bug");
    options.run.trials.explain = true;
    struct entry bug = catalogue_find(name, &options.run);
    const struct bundle bundle = bundle_make(&bug, options.standalone);

    const char *source = joined(options.output, "/", "repro.cu");
    const char *report = joined(options.output, "/", "report.md");
    refuse_overwriting(source, &options);
    refuse_overwriting(report, &options);
    const bool had_folder = file_exists(options.output);
    folder_require(options.output);
    file_require_writable(source);
    file_require_writable(report);

    const struct execution execution =
        execute((struct bugs){&bug, 1}, RUN_BUGGY | RUN_FIXED, &options.run);
    const struct rehearsal rehearsal = rehearse(&bundle, execution.results, &options.run);
    if (rehearsal.errors.count) {
        if (!had_folder)
            rmdir(options.output);
        refuse_broken(&bug, &bundle, rehearsal.errors);
    }
    save(source, bundle.source, &options);
    save(report, issue_text(&bug, &bundle, execution, &rehearsal), &options);

    struct page page = page_on(stdout, false);
    page_paragraph(&page, PLAIN, fallback_notice(execution.no_gpu));
    page_paragraph(
        &page, PLAIN,
        text_of("Wrote %s (%zu lines) and %s. %s To build and run it, in that folder:", source,
                split(bundle.source, '\n').count, report, rehearsal_summary(&rehearsal)));
    page_verbatim(&page, bundle.commands);
    for (size_t i = 0; i < execution.results.count; i++)
        if (is_error(&execution.results.items[i]))
            die("the run for the report failed: %s", execution.results.items[i].note);
    if (rehearsal.failure)
        die("the run for the report failed: %s", rehearsal.failure);
    return EXIT_CLEAN;
}

static int bundle(const struct options *options)
{
    const struct strings bugs = options->arguments, command = options->command;
    if (!bugs.count == !command.count)
        die("usage: wrongrows bundle BUG -o DIR, or wrongrows bundle -o DIR -- COMMAND [ARG...]; "
            "see `wrongrows bundle --help`");
    if (!options->output)
        die("bundle needs a folder to write to: -o DIR");
    if (bugs.count)
        return bundle_bug(bugs.items[0], *options);
    if (command.count == 1 &&
        file_exists(home_path(text_of("src/repros/%s/main.c", command.items[0]))))
        return bundle_bug(command.items[0], *options);
    if (options->run.trials.settings.count || options->standalone)
        die("--set and --standalone go with a bug, not with -- COMMAND");
    if (options->run.device)
        die("with a COMMAND, choose the GPU by CUDA_VISIBLE_DEVICES and not by --device");
    const struct extract_options extract = {
        .subject = {command, options->compiler, options->run.backend, .seed = NO_NUMBER},
        .trace = options->trace,
        .finding = options->finding,
        .graph = options->graph,
        .timeout = options->run.timeout,
        .output = options->output,
        .force = options->force};
    return extract_bundle(&extract);
}

const struct command bundle_command = {
    .name = "bundle",
    .arguments = "-o DIR BUG|-- CMD",
    .summary = "a reproducer of a bug or of your own program, and a report",
    .max_arguments = 1,
    .passing = PASSES_AFTER_DASHES,
    .options = "output force set standalone backend device timeout finding graph launches skip "
               "define include",
    .help =
        "For a BUG, writes DIR/repro.cu, which holds it and its fix and needs only nvcc, and\n"
        "DIR/report.md, with the results of a run on this machine. repro.cu is the bug's\n"
        "standalone.cu; with --set, or if there is none, it is the bug's sources joined. It is\n"
        "compiled first, with $NVCC or nvcc, or else for the CPU model. Exits with 0 once both\n"
        "are written, whatever the results, and with 2 on an error.\n"
        "\n"
        "For a command on a GPU, audits it, and runs it again to save the nodes of the first\n"
        "error inside a graph, or of --finding N. --graph N saves a whole launch with its\n"
        "results instead, in one run. DIR gets replay.c, which needs only cuda.h and the\n"
        "driver, the kernels, your data that they touch, and report.md.\n"
        "\n"
        "  wrongrows bundle -o report -- python serve.py\n"
        "  wrongrows bundle -o step --graph 1 --skip 10 -- python serve.py\n"
        "  wrongrows bundle frozen-scalar -o report\n"
        "  wrongrows bundle in-place-gather --set lengths=3,3,3,3 -o report --force\n",
    .main = bundle,
};
