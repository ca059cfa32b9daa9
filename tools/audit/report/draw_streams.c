/*
 * A timeline of the host and the streams that a finding names. It has the finding's own rows, the
 * few calls on each side of them, and for a race the last wait of each stream before its operation.
 */
#include "audit/order/order.h"
#include "audit/recording/names.h"
#include "timeline.h"

#include <assert.h>
#include <stdlib.h>

enum { CALLS_BEFORE = 2, CALLS_AFTER = 2 };

struct scene {
    const struct finding *finding;
    const struct process *process;
    LIST_OF(uint32_t) streams; /* of each lane; the host's is 0 */
    bool *is_chosen;           /* for each fact */
    struct timeline timeline;
};

/* HOST_LANE if the stream is not shown. */
static size_t lane_of(const struct scene *scene, uint32_t stream)
{
    for (size_t lane = HOST_LANE + 1; lane < scene->streams.count; lane++)
        if (scene->streams.items[lane] == stream)
            return lane;
    return HOST_LANE;
}

static const struct submission *submission_of(const struct scene *scene, uint32_t op)
{
    return scene->process->submissions.items[op];
}

static size_t fact_at(const struct scene *scene, uint32_t line)
{
    return LOWER_BOUND(scene->process->facts.items, scene->process->facts.count, line, line);
}

/* An event's record is not among them: it has a row only if a wait for it has one. */
static bool is_relevant(const struct scene *scene, const struct fact *fact)
{
    switch (fact->kind) {
    case FACT_SUBMISSION:
        return lane_of(scene, submission_of(scene, fact->number)->stream) != HOST_LANE;
    case FACT_WAIT:
        return lane_of(scene, fact->stream) != HOST_LANE;
    case FACT_WAITED:
        return !fact->only_told;
    default:
        return false;
    }
}

/* The record that the wait with that index is for, or NULL. */
static const struct fact *record_for(const struct scene *scene, size_t wait)
{
    const struct fact *facts = scene->process->facts.items;
    for (size_t i = wait; i-- > 0;)
        if (facts[i].kind == FACT_RECORD && facts[i].number == facts[wait].number)
            return &facts[i];
    return NULL;
}

static void choose(struct scene *scene, size_t index)
{
    const struct fact *facts = scene->process->facts.items, *fact = &facts[index];
    scene->is_chosen[index] = true;
    const bool awaits_event =
        fact->kind == FACT_WAIT || (fact->kind == FACT_WAITED && fact->waited == WAITED_EVENT);
    const struct fact *record = awaits_event ? record_for(scene, index) : NULL;
    if (record && lane_of(scene, record->stream) != HOST_LANE)
        scene->is_chosen[record - facts] = true;
}

static void choose_around(struct scene *scene, uint32_t op)
{
    const struct fact *facts = scene->process->facts.items;
    const struct submission *submission = submission_of(scene, op);
    const size_t middle = fact_at(scene, submission->line);
    for (size_t i = middle, taken = 0; i < scene->process->facts.count && taken <= CALLS_AFTER; i++)
        if (is_relevant(scene, &facts[i])) {
            choose(scene, i);
            taken++;
        }
    bool has_wait = scene->finding->kind != FINDING_UNORDERED; /* only a race needs it */
    for (size_t i = middle, taken = 0; i-- > 0 && !(has_wait && taken >= CALLS_BEFORE);) {
        const bool is_own_wait =
            facts[i].kind == FACT_WAIT && facts[i].stream == submission->stream;
        if (is_relevant(scene, &facts[i]) && (taken++ < CALLS_BEFORE || is_own_wait))
            choose(scene, i);
        has_wait = has_wait || is_own_wait;
    }
}

static struct moment *add_call(struct scene *scene, size_t lane, uint32_t line, const char *text)
{
    struct moment moment = {.kind = MOMENT_CALL, .lane = lane, .line = line, .location = ""};
    APPEND(moment.texts, text);
    APPEND(scene->timeline.moments, moment);
    return &scene->timeline.moments.items[scene->timeline.moments.count - 1];
}

