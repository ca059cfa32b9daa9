#include "report.h"

size_t process_number(const struct report *report, const struct process *process)
{
    size_t index = 0;
    while (report->recording->processes.items[index] != process)
        index++;
    return index + 1;
}

bool same_site(const struct participant *a, const struct participant *b)
{
    return same(a->name, b->name) && same(a->location, b->location);
}

static void add(struct report *report, struct reported reported, struct ignores ignores)
{
    reported.number = report->findings.count + 1;
    reported.ignored = reported.finding.known_issue || is_ignored(ignores, &reported.finding);
    reported.waits = waits_for(&reported.finding);
    if (!reported.finding.known_issue)
        reported.advice = advice_on(report, &reported);
    APPEND(report->findings, reported);
}

static bool share_an_operation(const struct finding *a, const struct finding *b)
{
    for (size_t i = 0; i < a->participant_count; i++)
        for (size_t j = 0; j < b->participant_count; j++)
            if (same_site(&a->participants[i], &b->participants[j]))
                return true;
    return false;
}

/* Whether the replays read what this finding's operation should not have written. */
static bool wrote_the_data(const struct finding *finding, const struct frozen *frozen)
{
    if (!frozen->last_writer.op || finding->participants[0].role == ROLE_READS)
        return false;
    const struct participant writer =
        participant_of(frozen->finding.process, frozen->last_writer, ROLE_WRITES);
    return same_site(&finding->participants[0], &writer);
}

static bool has_process(const struct finding *finding, const struct process *process)
{
    for (size_t i = 0; i < finding->processes.count; i++)
        if (finding->processes.items[i] == process)
            return true;
    return false;
}

/* One cause gets one finding. These errors say that a replay uses wrong data, and also why. */
static bool repeats_an_error(const struct report *report, const struct frozen *frozen)
{
    const bool is_about_data = frozen->kind == FROZEN_ADDRESS || frozen->kind == OVERWRITTEN_OUTPUT;
    for (size_t i = 0; i < report->analysis.findings.count; i++) {
        const struct finding *other = &report->analysis.findings.items[i];
        const bool says_why = other->kind == FINDING_STALE || other->kind == FINDING_OVERWRITTEN ||
                              other->kind == FINDING_DEAD;
        if (!says_why || other->level != LEVEL_ERROR ||
            !has_process(other, frozen->finding.process))
            continue;
        if (is_about_data
                ? share_an_operation(other, &frozen->finding) || wrote_the_data(other, frozen)
                : frozen->kind == PADDING_STORE && frozen->finding.doubt)
            return true;
    }
    return false;
}

/* The comparison comes first: it names what changed a result, and a race may have changed none. */
static void add_level(struct report *report, enum level level, struct ignores ignores)
{
    for (size_t i = 0; report->comparison && i < report->comparison->findings.count; i++) {
        const struct frozen *frozen = &report->comparison->findings.items[i];
        if (frozen->finding.level == level && !repeats_an_error(report, frozen))
            add(report,
                (struct reported){frozen->finding, .message = frozen->message,
                                  .effect = frozen->effect, .frozen = frozen},
                ignores);
    }
    for (size_t i = 0; i < report->analysis.findings.count; i++) {
        const struct finding *finding = &report->analysis.findings.items[i];
        if (finding->level == level && !finding->known_issue)
            add(report, (struct reported){*finding, .message = message_for(finding)}, ignores);
    }
}

/* These come last, so that the user's own findings count from 1. */
static void add_known_issues(struct report *report)
{
    struct strings names = {0};
    for (size_t i = 0; i < report->analysis.findings.count; i++) {
        const struct finding *finding = &report->analysis.findings.items[i];
        if (!finding->known_issue)
            continue;
        add(report, (struct reported){*finding, .message = message_for(finding)},
            (struct ignores){0});
        if (contains(names, finding->known_issue->name))
            continue;
        APPEND(names, finding->known_issue->name);
        APPEND(report->known_issues, *finding->known_issue);
    }
}

static void advise_and_count(struct report *report)
{
    for (size_t i = 0; i < report->findings.count; i++) {
        struct reported *reported = &report->findings.items[i];
        if (reported->finding.known_issue)
            continue;
        if (reported->merged.count) /* these are further evidence */
            reported->advice = advice_on(report, reported);
        report->ignored += reported->ignored;
        report->errors += is_shown_error(reported);
        report->possible += is_shown(reported) && reported->finding.level == LEVEL_POSSIBLE;
    }
}

struct report report_of(const struct recording *recording, const struct recording *eager,
                        struct ignores ignores)
{
    struct report report = {.recording = recording, .analysis = analyse(recording)};
    if (eager) {
        struct comparison *comparison = allocate(1, sizeof *comparison);
        *comparison = compare_with_eager(recording, eager);
        report.comparison = comparison;
    }
    add_level(&report, LEVEL_ERROR, ignores);
    add_level(&report, LEVEL_POSSIBLE, ignores);
    add_known_issues(&report);
    merge_findings(&report);
    advise_and_count(&report);
    return report;
}

bool report_fell_short(const struct report *report)
{
    const struct coverage *coverage = &report->analysis.coverage;
    const bool refused = report->comparison && report->comparison->refusal;
    return coverage->nothing_audited || coverage->lost || refused;
}

int report_exit_code(const struct report *report)
{
    return report->errors ? EXIT_WRONG : report_fell_short(report) ? EXIT_ERROR : EXIT_CLEAN;
}
