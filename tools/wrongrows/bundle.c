#include "wrongrows/bundle/bundle.h"
#include "audit/extract/extract.h"
#include "command.h"
#include "system/files.h"
#include "system/page.h"

#include <unistd.h>

static struct run_options options = {.trials = DEFAULT_TRIALS};
static long standalone; /* for a bug */
static bool pytorch;    /* likewise */
/* For a command, but for the output folder and --force, which a bug takes too. */
static struct extract_options extract = {.subject.seed = NO_NUMBER, .trace.skip = NO_NUMBER};

static const struct option_rule rules[] = {
    SET_RULE(options.trials),
    MACHINE_RULES(options),
    COMPILER_RULES(extract.subject.compiler),
    TRACE_RULES(extract.trace),
    {"finding", "N", "which of the audit's findings, counted from 1", .number = &extract.finding,
     .min = 1, .max = INT32_MAX},
    {"graph", "N", "which graph, counted from 1", .number = &extract.graph, .min = 1,
     .max = INT32_MAX},
    {"standalone", "N", "which of the bug's standalone files, if it has several (1)",
     .number = &standalone, .min = 1, .max = INT32_MAX},
    {"pytorch", NULL, "write the bug's PyTorch twin, as repro.py", .flag = &pytorch},
    {"output", "DIR", "the folder to write to", .text = &extract.output, .letter = 'o'},
    {"force", NULL, "overwrite files that exist", .flag = &extract.force},
};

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

static int bundle_twin(const char *name)
{
    if (options.trials.settings.count || standalone)
        die("a twin has no settings and is one file, so --set and --standalone do not go with "
            "--pytorch");
    if (options.backend == BACKEND_MODEL || options.device == ALL_DEVICES)
        die("a twin runs on one GPU, so --backend model and --device all do not go with --pytorch");
    const struct entry bug = catalogue_find(name, &options);
    const struct bundle bundle = bundle_make_twin(&bug);

    const bool had_folder = file_exists(extract.output);
    bundle_require_folder(&bundle, extract.output, extract.force);
    const struct bundle_run run = bundle_run_twin(&bundle, &options);
    if (run.lacking && options.backend == BACKEND_GPU) {
        if (!had_folder)
            rmdir(extract.output);
        die("cannot run the twin on a GPU, so nothing was written: %s", run.lacking);
    }
    bundle_require_folder(&bundle, extract.output, extract.force); /* a file may have appeared */
    bundle_write(&bundle, bundle_report(&bug, &bundle, (struct execution){0}, &run),
                 extract.output);

    struct page page = page_on(stdout, false);
    page_paragraph(&page, PLAIN,
                   text_of("Wrote %s/repro.py and %s/report.md. %s To run it, in that folder:",
                           extract.output, extract.output, bundle_run_summary(&run)));
    page_verbatim(&page, bundle.commands);
    if (run.failure)
        die("the run for the report failed: %s", run.failure);
    return EXIT_CLEAN;
}

static int bundle_bug(const char *name)
{
    if (extract.finding || extract.graph || extract.trace.launches ||
        extract.trace.skip != NO_NUMBER || extract.subject.compiler.defines.count ||
        extract.subject.compiler.include_folders.count)
        die("--finding, --graph, --launches, --skip, -D and -I go with -- COMMAND, not with a bug");
    if (pytorch)
        return bundle_twin(name);
    options.trials.explain = true;
    struct entry bug = catalogue_find(name, &options);
    const struct bundle bundle = bundle_make(&bug, standalone);

    const bool had_folder = file_exists(extract.output);
    bundle_require_folder(&bundle, extract.output, extract.force);

    const struct execution execution =
        execute((struct bugs){&bug, 1}, RUN_BUGGY | RUN_FIXED, &options);
    const struct bundle_run run = bundle_build_and_run(&bundle, execution.results, &options);
    if (run.errors.count) {
        if (!had_folder)
            rmdir(extract.output);
        refuse_broken(&bug, &bundle, run.errors);
    }
    bundle_require_folder(&bundle, extract.output, extract.force); /* a file may have appeared */
    bundle_write(&bundle, bundle_report(&bug, &bundle, execution, &run), extract.output);

    struct page page = page_on(stdout, false);
    page_paragraph(&page, PLAIN, fallback_notice(execution.no_gpu));
    const char *written =
        bundle.sources.count
            ? text_of("%s/repro.cu, its sources in %s/" SOURCES_FOLDER "/,", extract.output,
                      extract.output)
            : text_of("%s/repro.cu (%zu lines)", extract.output, split(bundle.repro, '\n').count);
    page_paragraph(&page, PLAIN,
                   text_of("Wrote %s and %s/report.md. %s To build and run it, in that folder:",
                           written, extract.output, bundle_run_summary(&run)));
    page_verbatim(&page, bundle.commands);
    for (size_t i = 0; i < execution.results.count; i++)
        if (is_error(&execution.results.items[i]))
            die("the run for the report failed: %s", execution.results.items[i].note);
    if (run.failure)
        die("the run for the report failed: %s", run.failure);
    return EXIT_CLEAN;
}

static int bundle_user_command(struct strings command)
{
    if (options.trials.settings.count || standalone || pytorch)
        die("--set, --standalone and --pytorch go with a bug, not with -- COMMAND");
    if (options.device)
        die("with a COMMAND, choose the GPU by CUDA_VISIBLE_DEVICES and not by --device");
    extract.subject.command = command;
    extract.subject.backend = options.backend;
    extract.timeout = options.timeout;
    return extract_bundle(&extract);
}

static int bundle(struct arguments arguments)
{
    settle_run_options(&options);
    const struct strings bugs = arguments.own, command = arguments.passed;
    if (!bugs.count == !command.count)
        die("usage: wrongrows bundle BUG -o DIR, or wrongrows bundle -o DIR -- COMMAND [ARG...]; "
            "see `wrongrows bundle --help`");
    if (!extract.output)
        die("bundle needs a folder to write to: -o DIR");
    if (bugs.count)
        return bundle_bug(bugs.items[0]);
    if (command.count == 1 &&
        file_exists(home_path(text_of("src/repros/%s/main.c", command.items[0]))))
        return bundle_bug(command.items[0]);
    return bundle_user_command(command);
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
        "error. With --pytorch, DIR/repro.py is the bug's twin, which python3 runs for the "
        "report.\n"
        "\n"
        "For a command on a GPU, audits it, and runs it again to save the racing operations\n"
        "of the first error, or of --finding N. --graph N saves a whole launch with its\n"
        "results instead, in one run. DIR gets replay.c, which needs only cuda.h and the\n"
        "driver, the kernels, your data that they touch, and report.md.\n"
        "\n"
        "  wrongrows bundle -o report -- python serve.py\n"
        "  wrongrows bundle -o step --graph 1 --skip 10 -- python serve.py\n"
        "  wrongrows bundle frozen-scalar -o report\n"
        "  wrongrows bundle stale-address --pytorch -o report\n"
        "  wrongrows bundle in-place-gather --set lengths=3,3,3,3 -o report --force\n",
    .rules = RULES(rules),
    .run = bundle,
};