/* A launch is one row, which lists the nodes that the finding names. */
static void add_work(struct scene *scene, uint32_t op)
{
    const struct submission *submission = submission_of(scene, op);
    const struct participant whole =
        participant_of(scene->process, (struct operation){op, 0}, ROLE_RUNS);
    struct moment moment = {.kind = MOMENT_WORK,
                            .lane = lane_of(scene, submission->stream),
                            .line = submission->line,
                            .operation = whole.operation,
                            .location = whole.location};
    APPEND(moment.texts,
           whole.graph ? text_of("replay of graph %u", whole.graph) : short_name(whole.name));
    for (size_t i = 0; i < scene->finding->participant_count; i++) {
        const struct participant *named = &scene->finding->participants[i];
        if (named->operation.op != op)
            continue;
        if (!moment.is_named)
            moment.operation = named->operation;
        moment.is_named = true;
        if (named->operation.node) {
            APPEND(moment.texts, short_name(named->name));
            APPEND(moment.texts,
                   text_of("node %u: %s", named->operation.node, role_word(named->role)));
            if (*named->location)
                APPEND(moment.texts, joined("captured at", " ", file_and_line(named->location)));
        } else if (!whole.graph && named->kind != TASK_FREE) {
            APPEND(moment.texts, role_word(named->role));
        }
    }
    APPEND(scene->timeline.moments, moment);
}

static const char *host_wait_text(const struct scene *scene, const struct fact *fact)
{
    switch (fact->waited) {
    case WAITED_STREAM:
        return joined("wait for", " ", stream_title(scene->process, fact->number));
    case WAITED_EVENT:
        return text_of("wait for event %u", fact->number);
    case WAITED_DEVICE:
        return "wait for the device";
    default:
        return "wait for an operation";
    }
}

static void add_fact(struct scene *scene, size_t index)
{
    const struct fact *fact = &scene->process->facts.items[index];
    if (fact->kind == FACT_SUBMISSION) {
        add_work(scene, fact->number);
        return;
    }
    if (fact->kind == FACT_WAITED) {
        add_call(scene, HOST_LANE, fact->line, host_wait_text(scene, fact));
        return;
    }
    const char *text =
        text_of("%s event %u", fact->kind == FACT_WAIT ? "wait for" : "record", fact->number);
    const struct fact *record = fact->kind == FACT_WAIT ? record_for(scene, index) : NULL;
    if (record && lane_of(scene, record->stream) == HOST_LANE)
        text = joined("wait for", " ", stream_title(scene->process, record->stream));
    add_call(scene, lane_of(scene, fact->stream), fact->line, text);
}

static bool is_within(const struct capture_span *capture, uint32_t line)
{
    return capture->begun <= line && line <= capture->ended;
}

/* The capture of a graph that the finding names, or one during which its operation ran. */
static bool capture_matters(const struct scene *scene, uint32_t number)
{
    const struct finding *finding = scene->finding;
    const bool is_race = finding->kind == FINDING_UNORDERED || finding->kind == FINDING_HOST;
    for (size_t i = 0; i < finding->participant_count; i++) {
        const uint32_t op = finding->participants[i].operation.op;
        const struct submission *submission = op ? submission_of(scene, op) : NULL;
        if (submission && (is_within(&scene->process->captures.items[number], submission->line) ||
                           (!is_race && submission->graph && submission->graph->capture == number)))
            return true;
    }
    return false;
}

static void add_capture(struct scene *scene, uint32_t number)
{
    const struct process *process = scene->process;
    const struct capture_span *capture = &process->captures.items[number];
    const char *end = "end the capture";
    for (size_t i = 0; i < process->graphs.count; i++)
        if (process->graphs.items[i]->capture == number)
            end = text_of("end the capture of graph %u", process->graphs.items[i]->number);
    add_call(scene, HOST_LANE, capture->begun, "begin a capture");
    if (capture->ended != NEVER)
        add_call(scene, HOST_LANE, capture->ended, end);
    for (size_t i = 0; i < scene->timeline.moments.count; i++)
        if (is_within(capture, scene->timeline.moments.items[i].line))
            scene->timeline.moments.items[i].in_capture = true;
}

