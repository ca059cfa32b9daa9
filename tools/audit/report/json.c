/* The report as JSON. */
#include "audit/recording/names.h"
#include "report.h"
#include "system/markup.h"

#include <inttypes.h>

enum { JSON_FORMAT = 1 };

static const char *number_or_null(uint64_t number)
{
    return number ? text_of("%" PRIu64, number) : "null";
}

static const char *truth(bool value)
{
    return value ? "true" : "false";
}

/* One item a line. */
static const char *array(struct strings items, int indent)
{
    if (items.count == 0)
        return "[]";
    return text_of("[\n%*s%s\n%*s]", indent + 2, "", join(items, text_of(",\n%*s", indent + 2, "")),
                   indent, "");
}

static const char *texts_json(struct strings texts, size_t first)
{
    struct strings items = {0};
    for (size_t i = first; i < texts.count; i++)
        APPEND(items, json_quoted(texts.items[i]));
    return text_of("[%s]", join(items, ", "));
}

static const char *location_json(const struct process *process, uint32_t location)
{
    return json_quoted(location ? process->texts.items[location] : NULL);
}

static const char *operation_json(const struct process *process,
                                  const struct participant *participant)
{
    static const char *const tasks[] = {TASK_WORDS};
    const uint32_t stream = participant->operation.op
                                ? process->submissions.items[participant->operation.op]->stream
                                : 0;
    const struct surroundings around = surroundings_of(process, participant);
    return text_of(
        "{\"name\": %s, \"role\": \"%s\", \"type\": \"%s\", \"place\": %s, \"graph\": %s, "
        "\"node\": %s, \"stream\": %s, \"operation\": %s, \"full_name\": %s, \"symbol\": %s, "
        "\"callers\": %s, \"range\": %s, \"launch_range\": %s, \"test\": %s, \"defined_at\": %s}",
        json_quoted(short_name(participant->name)), role_word(participant->role),
        tasks[participant->kind],
        json_quoted(*participant->location ? participant->location : NULL),
        number_or_null(participant->graph), number_or_null(participant->operation.node),
        number_or_null(stream), number_or_null(participant->operation.op),
        json_quoted(full_name(participant->name)), json_quoted(participant->name),
        texts_json(participant->callers, 0), json_quoted(around.range),
        json_quoted(around.launch_range), json_quoted(around.test),
        location_json(process, around.definition));
}

static const char *tensor_json(const struct finding *finding, size_t index)
{
    const struct process *process = finding->process;
    const struct tensor *tensor = finding->tensors[index];
    const char *const role = index == 0                       ? "subject"
                             : finding->kind == FINDING_STALE ? "fresh"
                                                              : "successor";
    return text_of("{\"role\": \"%s\", \"address\": \"0x%" PRIx64 "\", \"size\": %" PRIu64
                   ", \"pool\": %s, \"made_at\": %s, \"made_callers\": %s, \"released_at\": %s, "
                   "\"released_callers\": %s}",
                   role, tensor->span.low, size_of(tensor), number_or_null(tensor->pool),
                   location_json(process, tensor->made.location),
                   texts_json(callers_of(process, tensor->made.location), 0),
                   location_json(process, tensor->released.location),
                   texts_json(callers_of(process, tensor->released.location), 0));
}

static const char *ranks_json(const struct finding *finding)
{
    const struct rank_list ranks = ranks_of(finding);
    struct strings numbers = {0};
    for (size_t i = 0; i < ranks.count; i++)
        APPEND(numbers, text_of("%u", ranks.items[i]));
    return text_of("[%s]", join(numbers, ", "));
}

static const char *waits_json(const struct reported *reported)
{
    static const char *const waiters[] = {WAITER_WORDS};
    const struct waits waits = waits_to_show(reported);
    struct strings items = {0};
    for (const struct wait *wait = waits.items; items.count < waits.count; wait++)
        APPEND(items,
               text_of("{\"waiter\": \"%s\", \"before\": %s, \"waiting_stream\": %s, "
                       "\"awaited_stream\": %s, \"awaited_at\": %s, \"text\": %s}",
                       waiters[wait->waiter], json_quoted(*wait->before ? wait->before : NULL),
                       number_or_null(wait->stream), number_or_null(wait->awaited_stream),
                       json_quoted(*wait->awaited ? wait->awaited : NULL),
                       json_quoted(wait_text(wait))));
    return array(items, 5);
}

static const char *advice_json(struct advice advice)
{
    struct strings items = {0};
    for (size_t i = 0; i < advice.count; i++)
        APPEND(items, text_of("{\"help\": %s, \"see\": %s}", json_quoted(help_text(advice, i)),
                              json_quoted(advice.lessons[i]->bug)));
    return array(items, 5);
}

