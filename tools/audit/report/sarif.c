/* The report as SARIF 2.1.0, which GitHub and others show on a pull request. */
#include "audit/recording/names.h"
#include "excerpt.h"
#include "report.h"
#include "system/markup.h"

#include <ctype.h>
#include <string.h>

static const char *const MEANINGS[FINDING_KINDS] = {
    [FINDING_UNORDERED] = "Two operations share bytes, one writes them, and nothing orders the two",
    [FINDING_BLOCKS] = "Two blocks of one launch share bytes, and one writes them",
    [FINDING_EARLY_LOAD] = "Before its wait, a kernel loads what its producer writes",
    [FINDING_EARLY_STORE] = "Before its wait, a kernel stores to what its producer uses",
    [FINDING_ESCAPED] = "Work ran at once during a capture, and is not in the graph",
    [FINDING_HOST] = "The host used a copy's memory without waiting for the copy",
    [FINDING_DEAD] = "An operation uses a tensor that was released",
    [FINDING_OVERWRITTEN] = "A replay overwrites a tensor that is not its own",
    [FINDING_STALE] = "Replays read an old tensor, and nothing reads the new data",
    [FINDING_UNINITIALISED] = "A kernel adds to bytes that nothing has written",
    [FINDING_FROZEN] = "A value follows the step in the eager run, and not in the replays"};

static const char *list(struct strings items)
{
    return items.count ? text_of("[\n%s\n]", join(items, ",\n")) : "[]";
}

/* In a message, brackets would make a link and braces a placeholder. */
static const char *message(struct strings lines)
{
    struct capture capture;
    FILE *out = capture_begin(&capture);
    for (size_t i = 0; i < lines.count; i++) {
        fputs(i ? "\n" : "", out);
        for (const char *at = printable(lines.items[i]); *at; at++) {
            if (strchr("[]\\{}", *at))
                fputc(strchr("{}", *at) ? *at : '\\', out);
            fputc(*at, out);
        }
    }
    return text_of("{\"text\": %s}", json_quoted(capture_end(&capture)));
}

static const char *artifact(const char *path)
{
    path = short_location(path);
    struct capture capture;
    FILE *out = capture_begin(&capture);
    for (const unsigned char *at = (const unsigned char *)path; *at; at++)
        fprintf(out, *at < 0x80 && (isalnum(*at) || strchr("/-._~", *at)) ? "%c" : "%%%02X", *at);
    return text_of(*path == '/' ? "{\"uri\": \"file://%s\"}"
                                : "{\"uri\": \"%s\", \"uriBaseId\": \"%%SRCROOT%%\"}",
                   capture_end(&capture));
}

/* Other source locations are such as "main:12" or "<stdin>:3". */
static bool is_in_a_file(const char *location)
{
    const char *path = source_line_of(location).path;
    return path && strpbrk(path, "./") && !strchr(path, '<');
}

static const char *physical_location(const char *location)
{
    const struct source_line line = source_line_of(location);
    return text_of("\"physicalLocation\": {\"artifactLocation\": %s, \"region\": {\"startLine\": "
                   "%ld}}",
                   artifact(line.path), line.number);
}

static bool is_in_the_project(const char *location)
{
    return is_in_a_file(location) && *short_location(location) != '/' &&
           !strstr(location, "/site-packages/");
}

static struct strings stack_of(const struct participant *participant)
{
    struct strings stack = {0};
    APPEND(stack, participant->location);
    extend(&stack, participant->callers);
    return stack;
}

/*
 * A result is shown at one line, and a pull request has only the project's own. So this prefers
 * where the wait goes, then the operations, and then their callers. With no line, it is the
 * program.
 */
static const char *main_location(const struct reported *reported)
{
    const struct finding *finding = &reported->finding;
    const struct waits waits = waits_to_show(reported);
    struct strings choices = {0};
    if (waits.count)
        APPEND(choices, waits.items[0].before);
    for (size_t i = 0; i < finding->participant_count; i++)
        APPEND(choices, finding->participants[i].location);
    for (size_t i = 0; i < finding->participant_count; i++)
        extend(&choices, finding->participants[i].callers);
    for (size_t i = 0; i < choices.count; i++)
        if (is_in_the_project(choices.items[i]))
            return physical_location(choices.items[i]);
    for (size_t i = 0; i < choices.count; i++)
        if (is_in_a_file(choices.items[i]))
            return physical_location(choices.items[i]);
    return text_of("\"physicalLocation\": {\"artifactLocation\": %s}",
                   artifact(finding->process->name));
}

static void relate(struct strings *related, const char *what, const char *location)
{
    if (!is_in_a_file(location))
        return;
    const char *item = text_of("{\"id\": %zu, %s, \"message\": %s}", related->count + 1,
                               physical_location(location), message(STRINGS(what)));
    APPEND(*related, item);
}

static const char *related_locations(const struct finding *finding)
{
    struct strings related = {0};
    const struct strings texts = finding->process->texts;
    for (size_t i = 0; i < finding->participant_count; i++)
        relate(&related, participant_action(&finding->participants[i]),
               finding->participants[i].location);
    for (size_t i = 0; i < LENGTH(finding->tensors) && finding->tensors[i]; i++) {
        relate(&related, text_of("where %s was made", tensor_title(finding, i)),
               texts.items[finding->tensors[i]->made.location]);
        if (release_matters(finding, i))
            relate(&related, text_of("where %s was released", tensor_title(finding, i)),
                   texts.items[finding->tensors[i]->released.location]);
    }
    return list(related);
}