static void add_tensor_moment(struct scene *scene, struct tensor_moment moment, const char *text,
                              bool is_named)
{
    if (moment.line == NEVER || moment.operation.op)
        return;
    struct moment *call = add_call(scene, HOST_LANE, moment.line, text);
    call->location = scene->process->texts.items[moment.location];
    call->is_named = is_named;
}

static void add_tensors(struct scene *scene)
{
    const struct finding *finding = scene->finding;
    if (finding->tensors[0] && release_matters(finding, 0))
        add_tensor_moment(scene, finding->tensors[0]->released, "release the tensor",
                          finding->kind == FINDING_DEAD);
    if (finding->tensors[1])
        add_tensor_moment(scene, finding->tensors[1]->made,
                          joined("make", " ", tensor_title(finding, 1)), false);
}

/* The host's access has no operation. The collector may note it late, but it came before the wait.
 */
static void add_host_access(struct scene *scene)
{
    const struct finding *finding = scene->finding;
    const struct participant *copy = &finding->participants[0];
    const struct participant *host = finding->participant_count > 1 ? copy + 1 : NULL;
    uint32_t line = observed_of(scene->process, copy->operation)->changed;
    for (size_t i = scene->process->host_accesses.count; host && i-- > 0;)
        if (same_operation(scene->process->host_accesses.items[i].copy, copy->operation))
            line = scene->process->host_accesses.items[i].line;
    const uint32_t waited = known_complete(scene->process, copy->operation);
    struct moment *call =
        add_call(scene, HOST_LANE, line && line < waited ? line : waited - 1,
                 text_of("%s the copy's %s", host && host->role == ROLE_READS ? "read" : "write",
                         copy->role == ROLE_WRITES ? "target" : "source"));
    call->location = host ? host->location : "";
    call->is_named = true;
}

static int by_line(const void *a, const void *b)
{
    const struct moment *left = a, *right = b;
    if (left->line != right->line)
        return left->line < right->line ? -1 : 1;
    return (left->lane == HOST_LANE) - (right->lane == HOST_LANE);
}

/* Sorts the rows, and says between which of them the shown lanes have further calls. */
static void put_in_order(struct scene *scene)
{
    struct moment *moments = scene->timeline.moments.items;
    const size_t count = scene->timeline.moments.count;
    assert(moments); /* every finding names an operation */
    qsort(moments, count, sizeof *moments, by_line);
    scene->timeline.moments.items = NULL;
    scene->timeline.moments.count = 0;
    for (size_t row = 0; row < count; row++) {
        long left_out = 0;
        for (size_t i = row ? fact_at(scene, moments[row - 1].line) : SIZE_MAX;
             i < fact_at(scene, moments[row].line); i++)
            left_out += !scene->is_chosen[i] && is_relevant(scene, &scene->process->facts.items[i]);
        if (left_out) {
            struct moment *gap = add_call(scene, HOST_LANE, 0, counted(left_out, "more call"));
            gap->kind = MOMENT_LEFT_OUT;
            gap->in_capture = moments[row - 1].in_capture && moments[row].in_capture;
        }
        APPEND(scene->timeline.moments, moments[row]);
    }
}

/* Whether the picture already orders two rows: down a lane, along an arrow, or after the host. */
static bool shows_order(const struct timeline *timeline, size_t from, size_t to)
{
    const struct moment *moments = timeline->moments.items;
    bool *is_reached = allocate(to + 1, sizeof *is_reached);
    is_reached[from] = true;
    for (size_t row = from; row < to; row++) {
        if (!is_reached[row])
            continue;
        if (moments[row].lane == HOST_LANE)
            return true;
        for (size_t later = row + 1; later <= to; later++)
            is_reached[later] |= moments[later].lane == moments[row].lane;
        for (size_t i = 0; i < timeline->arrows.count; i++)
            if (timeline->arrows.items[i].from == row && timeline->arrows.items[i].to <= to)
                is_reached[timeline->arrows.items[i].to] = true;
    }
    return is_reached[to];
}

