#include "report.h"

#include "audit/recording/names.h"

const char *kind_word(enum finding_kind kind)
{
    return (const char *const[]){FINDING_WORDS}[kind];
}

const char *level_word(enum level level)
{
    return (const char *const[]){LEVEL_WORDS}[level];
}

const char *role_word(enum role role)
{
    return (const char *const[]){ROLE_WORDS}[role];
}

size_t process_number(const struct report *report, const struct process *process)
{
    size_t index = 0;
    while (report->recording->processes.items[index] != process)
        index++;
    return index + 1;
}

const char *participant_position(const struct process *process,
                                 const struct participant *participant)
{
    if (participant->graph && participant->operation.node)
        return text_of("graph %u, node %u", participant->graph, participant->operation.node);
    if (!participant->operation.op)
        return "";
    const uint32_t stream = process->submissions.items[participant->operation.op]->stream;
    return process->streams.items[stream].kind == STREAM_LEGACY ? "legacy stream"
                                                                : text_of("stream %u", stream);
}

const char *participant_origin(const struct participant *participant)
{
    if (!*participant->location)
        return "";
    if (participant->kind == TASK_HOST && !participant->operation.op)
        return text_of("at %s", short_location(participant->location));
    return text_of("%s at %s", participant->operation.node ? "captured" : "called",
                   short_location(participant->location));
}

static const char *noun_for(const struct participant *participant)
{
    switch (participant->kind) {
    case TASK_KERNEL:
        return "a kernel";
    case TASK_COPY:
        return "a copy";
    case TASK_MEMSET:
        return "a memset";
    case TASK_ALLOC:
        return "an allocation";
    case TASK_FREE:
        return "a free";
    default:
        return "an operation";
    }
}

static const char *both_nouns(const struct participant *a, const struct participant *b)
{
    if (a->kind != b->kind)
        return text_of("%s and %s", noun_for(a), noun_for(b));
    return a->kind == TASK_KERNEL ? "two kernels"
           : a->kind == TASK_COPY ? "two copies"
                                  : "two operations";
}

static const char *message_for(const struct finding *finding)
{
    const struct participant *first = &finding->participants[0],
                             *second = &finding->participants[1];
    const char *bytes = finding->bytes ? counted((long)finding->bytes, "byte") : "memory";
    switch (finding->kind) {
    case FINDING_UNORDERED:
        return text_of("nothing orders %s that share %s", both_nouns(first, second), bytes);
    case FINDING_BLOCKS:
        if (first->kind == TASK_COPY)
            return text_of("a copy's source and target share %s", bytes);
        return "two blocks of one launch touch the same bytes, and one writes them";
    case FINDING_EARLY_LOAD:
        return text_of("before its wait, a kernel loads %s that its producer writes", bytes);
    case FINDING_EARLY_STORE:
        return text_of("before its wait, a kernel stores to %s that its producer uses", bytes);
    case FINDING_ESCAPED:
        return text_of("%s ran at once during a capture, and is not in the graph", noun_for(first));
    case FINDING_HOST:
        if (first->role == ROLE_WRITES)
            return text_of("the host %s this copy's target without waiting for the copy",
                           second->role == ROLE_READS ? "read" : "wrote");
        return "the host overwrote this copy's source without waiting for the copy";
    case FINDING_OVERWRITTEN:
        return text_of("a replay overwrites %s of a live tensor that is not its own, before a read",
                       bytes);
    case FINDING_STALE:
        return "replays read an old tensor, while each step's new data goes where nothing reads it";
    case FINDING_UNINITIALISED:
        return text_of("a kernel adds to %s that nothing has written since the allocation", bytes);
    default:
        return text_of("%s touches %s that the program has %s",
                       first->graph ? "a replay" : noun_for(first), bytes,
                       finding->tensors[0]->source == TENSOR_OF_FRAMEWORK ? "released" : "freed");
    }
}