static const char *stacks(const struct finding *finding)
{
    struct strings all = {0};
    for (size_t i = 0; i < finding->participant_count; i++) {
        const struct strings stack = stack_of(&finding->participants[i]);
        struct strings frames = {0};
        for (size_t j = 0; j < stack.count; j++)
            if (is_in_a_file(stack.items[j]))
                APPEND(frames, text_of("{\"location\": {%s}}", physical_location(stack.items[j])));
        if (frames.count > 1)
            add_once(&all, text_of("{\"message\": %s, \"frames\": %s}",
                                   message(STRINGS(participant_action(&finding->participants[i]))),
                                   list(frames)));
    }
    return list(all);
}

static struct strings description(const struct report *report, const struct reported *reported)
{
    const struct finding *finding = &reported->finding;
    struct strings lines = {0};
    APPEND(lines, reported->message);
    for (size_t i = 0; i < finding->participant_count; i++)
        APPEND(lines, joined(participant_action(&finding->participants[i]), ", ",
                             participant_origin(&finding->participants[i])));
    if (finding_owners(report, finding))
        APPEND(lines, text_of("in %s", finding_owners(report, finding)));
    if (reported->effect)
        APPEND(lines, text_of("effect: %s", reported->effect));
    if (finding->doubt)
        APPEND(lines, text_of("only possible: %s", finding->doubt));
    const struct waits waits = waits_to_show(reported);
    for (size_t i = 0; i < waits.count; i++)
        APPEND(lines, text_of("missing wait: %s", wait_text(&waits.items[i])));
    if (reported->merged.count)
        APPEND(lines, merged_text(reported));
    for (size_t i = 0; i < reported->advice.count; i++) {
        APPEND(lines, text_of("help: %s", help_text(reported->advice, i)));
        if (reported->advice.lessons[i]->bug)
            APPEND(lines,
                   text_of("see: wrongrows show %s --fix", reported->advice.lessons[i]->bug));
    }
    return lines;
}

static const char *results(const struct report *report)
{
    struct strings items = {0};
    for (size_t i = 0; i < report->findings.count; i++) {
        const struct reported *reported = &report->findings.items[i];
        const struct finding *finding = &reported->finding;
        if (is_shown(reported))
            APPEND(items, text_of("{\"ruleId\": \"%s\", \"ruleIndex\": %d, \"level\": \"%s\",\n"
                                  "\"message\": %s,\n\"locations\": [{%s}],\n"
                                  "\"relatedLocations\": %s,\n\"stacks\": %s}",
                                  kind_word(finding->kind), (int)finding->kind,
                                  finding->level == LEVEL_ERROR ? "error" : "warning",
                                  message(description(report, reported)), main_location(reported),
                                  related_locations(finding), stacks(finding)));
    }
    return list(items);
}

static const char *rules(void)
{
    struct strings items = {0};
    for (enum finding_kind kind = 0; kind < FINDING_KINDS; kind++) {
        const char *help = text_of("docs/audit-kinds.md#%s, in the manual of wrongrows, has an "
                                   "example and the usual fix.",
                                   kind_word(kind));
        APPEND(items,
               text_of("{\"id\": \"%s\", \"shortDescription\": %s, \"fullDescription\": %s, "
                       "\"help\": %s}",
                       kind_word(kind), message(STRINGS(MEANINGS[kind])),
                       message(STRINGS(text_of("%s.", MEANINGS[kind]))), message(STRINGS(help))));
    }
    return list(items);
}

static void notify(struct strings *notifications, bool is_error, const char *text)
{
    APPEND(*notifications, text_of("{\"level\": \"%s\", \"message\": %s}",
                                   is_error ? "error" : "note", message(STRINGS(text))));
}

/* Without this, an audit that saw nothing would look like one that found nothing. */
static const char *invocation(const struct report *report, struct strings faults)
{
    struct strings notifications = {0};
    for (size_t i = 0; i < faults.count; i++)
        notify(&notifications, true, faults.items[i]);
    if (report->analysis.coverage.nothing_audited)
        notify(&notifications, true, "nothing was audited");
    if (report->comparison && report->comparison->refusal)
        notify(&notifications, true, report->comparison->refusal);
    for (size_t i = 0; i < report->analysis.notes.count; i++) {
        const struct note *note = &report->analysis.notes.items[i];
        notify(&notifications, note->kind == NOTE_LOST, note_text(note));
    }
    return text_of("{\"executionSuccessful\": %s, \"toolExecutionNotifications\": %s}",
                   faults.count || report_fell_short(report) ? "false" : "true",
                   list(notifications));
}

const char *report_sarif(const struct report *report, struct strings faults)
{
    return text_of("{\"$schema\": \"https://json.schemastore.org/sarif-2.1.0.json\",\n"
                   "\"version\": \"2.1.0\", \"runs\": [{\n"
                   "\"tool\": {\"driver\": {\"name\": \"wrongrows\", \"rules\": %s}},\n"
                   "\"invocations\": [%s],\n\"results\": %s}]}\n",
                   rules(), invocation(report, faults), results(report));
}
