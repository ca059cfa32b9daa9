#include "audit/launch/progress_line.h"
#include "audit/launch/subject.h"
#include "audit/launch/watching.h"
#include "audit/recording/reader.h"
#include "audit/recording/user_key.h"
#include "audit/report/graphviz.h"
#include "command.h"
#include "system/files.h"

#include <libgen.h>
#include <string.h>
#include <sys/stat.h>

static struct {
    struct subject_options subject;
    struct trace_options trace;
    const char *eager;                        /* a command for the shell, or NULL */
    struct strings from, against;             /* recordings */
    const char *ignore;                       /* a file to read, or NULL */
    const char *json, *sarif, *draw, *record; /* files to write, or NULL */
    bool plain;
} options = {.subject.seed = NO_NUMBER, .trace.skip = NO_NUMBER};

static const struct option_rule rules[] = {
    SCHEDULE_RULES(options.subject),
    BACKEND_RULE(options.subject),
    COMPILER_RULES(options.subject.compiler),
    TRACE_RULES(options.trace),
    {"eager", "'COMMAND'", "first run this, the same program with graphs off, and compare",
     .text = &options.eager, .path = SHELL_COMMAND},
    {"against", "FILE", "compare with a recording of such a run instead; may be repeated",
     .list = &options.against},
    {"ignore", "FILE", "findings that are known, by kind and name", .text = &options.ignore,
     .path = INPUT_FILE},
    {"json", "FILE", "save the findings, and what was traced and skipped", .text = &options.json,
     .path = OUTPUT_FILE},
    {"sarif", "FILE", "save the findings as SARIF, for a pull request", .text = &options.sarif,
     .path = OUTPUT_FILE},
    {"draw", "FILE.svg|png|pdf|dot", "draw the operations, their order and the conflicts",
     .text = &options.draw, .path = OUTPUT_FILE},
    {"record", "FILE", "save the recording", .text = &options.record, .path = OUTPUT_FILE},
    {"plain", NULL, "do not encrypt the program's values in it with your key",
     .flag = &options.plain},
    {"from", "FILE...", "take what an earlier run saved, or each of its nodes, and run nothing",
     .list = &options.from},
};

/* Words after --from's value that are files are more recordings, and options may follow them. */
static struct strings take_more_recordings(struct strings words)
{
    while (options.from.count && words.count && file_exists(words.items[0])) {
        APPEND(options.from, words.items[0]);
        words.items[0] = audit_command.name;
        words = command_parse(&audit_command, (int)words.count, (char **)words.items).passed;
    }
    return words;
}

static void check_recordings(const char *option, struct strings paths)
{
    const char *const outputs[][2] = {{"--json", options.json},
                                      {"--sarif", options.sarif},
                                      {"--draw", options.draw},
                                      {"--record", options.record}};
    for (size_t i = 0; i < paths.count; i++) {
        for (size_t j = 0; j < LENGTH(outputs); j++)
            if (outputs[j][1] && same_file(outputs[j][1], paths.items[i]))
                die("%s and %s are both %s; give each a file of its own", outputs[j][0], option,
                    paths.items[i]);
        for (size_t j = 0; j < i; j++)
            if (same_file(paths.items[j], paths.items[i]))
                die("%s is given %s twice", option, paths.items[i]);
    }
}

static void check_usage(void)
{
    const struct subject_options *subject = &options.subject;
    const bool has_options_for_a_run =
        options.record || options.eager || options.trace.launches ||
        options.trace.skip != NO_NUMBER || subject->compiler.defines.count ||
        subject->compiler.include_folders.count || subject->backend != BACKEND_AUTO;
    if (!options.from.count && !subject->command.count)
        die("usage: wrongrows audit [OPTION...] COMMAND [ARG...], or wrongrows audit --from FILE");
    if (options.from.count && subject->command.count)
        die("--from runs nothing, so it takes no command; and there is no recording %s",
            subject->command.items[0]);
    if (options.from.count && has_options_for_a_run)
        die("--from runs nothing, so it takes only --against, --ignore, --json, --sarif and "
            "--draw");
    if (options.eager && options.against.count)
        die("--eager makes the recording that --against would read, so give only one of them");
    if (options.plain && !options.record)
        die("--plain says how to save a recording, so it needs --record FILE");
    check_recordings("--from", options.from);
    check_recordings("--against", options.against);
    if (options.draw)
        draw_require_format(options.draw);
}