static const char *bug_like(const struct finding *finding)
{
    const struct participant *first = &finding->participants[0],
                             *second = &finding->participants[1];
    switch (finding->kind) {
    case FINDING_UNORDERED:
        if (first->operation.op == second->operation.op)
            return "side-stream-pool-alias";
        return "cache-onload-race";
    case FINDING_BLOCKS:
        return "in-place-gather";
    case FINDING_EARLY_LOAD:
    case FINDING_EARLY_STORE:
        return "pdl-load-before-wait";
    case FINDING_ESCAPED:
        return "uncaptured-stream";
    case FINDING_HOST:
        return first->role == ROLE_READS ? "pinned-staging-reuse" : NULL;
    case FINDING_DEAD:
        return first->graph ? "stale-address" : NULL;
    case FINDING_OVERWRITTEN:
        return "shared-pool-order";
    case FINDING_STALE:
        return "stale-address";
    case FINDING_UNINITIALISED:
        return "workspace-not-reset";
    default:
        return NULL;
    }
}

static void add(struct report *report, struct reported reported, struct ignores ignores)
{
    reported.ignored = is_ignored(ignores, &reported.finding);
    report->ignored += reported.ignored;
    report->errors += !reported.ignored && reported.finding.level == LEVEL_ERROR;
    report->possible += !reported.ignored && reported.finding.level == LEVEL_POSSIBLE;
    APPEND(report->findings, reported);
}

static bool share_an_operation(const struct finding *a, const struct finding *b)
{
    for (size_t i = 0; i < a->participant_count; i++)
        for (size_t j = 0; j < b->participant_count; j++)
            if (same(a->participants[i].name, b->participants[j].name) &&
                same(a->participants[i].location, b->participants[j].location))
                return true;
    return false;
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
        if (is_about_data ? share_an_operation(other, &frozen->finding)
                          : frozen->kind == PADDING_STORE && frozen->finding.doubt)
            return true;
    }
    return false;
}

/* The comparison comes first: it names what changed a result, and a race may have changed none. */
static void add_level(struct report *report, enum level level, struct ignores ignores)
{
    static const char *const lessons[] = {
        [PADDING_STORE] = "padded-scatter",   [FROZEN_NUMBER] = "frozen-scalar",
        [FROZEN_GRID] = "frozen-grid",        [FROZEN_ADDRESS] = "stale-address",
        [FROZEN_UPLOAD] = "dead-host-source", [OVERWRITTEN_OUTPUT] = "output-overwritten",
        [EXTRA_OPERATION] = "frozen-branch",  [MISSING_OPERATION] = "cached-plan",
        [FROZEN_MEMBER] = "frozen-scalar",    [PADDED_SIZE] = "padding-in-reduction"};
    for (size_t i = 0; report->comparison && i < report->comparison->findings.count; i++) {
        const struct frozen *frozen = &report->comparison->findings.items[i];
        if (frozen->finding.level == level && !repeats_an_error(report, frozen))
            add(report,
                (struct reported){frozen->finding, frozen->message, frozen->effect,
                                  .bug = lessons[frozen->kind]},
                ignores);
    }
    for (size_t i = 0; i < report->analysis.findings.count; i++) {
        const struct finding *finding = &report->analysis.findings.items[i];
        if (finding->level == level && !finding->known_issue)
            add(report, (struct reported){*finding, message_for(finding), .bug = bug_like(finding)},
                ignores);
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
        APPEND(report->findings,
               ((struct reported){*finding, message_for(finding), .ignored = true}));
        if (contains(names, finding->known_issue->name))
            continue;
        APPEND(names, finding->known_issue->name);
        APPEND(report->known_issues, *finding->known_issue);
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
    return report;
}

int report_exit_code(const struct report *report)
{
    const struct coverage *coverage = &report->analysis.coverage;
    if (report->errors)
        return EXIT_WRONG;
    const bool refused = report->comparison && report->comparison->refusal;
    return coverage->nothing_audited || coverage->lost || refused ? EXIT_ERROR : EXIT_CLEAN;
}