static const char *finding_json(const struct report *report, const struct reported *reported)
{
    const struct finding *finding = &reported->finding;
    struct strings operations = {0}, tensors = {0}, merged = {0};
    for (size_t i = 0; i < reported->merged.count; i++)
        APPEND(merged, finding_json(report, reported->merged.items[i]));
    for (size_t i = 0; i < LENGTH(finding->tensors) && finding->tensors[i]; i++)
        APPEND(tensors, tensor_json(finding, i));
    for (size_t i = 0; i < finding->participant_count; i++)
        APPEND(operations, operation_json(finding->process, &finding->participants[i]));
    return text_of(
        "{\"number\": %zu, \"kind\": \"%s\", \"level\": \"%s\",\n"
        "     \"message\": %s,\n"
        "     \"effect\": %s, \"doubt\": %s, \"bug\": %s,\n"
        "     \"process\": %zu, \"bytes\": %s, \"address\": %s, \"count\": %" PRIu64 ",\n"
        "     \"ranks\": %s,\n"
        "     \"operations\": %s,\n"
        "     \"tensors\": %s,\n"
        "     \"waits\": %s,\n"
        "     \"advice\": %s,\n"
        "     \"also_needs\": %s, \"merged\": %s}",
        reported->number, kind_word(finding->kind), level_word(finding->level),
        json_quoted(reported->message), json_quoted(reported->effect), json_quoted(finding->doubt),
        json_quoted(reported->advice.count ? reported->advice.lessons[0]->bug : NULL),
        process_number(report, finding->process), number_or_null(finding->bytes),
        finding->address ? text_of("\"0x%" PRIx64 "\"", finding->address) : "null", finding->count,
        ranks_json(finding), array(operations, 5), array(tensors, 5), waits_json(reported),
        advice_json(reported->advice), number_or_null(reported->also_needs), array(merged, 5));
}

static const char *findings_json(const struct report *report, bool ignored)
{
    struct strings findings = {0};
    for (size_t i = 0; i < report->findings.count; i++) {
        const struct reported *reported = &report->findings.items[i];
        if (reported->ignored == ignored && !reported->cause && !reported->finding.known_issue)
            APPEND(findings, finding_json(report, reported));
    }
    return array(findings, 2);
}

static const char *known_issues_json(const struct report *report)
{
    struct strings issues = {0};
    for (size_t i = 0; i < report->known_issues.count; i++) {
        const struct known_issue *issue = &report->known_issues.items[i];
        struct strings cases = {0};
        for (size_t j = 0; j < report->findings.count; j++) {
            const struct known_issue *own = report->findings.items[j].finding.known_issue;
            if (own && same(own->name, issue->name))
                APPEND(cases, finding_json(report, &report->findings.items[j]));
        }
        APPEND(issues, text_of("{\"name\": %s,\n     \"problem\": %s,\n     \"workaround\": %s,\n  "
                               "   \"cases\": %s}",
                               json_quoted(issue->name), json_quoted(issue->problem),
                               json_quoted(issue->workaround), array(cases, 2)));
    }
    return array(issues, 2);
}

static const char *processes_json(const struct recording *recording)
{
    struct strings processes = {0};
    for (size_t i = 0; i < recording->processes.count; i++) {
        const struct process *process = recording->processes.items[i];
        APPEND(processes,
               text_of("{\"name\": %s, \"backend\": \"%s\", \"devices\": %s, \"rank\": %s}",
                       json_quoted(process->name), process->on_model ? "model" : "gpu",
                       texts_json(process->devices, 1),
                       process->rank.count ? text_of("%u", process->rank.number) : "null"));
    }
    return array(processes, 2);
}

static const char *coverage_json(const struct coverage *coverage)
{
    return text_of("{\"complete\": %s, \"nothing_audited\": %s,\n"
                   "    \"graphs\": %" PRIu64 ", \"graphs_seen\": %" PRIu64
                   ", \"launches\": %" PRIu64 ", \"launches_seen\": %" PRIu64 ",\n"
                   "    \"direct_kernels\": %" PRIu64 ", \"direct_kernels_seen\": %" PRIu64
                   ", \"direct_transfers\": %" PRIu64 ",\n"
                   "    \"kernels_in_part\": %" PRIu64 ", \"opaque_operations\": %" PRIu64 "}",
                   truth(coverage->complete), truth(coverage->nothing_audited), coverage->graphs,
                   coverage->graphs_traced, coverage->launches, coverage->launches_traced,
                   coverage->direct_kernels, coverage->direct_kernels_traced,
                   coverage->direct_transfers, coverage->kernels_partly_traced, coverage->opaque);
}

static const char *gaps_json(const struct analysis *analysis)
{
    static const char *const kinds[] = {NOTE_WORDS};
    struct strings gaps = {0};
    for (size_t i = 0; i < analysis->notes.count; i++) {
        const struct note *note = &analysis->notes.items[i];
        APPEND(gaps, text_of("{\"kind\": \"%s\", \"text\": %s, \"count\": %" PRIu64 "}",
                             kinds[note->kind], json_quoted(note->text), note->count));
    }
    return array(gaps, 2);
}

static const char *against_json(const struct comparison *comparison)
{
    if (!comparison)
        return "null";
    return text_of(
        "{\"refusal\": %s, \"operations\": %" PRIu64 ", \"operations_paired\": %" PRIu64 ",\n"
        "    \"read_backs\": %" PRIu64 ", \"read_backs_differing\": %" PRIu64 ", \"notes\": %s}",
        json_quoted(comparison->refusal), comparison->nodes, comparison->nodes_paired,
        comparison->read_backs, comparison->read_backs_differing, texts_json(comparison->notes, 0));
}

const char *report_json(const struct report *report)
{
    return text_of(
        "{\n  \"format\": %d, \"errors\": %ld, \"possible\": %ld,\n"
        "  \"findings\": %s,\n  \"ignored\": %s,\n  \"processes\": %s,\n"
        "  \"seen\": %s,\n  \"not_seen\": %s,\n  \"against\": %s,\n  \"known_issues\": %s\n}\n",
        JSON_FORMAT, report->errors, report->possible, findings_json(report, false),
        findings_json(report, true), processes_json(report->recording),
        coverage_json(&report->analysis.coverage), gaps_json(&report->analysis),
        against_json(report->comparison), known_issues_json(report));
}