static const struct recording *load(const char *path)
{
    struct recording *recording = allocate(1, sizeof *recording);
    enum { BYTES_A_SECOND = 100 << 20 }; /* roughly */
    struct stat file;
    if (stat(path, &file) == 0 && file.st_size > BYTES_A_SECOND)
        progress_at_cursor("wrongrows: reading the recording");
    const char *fault = recording_read(path, recording);
    progress_clear();
    if (fault)
        die("%s", fault);
    if (recording->hidden && options.against.count)
        die("%s cannot be compared: its values are hidden by a key that you do not have. "
            "Set " KEY_VARIABLE " to that key's file, or record it again here, or with --plain",
            path);
    return recording;
}

/* As one recording. A node that failed or recorded nothing must not hide among the others. */
static const struct recording *load_all(struct strings paths, struct strings *faults)
{
    struct recording *all = allocate(1, sizeof *all);
    for (size_t i = 0; i < paths.count; i++) {
        const struct recording *one = load(paths.items[i]);
        const char *lead = paths.count > 1 ? text_of("in %s, ", paths.items[i]) : "";
        if (one->failure)
            APPEND(*faults, text_of("%sthe command %s", lead, one->failure));
        else if (paths.count > 1 && one->processes.count == 0)
            APPEND(*faults, text_of("%sno process used CUDA", lead));
        if (!recording_extend(all, one))
            die("the recordings have more processes than the limit of %d", MAX_PROCESSES);
    }
    return all;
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
    const char *const outputs[] = {options.json, options.sarif, options.draw, options.record};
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
                                      struct watch *watch, struct strings absent,
                                      struct strings *faults)
{
    const struct collector collector =
        collector_to_audit(options.subject.backend, options.trace,
                           options.record || options.against.count || options.eager);
    if (options.record)
        parts_keep_text(collector.parts);
    subject.meanwhile = watch_parts(watch, collector.parts);
    finish_despite_signals();
    const struct ending ending = subject_run(&subject, &collector);
    spare_if_made(&options.json, absent, faults);
    spare_if_made(&options.sarif, absent, faults);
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
    if (recording->failure)
        APPEND(*faults, text_of("the command %s", recording->failure));
    return recording;
}

/* When the run began; or, as the best that is known of that, when its recording was saved. */
static time_t time_of_run(void)
{
    struct stat status;
    return options.from.count && stat(options.from.items[0], &status) == 0 ? status.st_mtime
                                                                           : time(NULL);
}

static void show_analysis(const struct recording *recording)
{
    enum { LINES_A_SECOND = 500000 }; /* roughly */
    long lines = 0;
    for (size_t i = 0; i < recording->processes.count; i++)
        lines += recording->processes.items[i]->lines;
    if (lines > LINES_A_SECOND)
        progress_at_cursor(text_of("wrongrows: analysing %ld lines of the recording", lines));
}

static int audit(struct arguments arguments)
{
    options.subject.command = take_more_recordings(arguments.passed);
    settle_subject_options(&options.subject);
    check_usage();
    const struct ignores ignores =
        options.ignore ? ignores_read(options.ignore) : (struct ignores){0};
    struct strings faults = {0}, eager_faults = {0};
    const struct recording *eager =
        options.against.count ? load_all(options.against, &eager_faults) : NULL;
    const bool hides = options.record && !options.plain;
    const struct key key = hides ? user_key() : (struct key){0};
    const struct subject subject = options.from.count
                                       ? (struct subject){0}
                                       : subject_prepare(&options.subject, AUDIT_SCHEDULE);
    const struct strings absent = absent_outputs();
    const time_t began = time_of_run();
    if (options.eager)
        eager = record_eager(subject);
    struct watch *watch = watch_new(ignores, began);
    const struct recording *recording =
        options.from.count ? load_all(options.from, &faults)
                           : record(subject, hides ? &key : NULL, watch, absent, &faults);
    show_analysis(recording);
    struct report report = report_of(recording, eager, ignores);
    report.recorded = began;
    progress_clear();
    const size_t withdrawn = watch_mark_shown(watch, &report);
    if (withdrawn)
        APPEND(faults, text_of("the analysis of the whole run does not confirm %s shown above",
                               counted((long)withdrawn, "error")));

    /* Saved first, so that a closed pipe cannot cost them. */
    const char *json = options.json ? report_json(&report) : NULL;
    if (json)
        note_fault(&faults, file_write(options.json, json, strlen(json)));
    const char *sarif = options.sarif ? report_sarif(&report, faults) : NULL;
    if (sarif)
        note_fault(&faults, file_write(options.sarif, sarif, strlen(sarif)));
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
            "  wrongrows audit --from saved.rec --json findings.json\n"
            "  wrongrows audit --from node1.rec node2.rec\n",
    .rules = RULES(rules),
    .run = audit,
};