/* The fact that a row stands for, or NULL. */
static const struct fact *fact_of(const struct scene *scene, const struct moment *moment)
{
    const size_t index = fact_at(scene, moment->line);
    const bool is_fact = index < scene->process->facts.count &&
                         scene->process->facts.items[index].line == moment->line &&
                         !(moment->lane == HOST_LANE && moment->is_named);
    return is_fact ? &scene->process->facts.items[index] : NULL;
}

/* The arrows that end in a row. The nearest come first, so that they make others needless. */
static void add_arrows_to(struct scene *scene, size_t to)
{
    const struct process *process = scene->process;
    struct timeline *timeline = &scene->timeline;
    const struct moment *later = &timeline->moments.items[to];
    const struct fact *fact = fact_of(scene, later);
    const bool host_waits = fact && fact->kind == FACT_WAITED;
    const struct fact *record =
        (fact && fact->kind == FACT_WAIT) || (host_waits && fact->waited == WAITED_EVENT)
            ? record_for(scene, (size_t)(fact - process->facts.items))
            : NULL;
    for (size_t from = to; from-- > 0;) {
        const struct moment *earlier = &timeline->moments.items[from];
        if (earlier->lane == HOST_LANE)
            continue;
        const struct operation whole = {earlier->operation.op, 0};
        const bool is_work = earlier->kind == MOMENT_WORK;
        const bool is_awaited =
            (record && record->line == earlier->line) ||
            (is_work && host_waits && known_complete(process, whole) == fact->line);
        const bool is_ordered =
            is_work && later->kind == MOMENT_WORK &&
            ordered_before(process, whole, (struct operation){later->operation.op, 0});
        if ((is_awaited || is_ordered) && !shows_order(timeline, from, to))
            APPEND(timeline->arrows,
                   ((struct arrow){from, to, is_awaited ? ARROW_DIRECT : ARROW_INDIRECT}));
        if (is_work && later->kind == MOMENT_WORK &&
            programmatic_producer(process, later->operation.op) == whole.op)
            APPEND(timeline->arrows, ((struct arrow){from, to, ARROW_PROGRAMMATIC}));
    }
}

struct timeline timeline_of_streams(const struct finding *finding)
{
    const struct process *process = finding->process;
    struct scene scene = {.finding = finding,
                          .process = process,
                          .is_chosen = allocate(process->facts.count, sizeof(bool))};
    APPEND(scene.streams, 0);
    APPEND(scene.timeline.lanes, "the host");
    for (size_t i = 0; i < finding->participant_count; i++) {
        const uint32_t op = finding->participants[i].operation.op;
        const uint32_t stream = op ? submission_of(&scene, op)->stream : 0;
        if (op && lane_of(&scene, stream) == HOST_LANE) {
            APPEND(scene.streams, stream);
            APPEND(scene.timeline.lanes, stream_title(process, stream));
        }
    }
    for (size_t i = 0; i < finding->participant_count; i++)
        if (finding->participants[i].operation.op)
            choose_around(&scene, finding->participants[i].operation.op);
    for (size_t i = 0; i < process->facts.count; i++)
        if (scene.is_chosen[i])
            add_fact(&scene, i);
    if (finding->kind == FINDING_HOST)
        add_host_access(&scene);
    add_tensors(&scene);
    for (uint32_t capture = 1; capture < process->captures.count; capture++)
        if (capture_matters(&scene, capture))
            add_capture(&scene, capture);
    put_in_order(&scene);
    for (size_t row = 0; row < scene.timeline.moments.count; row++)
        add_arrows_to(&scene, row);
    return scene.timeline;
}
