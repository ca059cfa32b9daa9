#include "audit/launch/subject.h"
#include "audit/recording/reader.h"
#include "audit/recording/user_key.h"
#include "audit/report/graphviz.h"
#include "command.h"
#include "system/files.h"

#include <libgen.h>
#include <string.h>

static struct {
    struct subject_options subject;
    struct trace_options trace;
    const char *eager;                   /* a command for the shell, or NULL */
    const char *against, *ignore, *from; /* files to read, or NULL */
    const char *json, *draw, *record;    /* files to write, or NULL */
    bool plain;
} options = {.subject.seed = NO_NUMBER, .trace.skip = NO_NUMBER};

static const struct option_rule rules[] = {
    SCHEDULE_RULES(options.subject),
    BACKEND_RULE(options.subject),
    COMPILER_RULES(options.subject.compiler),
    TRACE_RULES(options.trace),
    {"eager", "'COMMAND'", "first run this, the same program with graphs off, and compare",
     .text = &options.eager, .path = SHELL_COMMAND},
    {"against", "FILE", "compare with a recording of such a run instead", .text = &options.against,
     .path = INPUT_FILE},
    {"ignore", "FILE", "findings that are known, by kind and name", .text = &options.ignore,
     .path = INPUT_FILE},
    {"json", "FILE", "save the findings, and what was traced and skipped", .text = &options.json,
     .path = OUTPUT_FILE},
    {"draw", "FILE.svg|png|pdf|dot", "draw the operations, their order and the conflicts",
     .text = &options.draw, .path = OUTPUT_FILE},
    {"record", "FILE", "save the recording", .text = &options.record, .path = OUTPUT_FILE},
    {"plain", NULL, "do not encrypt the program's values in it with your key",
     .flag = &options.plain},
    FROM_RULE(options.from),
};

static void check_usage(void)
{
    const struct subject_options *subject = &options.subject;
    const bool has_options_for_a_run =
        options.record || options.eager || options.trace.launches ||
        options.trace.skip != NO_NUMBER || subject->compiler.defines.count ||
        subject->compiler.include_folders.count || subject->backend != BACKEND_AUTO;
    if (!options.from && !subject->command.count)
        die("usage: wrongrows audit [OPTION...] COMMAND [ARG...], or wrongrows audit --from FILE");
    if (options.from && (subject->command.count || has_options_for_a_run))
        die("--from runs nothing, so it takes no command, and only --against, --ignore, --json and "
            "--draw");
    if (options.eager && options.against)
        die("--eager makes the recording that --against would read, so give only one of them");
    if (options.plain && !options.record)
        die("--plain says how to save a recording, so it needs --record FILE");
    if (options.draw)
        draw_require_format(options.draw);
}

static const struct recording *load(const char *path)
{
    struct recording *recording = allocate(1, sizeof *recording);
    const char *fault = recording_read(path, recording);
    if (fault)
        die("%s", fault);
    if (recording->hidden && options.against)
        die("%s cannot be compared: its values are hidden by a key that you do not have. "
            "Set " KEY_VARIABLE " to that key's file, or record it again here, or with --plain",
            path);
    return recording;
}

static void note_fault(struct strings *faults, const char *fault)
{
    if (fault)
        APPEND(*faults, fault);
}

/* Half of a run would be compared as if work were missing from it, so a failure ends the audit. */
static const struct recording *record_eager(struct subject subject)
{
    const char *shell[] = {"sh", "-c", options.eager};
    subject.command = (struct strings){shell, LENGTH(shell)};
    const struct collector collector =
        collector_to_audit(options.subject.backend, options.trace, true);
    const struct ending ending = subject_run(&subject, &collector);
    if (ending.status || ending.interruption)
        die("the --eager command %s, so there is nothing to compare with",
            ending.status ? ending.how : "was interrupted");
    struct recording *recording = allocate(1, sizeof *recording);
    const char *fault = collector_finish(&collector, recording);
    for (size_t i = 0; !fault && i < recording->notes.count; i++)
        if (recording->notes.items[i]->kind == NOTE_LOST)
            fault = text_of("data was lost: %s", recording->notes.items[i]->text);
    if (!fault && recording->processes.count == 0)
        fault = "no process of it used CUDA";
    if (fault)
        die("the --eager command was not audited: %s", fault);
    return recording;
}

/* An output that is not there before the run, and is there after it, is the command's own file. */
static struct strings absent_outputs(void)
{
    const char *const outputs[] = {options.json, options.draw, options.record};
    struct strings absent = {0};
    for (size_t i = 0; i < LENGTH(outputs); i++)
        if (outputs[i] && !file_exists(outputs[i]))
            APPEND(absent, outputs[i]);
    return absent;
}

