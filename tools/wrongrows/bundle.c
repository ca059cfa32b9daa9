#include "wrongrows/bundle/bundle.h"
#include "audit/extract/extract.h"
#include "command.h"
#include "system/files.h"
#include "system/page.h"

#include <unistd.h>

struct bundle_options {
    struct arguments arguments;
    const char *output;
    bool force;
    struct run_options run;
    long standalone;                  /* for a bug */
    struct compiler_options compiler; /* this and the rest are for a command */
    struct trace_options trace;
    long finding, graph;
};

static struct bundle_options read_options(int argc, char **argv)
{
    struct bundle_options options = {.run = default_run_options(), .trace = DEFAULT_TRACE};
    struct option_rule rules[] = {
        SET_RULE(options.run.trials),
        MACHINE_RULES(options.run),
        COMPILER_RULES(options.compiler),
        TRACE_RULES(options.trace),
        {"finding", "N", "which of the audit's findings, counted from 1",
         .number = &options.finding, .min = 1, .max = INT32_MAX},
        {"graph", "N", "which graph, counted from 1", .number = &options.graph, .min = 1,
         .max = INT32_MAX},
        {"standalone", "N", "which of the bug's standalone files, if it has several (1)",
         .number = &options.standalone, .min = 1, .max = INT32_MAX},
        {"output", "DIR", "the folder to write to", .text = &options.output, .letter = 'o'},
        {"force", NULL, "overwrite files that exist", .flag = &options.force},
    };
    options.arguments = command_parse(&bundle_command, argc, argv, RULES(rules));
    settle_run_options(&options.run, NULL);
    return options;
}

static _Noreturn void refuse_broken(const struct entry *bug, const struct bundle *bundle,
                                    struct strings errors)
{
    fprintf(stderr, "%s\n", join(errors, "\n"));
    die("cannot bundle %s, so nothing was written: %s", bug->name,
        bundle->sources.count
            ? "its sources do not compile together as C++. main.c must share no name with step.cu, "
              "and its descriptor must keep the order of the members in common/bug.h"
            : "its standalone.cu does not compile");
}

static int bundle_bug(const char *name, struct bundle_options options)
{
    if (options.finding || options.graph || options.trace.launches ||
        options.trace.skip != NO_NUMBER || options.compiler.defines.count ||
        options.compiler.include_folders.count)
        die("--finding, --graph, --launches, --skip, -D and -I go with -- COMMAND, not with a bug");
    options.run.trials.explain = true;
    struct entry bug = catalogue_find(name, &options.run);
    const struct bundle bundle = bundle_make(&bug, options.standalone);

    const bool had_folder = file_exists(options.output);
    bundle_require_folder(options.output, options.force);

    const struct execution execution =
        execute((struct bugs){&bug, 1}, RUN_BUGGY | RUN_FIXED, &options.run);
    const struct bundle_run run = bundle_build_and_run(&bundle, execution.results, &options.run);
    if (run.errors.count) {
        if (!had_folder)
            rmdir(options.output);
        refuse_broken(&bug, &bundle, run.errors);
    }
    bundle_require_folder(options.output, options.force); /* a file may have appeared meanwhile */
    bundle_write(&bundle, bundle_report(&bug, &bundle, execution, &run), options.output);

    struct page page = page_on(stdout, false);
    page_paragraph(&page, PLAIN, fallback_notice(execution.no_gpu));
    const char *written =
        bundle.sources.count
            ? text_of("%s/repro.cu, its sources in %s/" SOURCES_FOLDER "/,", options.output,
                      options.output)
            : text_of("%s/repro.cu (%zu lines)", options.output, split(bundle.repro, '\n').count);
    page_paragraph(&page, PLAIN,
                   text_of("Wrote %s and %s/report.md. %s To build and run it, in that folder:",
                           written, options.output, bundle_run_summary(&run)));
    page_verbatim(&page, bundle.commands);
    for (size_t i = 0; i < execution.results.count; i++)
        if (is_error(&execution.results.items[i]))
            die("the run for the report failed: %s", execution.results.items[i].note);
    if (run.failure)
        die("the run for the report failed: %s", run.failure);
    return EXIT_CLEAN;
}

static int bundle_user_command(struct strings command, const struct bundle_options *options)
{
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

static int bundle(int argc, char **argv)
{
    const struct bundle_options options = read_options(argc, argv);
    const struct strings bugs = options.arguments.own, command = options.arguments.passed;
    if (!bugs.count == !command.count)
        die("usage: wrongrows bundle BUG -o DIR, or wrongrows bundle -o DIR -- COMMAND [ARG...]; "
            "see `wrongrows bundle --help`");
    if (!options.output)
        die("bundle needs a folder to write to: -o DIR");
    if (bugs.count)
        return bundle_bug(bugs.items[0], options);
    if (command.count == 1 &&
        file_exists(home_path(text_of("src/repros/%s/main.c", command.items[0]))))
        return bundle_bug(command.items[0], options);
    return bundle_user_command(command, &options);
}

const struct command bundle_command = {
    .name = "bundle",
    .arguments = "-o DIR BUG|-- CMD",
    .summary = "a reproducer of a bug or of your own program, and a report",
    .max_arguments = 1,
    .passing = PASSES_AFTER_DASHES,
    .help =
        "For a BUG, writes DIR/repro.cu, which holds it and its fix and needs only nvcc, and\n"
        "DIR/report.md, with the results of a run on this machine. repro.cu is the bug's\n"
        "standalone.cu. With --set, or if there is none, it includes the bug's sources, which\n"
        "go to DIR/" SOURCES_FOLDER "/. It is compiled first, with $NVCC or nvcc, or else for the\n"
        "CPU model. Exits with 0 once all is written, whatever the results, and with 2 on an\n"
        "error.\n"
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
    .run = bundle,
};