static void spare_if_made(const char **output, struct strings absent, struct strings *faults)
{
    if (!*output || !contains(absent, *output) || !file_has_contents(*output))
        return;
    const char *other = *output;
    while (path_is_taken(other))
        other =
            text_of("%s/audit-%s", dirname(text_of("%s", other)), basename(text_of("%s", other)));
    APPEND(*faults, text_of("the command made %s itself, so the audit writes %s", *output, other));
    *output = other;
}

static bool has_work(const struct recording *recording)
{
    for (size_t i = 0; i < recording->processes.count; i++)
        if (recording->processes.items[i]->submissions.count > 1)
            return true;
    return false;
}

/* A command that fails, or is interrupted as a server has to be, is still audited. */
static const struct recording *record(struct subject subject, const struct key *key,
                                      struct strings absent, struct strings *faults)
{
    const struct collector collector = collector_to_audit(
        options.subject.backend, options.trace, options.record || options.against || options.eager);
    finish_despite_signals();
    const struct ending ending = subject_run(&subject, &collector);
    spare_if_made(&options.json, absent, faults);
    spare_if_made(&options.draw, absent, faults);
    spare_if_made(&options.record, absent, faults);
    struct recording *recording = allocate(1, sizeof *recording);
    const char *fault = collector_finish(&collector, recording);
    if (options.record && (fault || !has_work(recording)) && file_has_contents(options.record))
        APPEND(*faults, text_of("%s was kept as it is, since this run recorded %s", options.record,
                                fault ? "nothing that can be read" : "no work"));
    else if (options.record)
        note_fault(faults, collector_save(&collector, options.record, key));
    if (fault && ending.status)
        APPEND(*faults, text_of("the command %s", ending.how));
    if (fault)
        die("%s", joined(join(*faults, "; "), "; ", fault));
    return recording;
}

static int audit(struct arguments arguments)
{
    options.subject.command = arguments.passed;
    settle_subject_options(&options.subject);
    check_usage();
    const struct ignores ignores =
        options.ignore ? ignores_read(options.ignore) : (struct ignores){0};
    const struct recording *eager = options.against ? load(options.against) : NULL;
    const bool hides = options.record && !options.plain;
    const struct key key = hides ? user_key() : (struct key){0};
    const struct subject subject =
        options.from ? (struct subject){0} : subject_prepare(&options.subject, AUDIT_SCHEDULE);
    const struct strings absent = absent_outputs();
    if (options.eager)
        eager = record_eager(subject);
    struct strings faults = {0};
    const struct recording *recording =
        options.from ? load(options.from) : record(subject, hides ? &key : NULL, absent, &faults);
    if (recording->failure)
        APPEND(faults, text_of("the command %s", recording->failure));
    const struct report report = report_of(recording, eager, ignores);

    /* Saved first, so that a closed pipe cannot cost them. */
    const char *json = options.json ? report_json(&report) : NULL;
    if (json)
        note_fault(&faults, file_write(options.json, json, strlen(json)));
    if (options.draw)
        note_fault(&faults, draw_report(&report, options.draw));
    for (size_t i = 0; i < faults.count; i++)
        complain(faults.items[i]);
    report_print(&report, stderr);
    const int status = report_exit_code(&report);
    return status == EXIT_CLEAN && faults.count ? EXIT_ERROR : status;
}

const struct command audit_command = {
    .name = "audit",
    .arguments = "COMMAND [ARG...]",
    .summary = "find these bugs in a program of your own",
    .passing = PASSES_AFTER_OPTIONS,
    .help = "Runs the command unchanged, and names the operations that race, or that use memory\n"
            "which they should not. A .cu file is built first. Findings go to standard error.\n"
            "Exits with 1 on an error finding; otherwise with 2 if the command failed, nothing\n"
            "was audited or data was lost.\n"
            "\n"
            "It traces the first --launches of each graph, and again after an update. Launches\n"
            "that meet unordered work of a new kind are traced as well.\n"
            "\n"
            "  wrongrows audit -- python serve.py\n"
            "  wrongrows audit --draw race.svg -DSTREAMS=2 fork.cu\n"
            "  wrongrows audit --eager 'python serve.py --no-graphs' -- python serve.py\n"
            "  wrongrows audit --from saved.rec --json findings.json\n",
    .rules = RULES(rules),
    .run = audit,
};
